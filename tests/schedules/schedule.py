"""One schedule: workers, zombies among them, take random steps, and any write may fail in any way."""

from dataclasses import dataclass, replace
from random import Random

from posterity.ledger.ledger import Ledger
from posterity.store.cursor import Cursor
from posterity.stream import snapshot
from posterity.stream.checkpoint import Checkpoint, superseded
from tests.schedules.world import CONFIG, World, sped_up

NOTHING = Ledger.of(CONFIG)
SCHEDULES_PER_LOG = 50


@dataclass
class Transaction:
    """The state that a snapshot reads and writes. A copy is a transaction, and keeping the copy is its commit."""

    cursors: dict
    changes: tuple = ()
    kept: frozenset = frozenset()

    def share(self, partition):
        return NOTHING.plus(self.changes)

    def advance(self, partition, cursor, change, whole, kept):
        self.cursors, self.changes = {partition: cursor}, (*self.changes, change)
        self.kept |= identities(kept)


def identities(kept):
    return frozenset(kept.drop("content").rows())


class Schedule:
    def __init__(self, world, seed):
        self.world, self.random = world, Random(seed)
        self.database = self.backup = Transaction({0: Cursor()})
        self.table, self.log_start = {}, 0
        self.workers, self.delayed = [], []
        self.restored = False

    def run(self):
        steps = [self.fold, self.snapshot, self.checkpoint, self.crash, self.deliver, self.back_up, self.restore]
        for step in self.random.choices(steps, [6, 4, 2, 1, 2, 1, 1], k=self.random.randint(4, 14)):
            if not self.workers or (len(self.workers) < 3 and self.random.random() < 0.1):
                self.workers.append(self.recover())
            step(self.random.choice(self.workers))
        alive = [worker for worker in self.workers if worker.offset >= self.log_start and worker not in self.busy()]
        last = self.random.choice([*alive, None]) or self.recover()
        last.fold(self.world.log[last.offset :])
        while self.delayed:
            self.deliver(None)
        for _ in range(2):
            self.write(last, last.seal(), "acknowledged")
        self.check()

    def recover(self):
        worker = self.world.partition(Checkpoint.recover(CONFIG, "log", 0, self.table))
        assert worker.window_start >= self.log_start, "the log was trimmed past what recovery needs"
        worker.restore(self.world.log[worker.window_start : worker.offset])
        return worker

    def busy(self):
        return [worker for worker, _ in self.delayed]

    def fold(self, worker):
        if worker.offset >= self.log_start:
            first = max(0, worker.offset - self.random.randrange(2))  # Faust may deliver a block again
            worker.fold(self.world.log[first : worker.offset + self.random.randint(1, 4)])

    def crash(self, worker):
        self.workers.remove(worker)

    def snapshot(self, worker):
        if worker not in self.busy():
            sealed, fate = worker.seal(), self.random.choice(["acknowledged"] * 2 + ["lost", "unacknowledged", "late"])
            if fate == "late":
                self.delayed.append((worker, lambda: self.write(worker, sealed, "acknowledged")))
            else:
                self.write(worker, sealed, fate)

    def write(self, worker, sealed, fate):
        transaction = replace(self.database)
        stored = transaction.cursors[0]
        cursor = snapshot.write(transaction, 0, sealed)
        if fate != "lost":
            self.database = transaction
        if fate == "acknowledged" and cursor is not None:
            worker.confirm(cursor)
        elif stored.offset < worker.kept_from:
            worker.keep_again(self.world.log[max(self.log_start, stored.offset) : worker.kept_from], stored)
            worker.kept_from = stored.offset

    def checkpoint(self, worker):
        pages = worker.checkpoint().pages(0, f"{self.random.getrandbits(32):x}", page_bytes=2000)
        window_start, known = worker.window_start, list(self.table)

        def land():
            if self.random.random() < 0.3:
                self.table |= dict(self.random.sample(sorted(pages.items()), self.random.randrange(len(pages))))
                return
            self.table |= pages
            for key in superseded(0, known, pages):
                if self.random.random() < 0.9:
                    self.table.pop(key, None)
            self.log_start = max(self.log_start, self.random.choice([0, window_start]))

        if self.random.random() < 0.3:
            self.delayed.append((None, land))
        else:
            land()

    def deliver(self, _):
        if self.delayed:
            self.delayed.pop(self.random.randrange(len(self.delayed)))[1]()

    def back_up(self, _):
        self.backup = self.database

    def restore(self, _):
        self.restored |= self.database is not self.backup
        self.database = self.backup

    def check(self):
        expected, kept = self.world.expected, identities(self.world.expected.kept)
        assert self.database.cursors[0] == expected.cursor
        assert NOTHING.plus([*self.database.changes, -self.world.ledger]).rows == 0
        assert self.database.kept <= kept
        if not self.restored:
            assert self.database.kept == kept
        elif not self.log_start:
            assert {entry for entry in kept if entry[0] == "rejected"} <= self.database.kept


def simulate(first_seed, schedules, folder):
    for seed in range(first_seed, first_seed + schedules, SCHEDULES_PER_LOG):
        with sped_up():
            world = World(seed, folder)
            counts = world.ledger.tables["ctr"].select("n", "successes").rows()
            assert all(0 <= successes <= n for n, successes in counts), f"--seed {seed} has impossible cells"
            for own in range(seed, seed + SCHEDULES_PER_LOG):
                try:
                    Schedule(world, own).run()
                except AssertionError as error:
                    error.add_note(f"schedule {own} of --seed {seed}")
                    raise
