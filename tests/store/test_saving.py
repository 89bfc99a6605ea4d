import time

import pytest

from posterity.config.base import DAY_US
from posterity.errors import ConfigError
from posterity.store.errors import StoreError
from tests.store.traffic import NOTHING_KEPT, START_US, assert_sql_is_report, config_of, ledger_of, stream

TODAY_US = time.time_ns() // 1000 // DAY_US * DAY_US


def day(number):
    return START_US + number * DAY_US


def test_saved_buckets_hide_the_streams_even_when_empty(prepared, database_url):
    database = prepared(config_of())
    streamed, repair = ledger_of(database.config), ledger_of(database.config, 1, (0, 2))
    stream(database, streamed)
    assert database.save(repair, day(1), day(3), NOTHING_KEPT) == [(day(1), day(3))]
    assert_sql_is_report(database_url, database.read().ledger)

    more = ledger_of(database.config, 2)
    stream(database, more)
    database.refresh()
    streamed += more
    expected = streamed.between(None, day(1)) + repair.between(day(1)) + streamed.between(day(3))
    stored = database.read()
    assert (stored.ledger, stored.saved, stored.tallies) == (expected, [(day(1), day(3))], streamed.tallies)
    assert database.check_totals() == []
    assert_sql_is_report(database_url, expected)
    with database.snapshot() as snapshot:
        assert snapshot.share(0) == streamed


def test_without_both_bounds_only_the_replays_own_buckets_are_replaced(prepared):
    database = prepared(config_of())
    middle = ledger_of(database.config, 0, (3, 4))
    ends = ledger_of(database.config, 1, (0, 2)) + ledger_of(database.config, 2, (7, 8))
    database.save(middle, None, None, NOTHING_KEPT)
    for _ in range(2):
        assert database.save(ends, None, day(20), NOTHING_KEPT) == [(day(0), day(2)), (day(7), day(8))]
    stored = database.read()
    assert (stored.ledger, stored.tallies) == (middle + ends, (middle + ends).tallies)


def test_a_save_may_turn_time_back(prepared, database_url):
    database = prepared(config_of())
    for seed, days in enumerate([(0, 4), (4, 9), (9, 10)]):
        stream(database, ledger_of(database.config, seed, days))
    database.save(ledger_of(database.config, 0, (0, 4)), day(4), day(10), NOTHING_KEPT)
    assert_sql_is_report(database_url, ledger_of(database.config, 0, (0, 4)))


def test_bounds_follow_the_pipelines_calendar(prepared):
    database = prepared(config_of(bucket="1mo", timezone="Asia/Tokyo"))
    ledger, hours_us = ledger_of(database.config, days=(0, 100)), 9 * DAY_US // 24
    assert database.save(ledger, day(1), day(45), NOTHING_KEPT) == [(day(31) - hours_us, day(60) - hours_us)]
    assert database.read().ledger == ledger.between(day(1), day(45))
    with pytest.raises(ConfigError, match="No bucket"):
        database.check_save(day(1), day(2))


@pytest.mark.parametrize(("lateness", "days_ago"), [("1d", 1), ("forever", 500)])
def test_an_open_bucket_is_never_both_saved_and_streamed(prepared, lateness, days_ago):
    first, second = (prepared(config_of(name=name, lateness=lateness)) for name in ("first", "second"))
    start_us = TODAY_US - days_ago * DAY_US
    ledger = ledger_of(first.config, days=(0, 1), start_us=start_us)
    until = f"--until {time.strftime('%F', time.gmtime(start_us / 1e6))}"

    stream(first, ledger)
    with pytest.raises(StoreError, match=until):
        first.check_save(START_US, TODAY_US)
    with pytest.raises(StoreError, match=until):
        first.save(ledger + ledger, None, None, NOTHING_KEPT)
    first.save(ledger, START_US, start_us, NOTHING_KEPT)

    second.save(ledger, None, None, NOTHING_KEPT)
    with pytest.raises(StoreError, match=until):
        stream(second, ledger)
    assert second.cursors()[0].offset == 0
    assert first.read().ledger == second.read().ledger == ledger
