import pytest

from posterity.stream import snapshot
from tests.schedules.schedule import simulate


def test_every_schedule_ends_with_the_undisturbed_ledger(tmp_path):
    simulate(0, 500, tmp_path)


def test_the_check_fails_if_snapshots_trust_their_last_write(tmp_path, monkeypatch):
    honest = snapshot.write
    monkeypatch.setattr(snapshot, "write", lambda tx, p, sealed: honest(tx, p, sealed._replace(saved=tx.cursors[p])))
    with pytest.raises(AssertionError):
        simulate(0, 500, tmp_path)


def test_the_check_fails_if_recovery_leaves_the_window_empty(tmp_path, monkeypatch):
    monkeypatch.setattr("posterity.stream.partition.Partition.restore", lambda self, blocks: None)
    with pytest.raises(AssertionError):
        simulate(0, 500, tmp_path)
