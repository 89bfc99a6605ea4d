import gzip
import io
import json

import polars as pl
import pytest
from pyarrow.parquet import write_table

from posterity.errors import InputError
from posterity.events import limits
from posterity.events.files import assign_paths, parquet_files, read_files, streams
from posterity.events.files.paths import find_files


def lines(*ids, **fields):
    return "".join(json.dumps({"id": id, "time": 1_700_000_000, "click": 1} | fields) + "\n" for id in ids)


@pytest.fixture
def folder(tmp_path):
    files = {"ad=a%20b/part-0.jsonl": lines(1, 2), "ad=c/part-0.jsonl": lines(3), "_SUCCESS": "", "README.md": "Hello"}
    for name, text in (files | {"_temporary/0/part-0.jsonl": lines(4), "ad=c/.part-0.crc": "x"}).items():
        (path := tmp_path / "log" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    return tmp_path / "log"


@pytest.mark.parametrize("form", ["{}", "{}/*", "{}/ad=*/*.jsonl", "{}/**/*.jsonl", "file://{}", "file://{}/*/*.jsonl"])
def test_folders_and_globs(clicks, folder, form):
    test = clicks()
    assert test.cells(test.replay(form.format(folder)), "ctr", "n") == {"a b": (2,), "c": (1,)}


def test_a_file_named_twice_is_read_once(folder):
    assert len(find_files([folder, folder / "ad=c" / ".." / "ad=c" / "part-0.jsonl"])) == 2


def test_words_name_topics(clicks):
    config = clicks().config
    assert assign_paths(config, ["t=a.csv", "b.csv", "t=day=1/c.csv"]) == {"t": ["a.csv", "b.csv", "day=1/c.csv"]}
    with pytest.raises(InputError, match='no topic "u"; its topics are t'):
        assign_paths(config, ["u=a.csv"])


def test_standard_input(clicks, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(lines(1, 2, ad="a").encode()))))
    assert clicks().replay("-").tallies["accepted"] == 2


def test_a_field_absent_from_a_whole_file(clicks, tmp_path):
    (tmp_path / "a.jsonl").write_text(lines(1, ad="a"))
    (tmp_path / "b.jsonl").write_text(lines(*range(300), creative={"name": "x"}))
    with pytest.raises(
        InputError, match=r'b.jsonl has no field "ad"; its fields are id, time, click, creative, creative.name\.'
    ):
        clicks().replay(tmp_path)


def test_a_field_that_is_rare_or_null_is_there(clicks, monkeypatch):
    monkeypatch.setattr(streams, "BLOCK_BYTES", 200)
    test = clicks()
    assert test.cells(test.read(lines(*range(20)) + lines(20, ad=None), "a.jsonl"), "ctr", "n") == {None: (21,)}


def test_a_value_that_may_be_blank_need_be_in_only_one_file(clicks, tmp_path):
    test = clicks(metric='missing = "zero"')
    (tmp_path / "a.jsonl").write_text('{"id": 0, "time": 1, "ad": "a"}')
    with pytest.raises(InputError, match='no field "click"'):
        test.replay(tmp_path)
    (tmp_path / "b.jsonl").write_text(lines(1, ad="a"))
    assert test.cells(test.replay(tmp_path), "ctr", "n", "successes") == {"a": (2, 1)}


def test_rows_keep_their_line_numbers(clicks, tmp_path, monkeypatch):
    monkeypatch.setattr(streams, "BLOCK_BYTES", 20_000)
    text = lines(*range(1000), ad="a").splitlines()
    text[9], text[499], text[899] = "", '{"id": 1', ' {"id": "x", "time": 1, "ad": "b", "click": 0}'
    (tmp_path / "a.jsonl").write_text("\n".join(text))
    batches = list(read_files(clicks().layout, "t", [tmp_path]))
    assert [batch.first_row + row for batch in batches for row in batch.decoded.rejected["row"]] == [500]
    rows = sorted(batch.first_row + row for batch in batches for row in batch.decoded.events["row"])
    assert rows == [row for row in range(1, 1001) if row not in (10, 500)]
    assert batches[-1].bytes_done == batches[-1].bytes_total


def test_an_endless_line_is_not_held(clicks, monkeypatch):
    monkeypatch.setattr(streams, "BLOCK_BYTES", 2**16)
    monkeypatch.setattr(limits, "RECORD_BYTES", 2**17)
    ledger = clicks().read(lines(1, ad="a") + lines(2, ad="a", x="x" * 2**22) + lines(3, ad="a"), "a.jsonl")
    assert (ledger.tallies["accepted"], ledger.tallies["rejected"]) == (2, 1)
    assert max(map(len, streams.blocks(iter([b"x" * 2**16] * 100)))) < 2**18


def parquet():
    file = io.BytesIO()
    pl.read_ndjson(lines(1, ad="a").encode()).write_parquet(file)
    return file.getvalue()


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl.gz", gzip.compress(lines(*range(999), ad="a").encode())[:-99], "a.jsonl.gz cannot be read"),
        ("a.parquet", parquet()[:-9], "a.parquet cannot be read"),
        ("a.avro", b"Obj\x01\x04", "cannot be read as Avro"),
        ("a.json", b'[{"id": 1}, {"id"', "starts as a JSON array"),
        ("a.xlsx", b"PK\x03\x04...", "Excel workbook"),
        ("a.bin", bytes(range(256)) * 9, "a.bin"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_damaged_file_gets_a_sentence(clicks, name, content, message):
    with pytest.raises(InputError, match=message):
        clicks().read(content, name)


def test_a_parquet_page_that_fails_its_checksum_is_refused(clicks):
    written = io.BytesIO()
    frame = pl.DataFrame({"id": ["i"], "time": [1_700_000_000], "ad": ["right"], "click": [1]})
    write_table(frame.to_arrow(), written, write_page_checksum=True)
    assert clicks().read(written.getvalue(), "a.parquet").tallies["accepted"] == 1
    with pytest.raises(InputError, match=r"a.parquet cannot be read: .*checksum"):
        clicks().read(written.getvalue().replace(b"right", b"wrong"), "a.parquet")


def test_no_such_file(clicks):
    with pytest.raises(InputError, match=r"There is no file at nowhere/\*.csv"):
        clicks().replay("nowhere/*.csv")


@pytest.mark.parametrize(("name", "content"), [("a.csv", ""), ("a.csv", "id,time,ad,click\n"), ("a.json", " [ ]\n")])
def test_a_file_with_no_events(clicks, name, content):
    assert clicks().read(content, name).tallies.total() == 0


@pytest.mark.parametrize("pieces", [[], [(1, lambda: pl.DataFrame(schema=["id"]))]])
def test_a_parquet_file_never_ends_early_in_silence(clicks, monkeypatch, pieces):
    """Polars does this on some damaged pages. Real ones are no fixture: on others it aborts the process."""
    monkeypatch.setattr(parquet_files, "_by_polars", lambda *_: iter(pieces))
    with pytest.raises(InputError, match="is damaged: 1 of its rows"):
        clicks().read(parquet(), "a.parquet")
