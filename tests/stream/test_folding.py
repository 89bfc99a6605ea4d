import asyncio
from random import Random

import pytest

from posterity.errors import PosterityError
from posterity.stream import folding as folding_module
from posterity.stream.checkpoint import Checkpoint
from posterity.stream.folding import Folding
from posterity.stream.messages import Logged, encode
from posterity.stream.partition import Partition
from posterity.stream.window import Window
from tests.ledger.reference import CONFIG, random_events
from tests.ledger.test_properties import LAYOUT
from tests.support.events import block_of


@pytest.mark.parametrize("saving", [Partition.checkpoint, Partition.seal])
def test_nothing_queued_behind_a_failed_fold_can_save_its_partition(tmp_path, saving):
    (unwritable := tmp_path / "a file").touch()
    partition = Partition(LAYOUT, 0, Window(LAYOUT, unwritable), Checkpoint.recover(CONFIG, "log", 0, {}))
    block = Logged(0, 0, encode(LAYOUT, block_of(LAYOUT, random_events(Random(0)))))

    async def fold_and_save():
        folding = Folding(None, None, LAYOUT, "log", unwritable)
        calls = folding.call(partition.fold, [block]), folding.call(saving, partition)
        return await asyncio.gather(*calls, return_exceptions=True)

    folded, saved = asyncio.run(fold_and_save())
    assert (partition.offset, partition.tallies) == (1, {})
    assert isinstance(folded, PosterityError)
    assert saved is folded


@pytest.mark.parametrize(("batch_bytes", "folded_meanwhile"), [(1 << 20, 0), (1, 1)])
def test_a_deferred_block_waits_unless_it_fills_a_batch(tmp_path, monkeypatch, batch_bytes, folded_meanwhile):
    monkeypatch.setattr(folding_module, "_TICK_S", 600)
    monkeypatch.setattr(folding_module, "_BATCH_BYTES", batch_bytes)
    block = Logged(0, 0, encode(LAYOUT, block_of(LAYOUT, random_events(Random(0)))))

    async def offsets():
        folding = Folding(None, None, LAYOUT, "log", tmp_path)
        running = asyncio.create_task(folding.run())
        folding.assigned({0})
        folding.recovered({})
        await folding.changed.wait()
        with folding.deferred():
            await folding.received(0, block)
            await asyncio.sleep(0.2)
            await folding.rested()
            meanwhile = folding.partitions[0].offset
        await folding.rested()
        running.cancel()
        return meanwhile, folding.partitions[0].offset

    assert asyncio.run(asyncio.wait_for(offsets(), 60)) == (folded_meanwhile, 1)
