from datetime import UTC, date, datetime, timedelta

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from posterity.errors import ConfigError, InputError
from posterity.events.times import read_times


def us(text):
    return (datetime.fromisoformat(text) - datetime(1970, 1, 1, tzinfo=UTC)) // timedelta(microseconds=1)


def read(*values, time_format=None, zone="UTC"):
    return read_times(pl.Series(values), time_format, zone).to_list()


FORMS = {
    "2024-01-31T13:05:09Z": [
        *("2024-01-31T13:05:09Z", "2024-01-31 13:05:09", "2024-01-31T14:05:09+01:00", "2024-01-31T08:05:09-0500"),
        *("2024-01-31 13:05:09+00", "2024-01-31 13:05:09 UTC", "2024-01-31t13:05:09z", " 2024/1/31 13:05:09 "),
        *("20240131T130509Z", 20240131130509, "31.01.2024 13:05:09", "Wed, 31 Jan 2024 13:05:09 GMT"),
        *("January 31, 2024 1:05:09 PM", 1706706309, 1706706309000, 1706706309 * 10**6, 1706706309 * 10**9),
        *("1706706309", "1.706706309E9", 1706706309.0, datetime(2024, 1, 31, 13, 5, 9)),
    ],
    "2024-01-31T13:05:09.123456Z": [
        *("2024-01-31T13:05:09.123456Z", "2024-01-31T13:05:09.123456789Z", "2024-01-31T13:05:09,123456"),
        *(1706706309.123456, "1706706309123.456", 1706706309123456789),
    ],
    "2024-01-31T00:00Z": ["2024-01-31", date(2024, 1, 31), 20240131, "31-Jan-2024", "2024-01-31 12:00 AM"],
    "1950-05-15T14:00Z": [-619524000000, "1950-05-15T14:00Z"],
    "1970-01-01T00:00:01Z": [1, "1"],
}
NO_TIMES = ["", "soon", "01/02/2024", "1/31/2024", "2024-02-30", "2024-01-31T25:00:00Z", "9999-12-31", "1e40", "true"]


@pytest.mark.parametrize("moment", FORMS)
def test_each_form_alone(moment):
    assert [read(value)[0] for value in FORMS[moment]] == [us(moment)] * len(FORMS[moment])


@pytest.mark.parametrize("first", ["2024-01-31T13:05:09Z", "2024-01-31", "1706706309", "soon"])
def test_neighbours_change_nothing(first):
    texts = [str(value) for values in FORMS.values() for value in values]
    expected = [us(moment) for moment, values in FORMS.items() for _ in values]
    assert read(*[first] * 9, *texts, *NO_TIMES)[9:] == expected + [None] * len(NO_TIMES)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    st.from_regex(
        r"(0001|1677|1969|2024|2263|9998)-(02|10|13)-(00|01|29|30)"
        r"([T ](00|23|24)(:(00|59)(:(00|59|60)(\.[0-9]{1,10})?)?)?(Z|[+-](00|05|23|24)(:?30)?)?)?",
        fullmatch=True,
    )
)
def test_the_quick_parser_agrees_with_the_thorough_one(text):
    assert read(text, zone="Asia/Tokyo") == read("soon", "soon", text, zone="Asia/Tokyo")[2:]


def test_clock_changes():
    times = read("2024-03-31 02:30", "2024-10-27 02:30", "2024-07-01 12:00", "2024-07-01 12:00Z", zone="Europe/Paris")
    assert times == [us("2024-03-31T01:30Z"), us("2024-10-27T00:30Z"), us("2024-07-01T10:00Z"), us("2024-07-01T12:00Z")]


@pytest.mark.parametrize(
    ("value", "time_format", "moment"),
    [
        ("01/02/2024", "%d/%m/%Y", "2024-02-01T00:00Z"),
        ("1/2/2024 3:04 PM", "%m/%d/%Y %I:%M %p", "2024-01-02T15:04Z"),
        ("01/02/2024 03:04:05.25", "%d/%m/%Y %H:%M:%S.%f", "2024-02-01T03:04:05.25Z"),
        ("01/Feb/2024:03:04:05 +0100", "%d/%b/%Y:%H:%M:%S %z", "2024-02-01T02:04:05Z"),
        ("2024-02-01T00:00:00+00:00", "%d/%m/%Y", "2024-02-01T00:00Z"),
        (1871, "%Y", "1871-01-01T00:00Z"),
        ("2024-02", "%Y-%m", "2024-02-01T00:00Z"),
        ("2024020103", "%Y%m%d%H", "2024-02-01T03:00Z"),
        (1500, "epoch_ms", "1970-01-01T00:00:01.5Z"),
        (20240131, "epoch_s", "1970-08-23T06:15:31Z"),
        ("45322.5", "excel", "2024-01-31T12:00Z"),
    ],
)
def test_time_format(value, time_format, moment):
    assert read(value, time_format=time_format) == [us(moment)]


def test_an_ambiguous_date_names_the_setting(clicks):
    with pytest.raises(InputError, match="day or the month first: set time_format"):
        clicks().read("id,time,ad,click\n1,01/02/2024,a,1\n2,13/02/2024,a,1\n")


@pytest.mark.parametrize(("time", "advice"), [(1999, "%Y"), (45322.5, "excel")])
def test_a_file_of_years_or_day_numbers_is_not_put_in_1970(clicks, time, advice):
    with pytest.raises(InputError, match=f'time_format = "{advice}"'):
        clicks().read(f"id,time,ad,click\n1,{time},a,1\n")


@pytest.mark.parametrize("pattern", ["%Q", "%Y-%m-%d %I:%M", "dd/mm/yyyy"])
def test_an_unusable_format_is_refused_before_any_record(clicks, pattern):
    with pytest.raises(ConfigError, match="time_format"):
        clicks(f'time_format = "{pattern}"')


def test_a_source_may_have_its_own_zone(clicks):
    events = clicks('timezone = "Asia/Tokyo"').stream([b'{"id": 1, "time": "2024-01-01 09:00"}']).events
    assert events["time"].to_list() == [us("2024-01-01T00:00Z")]
