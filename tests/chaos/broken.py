"""`posterity` with an invariant broken, to show that the checks can fail: `python broken.py BREAK COMMAND...`."""

import sys


def forget_the_window():
    """A worker that takes a partition over starts with an empty window."""
    from posterity.stream.partition import Partition

    Partition.restore = lambda self, blocks: None


def trust_postgres():
    """A snapshot adds its change without asking what Postgres holds."""
    from posterity.stream import snapshotting

    write = snapshotting.write

    def write_blindly(transaction, partition, sealed, *rest):
        trusting = sealed._replace(saved=transaction.cursors[partition]) if sealed.saved else sealed
        return write(transaction, partition, trusting, *rest)

    snapshotting.write = write_blindly


BREAKS = {"window": forget_the_window, "snapshot": trust_postgres}

if __name__ == "__main__":
    from posterity.cli.main import start

    BREAKS[sys.argv.pop(1)]()
    start()
