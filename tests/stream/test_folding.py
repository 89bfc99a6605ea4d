import asyncio
from random import Random

import pytest

from posterity.errors import PosterityError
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
