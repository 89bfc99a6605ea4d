import duckdb
import polars as pl
import pytest

from posterity.errors import ConfigError, InputError
from posterity.ledger.ledger import Ledger
from posterity.store import files
from posterity.store.files import read_ledger, write_ledger
from posterity.store.packing import pack, unpack
from tests.store.traffic import FAMILIES, awkward_ledger, config_of, huge_ledger, ledger_of


def through_a_file(ledger, folder):
    write_ledger(ledger, folder / "l[1]*.parquet")
    return read_ledger(folder / "l[1]*.parquet")


def through_bytes(ledger, _):
    return unpack(ledger.config, pack(ledger))


@pytest.mark.parametrize("carry", [through_a_file, through_bytes])
def test_a_ledger_comes_back_whole(carry, tmp_path):
    config = config_of(FAMILIES)
    busy = awkward_ledger(config)
    for ledger in (busy, -busy, Ledger.of(config), huge_ledger()):
        found = carry(ledger, tmp_path)
        assert (found, found.tallies, found.config) == (ledger, ledger.tallies, ledger.config)
        for name, cells in found.tables.items():
            assert (cells.schema, cells.height) == (ledger.shapes[name].schema, ledger.tables[name].height)


def test_equal_ledgers_make_equal_files(tmp_path):
    first, second = (ledger_of(config_of(), seed) for seed in (1, 2))
    write_ledger(first + second, tmp_path / "a")
    write_ledger(second + first, tmp_path / "b")
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


def test_duckdb_reads_the_exact_integers(tmp_path):
    write_ledger(huge_ledger(), tmp_path / "l.parquet")
    rows = duckdb.sql(f"SELECT spend.ad, spend.squares_low FROM '{tmp_path}/l.parquet' WHERE spend IS NOT NULL")
    assert rows.fetchall() == [("a", 10**37 + 1)]


def test_a_failed_write_leaves_the_old_file(tmp_path, monkeypatch):
    def fail(_):
        raise OSError(28, "No space left on device")

    old = ledger_of(config_of())
    write_ledger(old, tmp_path / "l")
    monkeypatch.setattr(files.os, "fsync", fail)
    with pytest.raises(InputError, match="No space left"):
        write_ledger(old + old, tmp_path / "l")
    assert [read_ledger(path) for path in tmp_path.iterdir()] == [old]


def test_other_files_are_refused_with_the_cause(tmp_path, monkeypatch):
    write_ledger(huge_ledger(), tmp_path / "whole")
    (tmp_path / "cut").write_bytes((tmp_path / "whole").read_bytes()[:-20])
    (tmp_path / "empty").touch()
    pl.DataFrame({"ad": ["a"]}).write_parquet(tmp_path / "events")
    monkeypatch.setattr(files, "FORMAT", 2)
    causes = {"cut": "damaged", "empty": "damaged", "events": "not a ledger", "none": "no ledger", "whole": "format 1"}
    for name, cause in causes.items():
        with pytest.raises(InputError, match=cause):
            read_ledger(tmp_path / name)
    with pytest.raises(InputError, match="not a plain file"):
        write_ledger(huge_ledger(), tmp_path)


def test_bytes_of_other_definitions_are_refused():
    with pytest.raises(ConfigError, match="other definitions"):
        unpack(config_of(bucket="1h"), pack(huge_ledger()))
