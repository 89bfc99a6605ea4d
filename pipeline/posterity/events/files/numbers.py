"""Numbers as spreadsheets write them: decimal commas, thousands separators and currency signs."""

import polars as pl

from posterity.errors import InputError
from posterity.events.files.part import Request
from posterity.events.files.table import Table

_CURRENCY = r"^([+-]?)\p{Sc}\s*|\s*\p{Sc}$"
_EITHER = r"^[+-]?[1-9][0-9]{{0,2}}[{}][0-9]{{3}}$"


def plain_numbers(table: Table, request: Request, delimiter: str, origin: str) -> Table:
    """The table with its numeric fields written as 1234.5. A cell that is no number stays as it is."""
    frame = table.frame
    for field, kind in request.numbers.items():
        if field not in frame.columns or not frame[field].str.contains(_ornament(request, delimiter, kind)).any():
            continue
        text = frame[field].str.strip_chars().str.replace("\u2212", "-").str.replace_all(_CURRENCY, "${1}")
        text = text.str.replace(r"^\(([0-9.,]+)\)$|^([0-9.,]+)-$", "-${1}${2}")
        if request.decimal is not None:
            plain = _with_mark(text, request.decimal)
        else:
            point, comma = _with_mark(text, "."), _with_mark(text, ",")
            doubtful = text.str.contains(_EITHER.format(_doubtful_marks(delimiter, kind)))
            if doubtful.any():
                at = int(doubtful.arg_true()[0])
                raise InputError(
                    f'"{field}" is {frame[field][at]} in row {table.first_row + table.rows[at]} of {origin}, which may '
                    'have a decimal mark or a thousands separator: set the source\'s decimal = "." or decimal = ",".'
                )
            prefers_comma = text.str.contains(",", literal=True) & (delimiter == ";" and kind == "real")
            plain = comma.fill_null(point).zip_with(prefers_comma, point.fill_null(comma))
        frame = frame.with_columns(plain.fill_null(frame[field]).alias(field))
    return table._replace(frame=frame)


def _ornament(request: Request, delimiter: str, kind: str) -> str:
    """What a cell must hold for this module to change it, or to ask about it."""
    has_point = request.decimal == "," or (request.decimal is None and delimiter == ";")
    return r"[^0-9a-zA-Z+-]|-$" if has_point else r"[^0-9a-zA-Z.+-]|-$|\..*\."


def _doubtful_marks(delimiter: str, kind: str) -> str:
    """The marks that leave 1,234 or 1.234 in doubt. Semicolons suggest a decimal comma; a count has no decimals."""
    if delimiter == ";":
        return "." if kind == "real" else ".,"
    return "," if kind == "real" else "x"


def _with_mark(text: pl.Series, mark: str) -> pl.Series:
    """The plain form of each text that is a number with that decimal mark; otherwise null."""
    separator = rf"[{',' if mark == '.' else '.'}\s'\u2019]"
    whole = rf"(?:[0-9]*|[1-9][0-9]{{0,2}}(?:{separator}[0-9]{{2,3}})*{separator}[0-9]{{3}})"
    fits = text.str.contains(rf"^[+-]?{whole}(?:[{mark}][0-9]*)?(?:[eE][+-]?[0-9]+)?$") & text.str.contains("[0-9]")
    return pl.select(pl.when(fits).then(text.str.replace_all(separator, "").str.replace(",", "."))).to_series()
