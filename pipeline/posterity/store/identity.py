"""A row's identity as a uuid: narrow, never null, and short enough to index however long its keys are."""

from collections.abc import Iterator, Sequence

import polars as pl
import polars_hash

ID = "$id"
LOWEST, HIGHEST = "0" * 32, "f" * 32


def with_id(rows: pl.DataFrame, columns: Sequence[str]) -> pl.DataFrame:
    """Adds `ID`, in hexadecimal: XXH3-128 of the columns in order of name, each as `-` or length, colon and text."""
    if not columns:
        return rows.with_columns(pl.repeat(LOWEST, pl.len()).alias(ID))
    texts = [pl.nth(rows.get_column_index(name)).cast(pl.String) for name in sorted(columns)]
    canonical = polars_hash.concat_str(
        pl.concat_str(text.str.len_bytes(), text, separator=":").fill_null("-") for text in texts
    )
    digest = canonical.nchash.xxh3_128(return_binary=True, byte_order="big")
    return rows.with_columns(digest.bin.encode("hex").alias(ID))


def id_ranges(count: int) -> Iterator[tuple[str, str]]:
    """`count` equal ranges, both ends included, that cover every id."""
    for part in range(count):
        yield f"{(part << 128) // count:032x}", f"{((part + 1) << 128) // count - 1:032x}"
