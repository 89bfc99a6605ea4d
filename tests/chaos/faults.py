"""Each fault mends what it broke before it returns. Several run at once, but two never hold one server."""

import shutil
import signal
import time
from contextlib import suppress
from typing import NamedTuple

from posterity.errors import UnavailableError
from posterity.stream.kafka import topics
from tests.chaos.fleet import signal_all
from tests.chaos.world import NAMES, WORKERS
from tests.support.waiting import eventually

SESSION_S = 6


def kill(world, chance):
    world.fleet.kill(_any_worker(world, chance)[0], whole=chance.random() < 0.5)


def scale(world, chance):
    with world.locks["size"]:
        for size, seconds in ((1, chance.uniform(0, 3)), (3, chance.uniform(4, 9)), (1, chance.uniform(0, 2))):
            world.fleet.scale(size)
            time.sleep(seconds)
        world.fleet.scale(WORKERS)


def freeze(world, chance):
    """Sometimes its intake runs on."""
    slot, worker = _any_worker(world, chance)
    with world.locks["frozen", slot]:
        signal_all(worker, signal.SIGSTOP) if chance.random() < 0.7 else worker.signal(signal.SIGSTOP)
        time.sleep(SESSION_S + chance.uniform(1, 6))
        signal_all(worker, signal.SIGCONT)


def restart_broker(world, chance):
    with world.locks["kafka"]:
        world.kafka.stop(node := chance.choice(world.kafka.nodes))
        world.kafka.start(node)


def fail_over(world, chance):
    """Kills the leader of a partition, and starts it again only when another leads."""
    topic = chance.choice([NAMES.blocks, NAMES.blocks, NAMES.changelog, "impressions"])

    def leader():
        with suppress(UnavailableError):
            return world.ask(topics.describe, [topic])[topic].leaders[0]
        return -1

    with world.locks["kafka"]:
        node = eventually(lambda: leader() + 1) - 1
        world.kafka.kill(node)
        eventually(lambda: leader() not in (node, -1))
        world.kafka.start(node)


def crash_postgres(world, chance, seconds=None):
    with world.locks["postgres"]:
        chance.choice([world.postgres.stop, world.postgres.kill])()
        time.sleep(seconds or chance.uniform(0, 4))
        world.postgres.start()


def keep_postgres_down(world, chance):
    crash_postgres(world, chance, 60)


def restore_postgres(world, chance):
    with world.locks["postgres"]:
        world.postgres.restore(chance.choice(world.backups))


def wipe_state(world, chance):
    slot, _ = _any_worker(world, chance)
    if chance.random() < 0.5:
        world.fleet.kill(slot)
    shutil.rmtree(world.fleet.state_folder(slot), ignore_errors=True)


def fill_disk(world, chance):
    with world.locks["disk"]:
        until = time.monotonic() + chance.uniform(3, 6)
        while time.monotonic() < until:
            world.disk.fill(world.fleet.workers.values())
            time.sleep(0.1)
        world.disk.free(world.fleet.workers.values())


def recover_after_compaction(world, chance):
    def is_compacted():
        with suppress(UnavailableError):
            return world.is_compacted()
        return False

    eventually(is_compacted, seconds=120)
    for slot in world.fleet.workers:
        world.fleet.kill(slot)


def _any_worker(world, chance):
    """Usually one that is at work rather than starting up, if there is one."""
    workers = sorted(eventually(lambda: world.fleet.workers).items())
    at_work = [(slot, worker) for slot, worker in workers if "recovered" in worker.output]
    return chance.choice(at_work if chance.random() < 0.85 and at_work else workers)


class Fault(NamedTuple):
    inflict: object
    meaning: str
    weight: int
    """Its share of the faults, after one of each."""


FAULTS = {
    "kill": Fault(kill, "SIGKILL of a worker", 7),
    "scale": Fault(scale, "scaling 1, 3, 1", 2),
    "freeze": Fault(freeze, "a worker frozen past its session, and resumed", 3),
    "broker": Fault(restart_broker, "a broker restart", 1),
    "failover": Fault(fail_over, "a leader killed, and replaced", 1),
    "postgres": Fault(crash_postgres, "Postgres down for seconds", 2),
    "outage": Fault(keep_postgres_down, "Postgres down for a minute", 0),
    "restore": Fault(restore_postgres, "Postgres restored from an earlier backup", 2),
    "wipe": Fault(wipe_state, "a wiped state folder", 2),
    "disk": Fault(fill_disk, "a full disk", 2),
    "compaction": Fault(recover_after_compaction, "every worker killed, after compaction", 1),
}
