import pytest

from posterity.errors import InputError
from posterity.events.files import as_messages, read_files, streams
from posterity.events.files.csv_blocks import _any_rows, _regular_rows, parse_rows, plain_lines
from posterity.events.files.header import Header
from posterity.ledger.tally import tally

CONFIG = """
    [impressions]
    topic = "t"
    {}
    [metrics.ctr]
    family = "binomial"
    by = ["ad name"]
    value = "clicks"
    trials = "views"
    {}
    [metrics.spend]
    family = "normal"
    value = "spend"
"""
HEADER = "ad name,views,clicks,spend,note\n"
ROWS = "a,1200,68,1234.5,x\nb é,300,2,-0.25,\nc,45,9,3,z\n"
CLEAN = HEADER + ROWS
SAME = {
    "byte-order mark": "\ufeff" + CLEAN,
    "UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.rstrip(),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "grouped digits": CLEAN.replace("1200", '"1,200"').replace("1234.5", '"$1,234.50"').replace("-0.25", "(0.25)"),
    "spaced digits": CLEAN.replace(",", ";").replace("1200", "1\u202f200").replace("1234.5", "1.234,50 €"),
    "blank rows": CLEAN.replace("\nb", "\n\n,,,,\n  \nb") + "\n\n",
    "titles": 'Clicks report\n"May 1, 2024 - May 31, 2024"\n\n' + CLEAN,
    "padded titles": "Report,,,,\nAccount,12,,,\n,,,,\n" + CLEAN,
    "comments": '# 5" ads: views, clicks\n' + CLEAN + "# end\n",
    "commented header": "# " + CLEAN,
    "sep line": "sep=|\n" + CLEAN.replace(",", "|"),
    "header case": " Ad_Name , VIEWS,Clicks ,spend,note\n" + ROWS,
    "spaces": CLEAN.replace(",", ", ").replace(" 68", ' "68"'),
    "aligned": '"ad name" views clicks spend\n  a   1200 68 1234.5\n"b é" 300  2 -0.25 \n  c     45  9 3\n',
    "whole numbers with a point": CLEAN.replace("68", "68.0"),
    "trailing delimiters": HEADER + ROWS.replace("\n", ",\n"),
    "short rows": CLEAN.replace("-0.25,", "-0.25"),
    "header again": CLEAN.replace("\nc", f"\n{HEADER}c"),
    "stray quote": CLEAN.replace(",x", ',5" disk'),
    "another encoding in an unmapped column": CLEAN.encode().replace(b",x", b",\xe9") + b"# caf\xe9\n",
    "total last": CLEAN + "Total,1545,79,1237.25,\n",
    "total first": HEADER + "Total: all ads,1545,79,412.4,\n" + ROWS,
    "total named in an unmapped column": CLEAN + "c,1545,79,1237.25,Grand total\n",
    "total with no name": CLEAN + ",1545,79,1237.25,\n",
    "several totals": CLEAN + "Total: search,1500,70,1234.25,\nTotal: account,1545,79,1237.25,\n",
}


@pytest.fixture
def ads(pipeline):
    return lambda source="", metric="": pipeline(CONFIG.format(source, metric))


def test_the_clean_file(ads):
    test = ads()
    assert test.cells(test.read(CLEAN), "ctr", "n", "successes") == {"a": (1200, 68), "b é": (300, 2), "c": (45, 9)}


@pytest.mark.parametrize("variant", SAME)
def test_a_file_as_users_save_it(ads, tmp_path, variant):
    test = ads()
    expected, ledger = test.read(CLEAN), test.read(SAME[variant])
    assert ledger.digest == expected.digest
    assert ledger.tallies["accepted"] == 3
    assert bool(ledger.tallies["rejected"]) == ("total" in variant)
    values = [value for batch in as_messages(test.layout, "t", [tmp_path / "events.csv"]) for value in batch.values]
    assert tally(test.layout, test.stream(values).events.drop("row")).digest == expected.digest


@pytest.mark.parametrize(
    ("content", "message", "setting"),
    [
        (CLEAN.encode("cp1252"), "set the source's encoding", 'encoding = "cp1252"'),
        (
            CLEAN.replace(",", ";").replace(".", ",").replace("1200", "1.200"),
            "1.200 in row 2 .* decimal",
            'decimal = ","',
        ),
        (
            CLEAN.replace("1200", "1.200")
            .replace("1234.5", '"1234,5"')
            .replace("0.25", "0;25")
            .replace("-0;25", '"-0,25"'),
            None,
            'decimal = ","',
        ),
        (CLEAN + "Account,1545,79,1237.25,\n", "Row 5 .* totals = true", "totals = true"),
        (ROWS, 'no field "ad name"', 'columns = ["ad name", "views", "clicks", "spend", "note"]'),
    ],
)
def test_what_is_ambiguous_has_a_setting(ads, content, message, setting):
    if message:
        with pytest.raises(InputError, match=message):
            ads().read(content)
    assert ads(setting).read(content).digest == ads().read(CLEAN).digest


def test_a_comma_that_may_be_either_mark(ads):
    with pytest.raises(InputError, match=r'"spend" is 1,234 in row 2'):
        ads().read(CLEAN.replace("1234.5", '"1,234"'))


@pytest.mark.parametrize(
    "rows", ["a,10,1,1,\nb,10,1,1,\n", ROWS + "Total Energies,10,1,1,\n", "a,1,0,1,\nb,1,1,1,\nc,2,1,2,\n"]
)
def test_an_honest_row_is_no_total(ads, rows):
    assert ads().read(HEADER + rows).tallies["accepted"] == rows.count("\n")


def test_a_total_is_found_across_blocks(ads, monkeypatch):
    monkeypatch.setattr(streams, "BLOCK_BYTES", 400)
    ledger = ads().read(HEADER + "Total,1000,100,100,\n" + "a,10,1,1,\n" * 100)
    assert (ledger.tables["ctr"]["n"].sum(), ledger.tallies["rejected"]) == (1000, 1)


def test_a_blank_count_stops_a_file_until_the_metric_says(ads):
    blank = CLEAN.replace(",2,", ",,")
    with pytest.raises(InputError, match=r'"clicks" is blank in row 3 .* \[metrics.ctr\], set missing = "zero"'):
        ads().read(blank)
    assert ads(metric='missing = "zero"').read(blank).tables["ctr"]["n"].sum() == 1545
    assert ads(metric='missing = "skip"').read(blank).tables["ctr"]["n"].sum() == 1245
    assert ads(metric='where = { note = ["x", "z"] }').read(blank).tables["ctr"]["n"].sum() == 1245


def test_a_ragged_row_is_rejected_with_its_number(ads, tmp_path):
    (tmp_path / "a.csv").write_text("Title\n" + CLEAN + "\nd,5\ne,1,200,5,1,x\nf,2,1,1,\n")
    (batch,) = read_files(ads().layout, "t", [tmp_path / "a.csv"])
    assert [(batch.first_row + row, content) for row, _, content in batch.decoded.rejected.rows()] == [
        (7, b"d,5"),
        (8, b"e,1,200,5,1,x"),
    ]
    assert (batch.decoded.events["row"] + batch.first_row).to_list() == [3, 4, 5, 9]


@pytest.mark.parametrize("damaged", [CLEAN.replace(",x", ',"x'), CLEAN.replace("\na", '\n"a')])
def test_an_open_quote_never_hides_rows(ads, damaged):
    with pytest.raises(InputError, match=r"Row 2 .* quote"):
        ads().read(damaged)


def test_a_repeated_column_is_not_picked_from(ads):
    with pytest.raises(InputError, match=r"its fields are ad name, views, clicks \(3\), spend, clicks \(5\)"):
        ads().read(CLEAN.replace("note", "clicks"))


@pytest.mark.parametrize(
    "rows",
    [
        "",
        "d,5\ne,1,2,3,4,5,6,7\n",
        "e,1,2,3,4,5\n",
        "\n",
        "d,1,1,1,\n",
        "d,1,1,1,x\re\n",
        " d,,1,1, \r\n",
        "\0,1,1,1,x",
    ],
)
@pytest.mark.parametrize("columns", [["ad name", "clicks"], ["note"]])
def test_the_quick_parser_agrees_with_the_thorough_one(rows, columns):
    header = Header(",", HEADER.strip().split(","), 0, 1)
    block = ("a,10,1,1,x\n" * 30_000 + rows).encode()
    lines = plain_lines(block)
    (frame, odd), (expected, expected_odd) = (
        parse_rows(block, header, columns, lines),
        _any_rows(block, header, columns),
    )
    assert lines in (None, expected.height + len(expected_odd))
    assert (frame.equals(expected), odd) == (True, expected_odd)
    assert rows or _regular_rows(block, header, columns, lines) is not None
