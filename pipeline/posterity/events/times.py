"""Times as microseconds since the epoch. Each value is read by its own form, whatever its neighbours are."""

import re

import polars as pl
import pyarrow as pa

from posterity.config.base import SECOND_US
from posterity.config.sources import EPOCH_FORMATS
from posterity.errors import ConfigError
from posterity.events.text import possible_moments, text_of
from posterity.ledger.layout import EARLIEST_US, LATEST_US

_HOUR_US = 3600 * SECOND_US
_EXCEL_EPOCH_DAYS = 25_569
_ZONED = re.compile(r"[T ].*[Z+-]")
_NUMBER = r"^[+-]?[0-9]+(?:[.,][0-9]+)?(?:[eE][+-]?[0-9]+)?$"
_DAY_AND_MONTH = r"^\s*[0-9]{1,2}[/.-][0-9]{1,2}[/.-][0-9]{2}"
_MOMENT = r"""(?x)^
    (?:(?:MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*,?[\x20])?
    (?<date>
        [0-9]{4}[-/.][0-9]{1,2}[-/.][0-9]{1,2} | [0-9]{8} | [0-9]{1,2}\.[0-9]{1,2}\.[0-9]{4}
        | [0-9]{1,2}[\x20-][A-Z]{3,9}[\x20-][0-9]{4} | [A-Z]{3,9}\x20[0-9]{1,2},?\x20[0-9]{4}
    )
    (?:
        (?:T|,?\x20+) (?<hour>[0-9]{1,2})
        (?: :?(?<minute>[0-5][0-9]) (?: :?(?<second>[0-5][0-9]|60) (?:[.,](?<fraction>[0-9]+))? )? )?
        [\x20\u202f]? (?<half>[AP]M)? \x20?
        (?<zone> Z|UTC|GMT | (?:UTC|GMT)? (?<sign>[+-]) (?<hours>[01][0-9]|2[0-3]) (?: :?(?<minutes>[0-5][0-9]) )? )?
    )?
$"""
_DATE_FORMATS = ("%Y-%m-%d", "%d-%m-%Y", "%d-%B-%Y", "%B-%d-%Y")


def read_times(column: pl.Series, time_format: str | None, zone: str) -> pl.Series:
    """Int64 microseconds, null where a value is no time. `zone` is for the times that state none."""
    if column.dtype == pl.Date or isinstance(column.dtype, pl.Datetime):
        time_us = _from_moments(column, zone)
    elif time_format is not None and time_format not in EPOCH_FORMATS:
        time_us = _from_pattern(text_of(column).str.strip_chars(), time_format, zone)
    elif column.dtype.is_integer():
        time_us = _from_whole(column.cast(pl.Int64, strict=False), time_format, zone)
    else:
        time_us = _from_text(text_of(column), time_format, zone)
    possible = time_us.is_between(EARLIEST_US, LATEST_US, closed="left")
    return time_us if possible.all() else pl.select(pl.when(possible).then(time_us)).to_series()


def check_format(time_format: str | None) -> None:
    """Refuse a pattern that cannot read what it writes, before it rejects every record."""
    if time_format is None or time_format in EPOCH_FORMATS:
        return
    try:
        written = pl.Series([0]).cast(pl.Datetime("us", "UTC")).dt.to_string(_in_polars(time_format))
        is_usable = not read_times(written, time_format, "UTC").has_nulls()
    except pl.exceptions.PolarsError:
        is_usable = False
    if not is_usable:
        raise ConfigError(f'time_format "{time_format}" does not describe a whole date, as "%d/%m/%Y %H:%M" does.')


def why_no_time(column: pl.Series, field: str, time_format: str | None) -> pl.Series:
    """The reason for each of some values that `read_times` could not read."""
    text = text_of(column)
    reason = pl.when(text.fill_null("").str.strip_chars() == "").then(pl.lit(f'the time "{field}" is missing'))
    if time_format is not None:
        return pl.select(reason.otherwise(pl.lit(f'"{field}" does not fit time_format "{time_format}"'))).to_series()
    ambiguous = f'"{field}" may have the day or the month first: set time_format, such as "%d/%m/%Y %H:%M"'
    unknown = f'"{field}" is neither an ISO 8601 time nor an epoch number: set time_format'
    return pl.select(
        reason.when(text.str.contains(_DAY_AND_MONTH)).then(pl.lit(ambiguous)).otherwise(pl.lit(unknown))
    ).to_series()


def _from_moments(moments: pl.Series, zone: str) -> pl.Series:
    time_us = possible_moments(moments).dt.epoch("us")
    return time_us if getattr(moments.dtype, "time_zone", None) else _from_local(time_us, zone)


def _from_local(local_us: pl.Series, zone: str) -> pl.Series:
    """A clock time that happens twice is the first; one that is skipped is read with the offset before the change."""
    if zone == "UTC":
        return local_us

    def placed(shift_us: int) -> pl.Series:
        moments = (local_us.clip(EARLIEST_US - 48 * _HOUR_US, LATEST_US + 48 * _HOUR_US) - shift_us).cast(pl.Datetime)
        return moments.dt.replace_time_zone(zone, ambiguous="earliest", non_existent="null").dt.epoch("us") + shift_us

    time_us = placed(0)
    return time_us if time_us.null_count() == local_us.null_count() else time_us.fill_null(placed(24 * _HOUR_US))


def _from_text(text: pl.Series, unit: str | None, zone: str) -> pl.Series:
    """The commonest form among the first few chooses which quick parser to try. It changes no value's meaning."""
    forms = [(written[4:5] == "-", bool(_ZONED.search(written[:64]))) for written in text.drop_nulls().head(9)]
    is_iso, zoned = max(forms, key=forms.count, default=(False, False))
    time_us = _from_iso(text, zoned, zone) if is_iso else _from_whole(text.cast(pl.Int64, strict=False), unit, zone)
    if time_us.null_count() == text.null_count():
        return time_us
    rest = (time_us.is_null() & text.is_not_null()).arg_true()
    return time_us.scatter(rest, _from_any(text.gather(rest).str.strip_chars(), unit, zone))


def _from_iso(text: pl.Series, zoned: bool, zone: str) -> pl.Series:
    """The common case, by Arrow's parser. That takes a column whole or not at all, so odd values are left null."""
    time_us = _cast_iso(text, zoned)
    if time_us is None:
        clock = r"[T ](?:[01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9](?:\.[0-9]{1,9})?"
        ending = rf"{clock}(?:Z|[+-][01][0-9]:?[0-5][0-9])" if zoned else f"(?:{clock})?"
        regular = text.str.contains(rf"^(?:19|20)[0-9][0-9]-(?:0[1-9]|1[0-2])-(?:0[1-9]|[12][0-9]|3[01]){ending}$")
        time_us = _cast_iso(pl.select(pl.when(regular).then(text)).to_series(), zoned, "ns")
    if time_us is None:
        return text.clear(text.len()).cast(pl.Int64)
    return time_us if zoned else _from_local(time_us, zone)


def _cast_iso(text: pl.Series, zoned: bool, unit: str = "us") -> pl.Series | None:
    written, wanted = text.to_arrow(), pa.timestamp(unit, "UTC" if zoned else None)
    try:
        written[:1000].cast(wanted)  # Failing is slow, so fail early.
        ticks = pl.Series(written.cast(wanted).view(pa.int64()))
    except pa.ArrowInvalid:
        return None
    return ticks // 1000 if unit == "ns" else ticks


def _from_whole(number: pl.Series, unit: str | None, zone: str) -> pl.Series:
    for low, high, per_us in ((10**9, 10**11, SECOND_US), (10**12, 10**13, 1000), (10**15, 10**17, 1)):
        if unit is None and number.is_between(low, high, closed="left").all():
            return number * per_us
    return _from_numbers(pl.select(pl.lit(number).cast(pl.Int128) * 10**9).to_series(), unit, zone)


def _from_numbers(billionths: pl.Series, unit: str | None, zone: str) -> pl.Series:
    """An epoch number's size gives its unit, for any time from 1973 to 5138. 20240131 is a date all the same."""
    number = pl.lit(billionths)
    if unit == "excel":
        local_us = ((number - _EXCEL_EPOCH_DAYS * 10**9) * 864 + 5000) // 10_000 * 1000  # To the nearest millisecond.
        return _from_local(pl.select(local_us.cast(pl.Int64, strict=False)).to_series(), zone)
    size = (number // 10**9).abs()
    unit_ns = pl.when(size < 10**11).then(10**9).when(size < 10**14).then(10**6).when(size < 10**17).then(1000)
    per_us = 10**12 // (pl.lit(EPOCH_FORMATS[unit]) if unit else unit_ns.otherwise(1)).cast(pl.Int64)
    time_us = pl.select((number // per_us).cast(pl.Int64, strict=False)).to_series()
    compact = size.is_between(19_000_000, 21_000_000) | size.is_between(19 * 10**12, 21 * 10**12)
    rows = pl.select(compact & (number > 0) & (number % 10**9 == 0)).to_series().arg_true()
    if unit or rows.is_empty():
        return time_us
    digits = pl.select(size.gather(rows)).to_series().cast(pl.String).str.pad_end(14, "0")
    dates = _from_moments(digits.str.to_datetime("%Y%m%d%H%M%S", strict=False), zone)
    return time_us.scatter(rows, dates.fill_null(time_us.gather(rows)))


def _from_any(text: pl.Series, unit: str | None, zone: str) -> pl.Series:
    is_number = text.str.contains(_NUMBER).fill_null(False)
    time_us = text.clear(text.len()).cast(pl.Int64)
    if is_number.any():
        numbers = text.filter(is_number).str.replace(",", ".", literal=True).cast(pl.Decimal(38, 9), strict=False)
        time_us.scatter(is_number.arg_true(), _from_numbers(numbers.to_physical(), unit, zone))
    dated = (~is_number & text.str.contains("[0-9]{4}")).arg_true()
    return time_us if dated.is_empty() else time_us.scatter(dated, _from_written(text.gather(dated), zone))


def _from_written(text: pl.Series, zone: str) -> pl.Series:
    """Every spelling of a date and time that has only one meaning."""

    def part(name: str) -> pl.Expr:
        return pl.col(name).cast(pl.Int64).fill_null(0)

    date = pl.col("date").str.replace_all("[-/., ]+", "-").str.replace("^([0-9]{4})([0-9]{2})([0-9]{2})$", "$1-$2-$3")
    year_first = date.str.contains("^[0-9]{4}")
    others = pl.coalesce(date.str.to_date(form, strict=False) for form in _DATE_FORMATS[1:])
    day = pl.when(year_first).then(date.str.to_date(_DATE_FORMATS[0], strict=False)).otherwise(others)
    afternoon = (pl.col("half") == "PM").cast(pl.Int64)
    hour = pl.when(part("hour") <= 24).then(pl.coalesce(part("hour") % 12 + 12 * afternoon, part("hour")))
    fraction_us = pl.col("fraction").str.pad_end(6, "0").str.head(6).cast(pl.Int64).fill_null(0)
    sign = pl.when(pl.col("sign") == "-").then(-1).otherwise(1)
    parts = text.str.to_uppercase().str.extract_groups(_MOMENT).struct.unnest()
    local_us, offset_us, zoned = parts.select(
        local=day.dt.epoch("us") + ((hour * 60 + part("minute")) * 60 + part("second")) * SECOND_US + fraction_us,
        offset=sign * (part("hours") * 60 + part("minutes")) * 60 * SECOND_US,
        zoned=pl.col("zone").is_not_null(),
    )
    return (local_us - offset_us).zip_with(zoned, _from_local(local_us, zone))


def _from_pattern(text: pl.Series, pattern: str, zone: str) -> pl.Series:
    """By a strftime pattern. ISO 8601 is read too, as that is how typed timestamps travel in JSON."""
    written, complete = text, _in_polars(pattern)
    if not re.search("%-?[dejFDsc+]", pattern):
        has_month = re.search("%-?[mbBh]", pattern)
        written, complete = (text + "|1", f"{complete}|%d") if has_month else (text + "|1|1", f"{complete}|%m|%d")
    if re.search("%-?[HI]", pattern) and "%M" not in pattern:
        written, complete = written + "|0", f"{complete}|%M"
    time_us = _from_moments(written.str.to_datetime(complete, time_unit="us", strict=False), zone)
    rest = (time_us.is_null() & text.str.contains("^[0-9]{4}-[0-9]{2}-[0-9]{2}")).arg_true()
    return time_us if rest.is_empty() else time_us.scatter(rest, _from_text(text.gather(rest), None, zone))


def _in_polars(pattern: str) -> str:
    """Python's ".%f" is a fraction of a second, where Polars' would count nanoseconds."""
    return pattern.replace(".%f", "%.f")
