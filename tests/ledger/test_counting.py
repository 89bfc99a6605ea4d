"""Inputs that other engines count wrongly, and the edges of buckets."""

from datetime import datetime

import msgspec
import pytest

from posterity.config import parse_config
from posterity.config.base import SECOND_US
from posterity.errors import ConfigError
from posterity.inference.clock import now_of
from posterity.ledger.shapes import CLOCK
from posterity.ledger.timing import slot_us
from tests.ledger.reference import CONFIG, DAY, START
from tests.support.events import cells, ledger_of

DAY_ONE = START * 10**6


def view(id="i", time=START, **fields):
    return {"type": "view", "id": id, "time": time, "ad": "a", "place": "top", "seen": 1, **fields}


def follow(kind, time=START + 1, **fields):
    return {"type": kind, "of": "i", "time": time, **fields}


def simple(metric, **settings):
    source = {"topic": "events", "time": "time"}
    return parse_config({"name": "simple", "impressions": source, "metrics": {"m": metric}, **settings})


def test_a_click_delivered_twice_is_one_success():
    ledger = ledger_of(CONFIG, [view(), follow("click"), follow("click")])
    assert cells(ledger, "ctr", "n", "successes") == {("a", "top", DAY_ONE): (1, 1)}
    assert ledger.tallies == {"accepted": 2, "duplicate": 1}


@pytest.mark.parametrize("order", [1, -1])
def test_a_repeat_across_midnight_counts_in_the_earlier_day(order):
    events = [view(time="2026-01-01T23:59:59.998Z"), view(time="2026-01-02T00:00:00.003Z")][::order]
    assert cells(ledger_of(CONFIG, events), "ctr", "n") == {("a", "top", DAY_ONE): (1,)}


def test_a_refund_before_its_purchase_leaves_neither():
    events = [follow("refund", START + DAY, order="o"), view(), follow("purchase", order="o", amount=5)]
    assert ledger_of(CONFIG, events) == ledger_of(CONFIG, [view()])


def test_a_cancel_without_an_id_removes_every_outcome_of_its_kind():
    settings = msgspec.to_builtins(CONFIG)
    del settings["outcomes"]["refund"]["id"]
    purchases = [follow("purchase", order=order, amount=5) for order in "xy"]
    assert cells(ledger_of(parse_config(settings), [view(), *purchases]), "basket", "n") == {("a", DAY_ONE): (2,)}
    assert cells(ledger_of(parse_config(settings), [view(), *purchases, follow("refund")]), "basket", "n") == {}


def test_two_different_vectors_with_one_timestamp_both_count():
    settings = msgspec.to_builtins(CONFIG)
    metric = {"family": "multivariate_normal", "outcome": "click", "window": "1h", "value": ["x", "y"]}
    events = [view(), follow("click", x=1, y=2), follow("click", x=1, y=3), follow("click", x=1, y=3)]
    assert cells(ledger_of(parse_config(settings | {"metrics": {"m": metric}}), events), "m", "n") == {(DAY_ONE,): (2,)}


def test_an_outcome_without_a_time_is_at_its_impression():
    settings = msgspec.to_builtins(CONFIG)
    del settings["outcomes"]["click"]["time"]
    ledger = ledger_of(parse_config(settings), [view(), {"type": "click", "of": "i"}, {"type": "click", "of": "i"}])
    assert cells(ledger, "clicks", "events") == {(DAY_ONE,): (1,)}


def test_without_ids_every_record_counts():
    ledger = ledger_of(simple({"family": "bernoulli", "value": "seen"}), [view(), view()])
    assert cells(ledger, "m", "n") == {(DAY_ONE,): (2,)}


def test_impossible_counts_are_skipped_each_with_its_reason():
    events = [view(hits=hits, tries=3) for hits in (5, -5, 0.9, 2)]
    ledger = ledger_of(simple({"family": "binomial", "value": "hits", "trials": "tries"}), events)
    assert cells(ledger, "m", "n", "successes") == {(DAY_ONE,): (3, 2)}
    reasons = {"more successes than trials", "negative count", "fractional count"}
    assert ledger.tallies == {"accepted": 4} | {f"skipped:m:{reason}": 1 for reason in reasons}


@pytest.mark.parametrize(
    ("bucket", "timezone", "time", "start"),
    [
        ("1d", "America/New_York", "2026-03-09T03:59:59Z", "2026-03-08T00:00:00-05:00"),
        ("1d", "America/Santiago", "2026-09-06T12:00:00Z", "2026-09-06T01:00:00-03:00"),  # it has no midnight
        ("1h", "Europe/Paris", "2026-10-25T01:30:00Z", "2026-10-25T02:00:00+01:00"),  # the second of two
        ("1h", "Asia/Kathmandu", "2026-01-01T00:00:00Z", "2026-01-01T05:00:00+05:45"),
        ("1w", "UTC", "2026-01-04T23:59:59Z", "2025-12-29T00:00:00Z"),
        ("1mo", "Asia/Tokyo", "2026-02-28T15:00:00Z", "2026-03-01T00:00:00+09:00"),
        ("1y", "UTC", "1871-06-01T00:00:00Z", "1871-01-01T00:00:00Z"),
    ],
)
def test_buckets_follow_the_local_calendar(bucket, timezone, time, start):
    config = simple({"family": "bernoulli", "value": "seen"}, bucket=bucket, timezone=timezone)
    expected_us = int(datetime.fromisoformat(start).timestamp()) * 10**6
    assert cells(ledger_of(config, [view(time=time)]), "m", "n") == {(expected_us,): (1,)}


def test_a_bucket_that_resumes_after_clocks_go_back_leaves_the_next_its_events():
    config = simple({"family": "bernoulli", "value": "seen"}, bucket="90m", timezone="America/New_York")
    events = [view(time, f"2026-11-01T{time}:00Z") for time in ("05:10", "05:45", "06:10")]
    singly = [ledger_of(config, [event]) for event in events]
    assert singly[0] == singly[2] != singly[1]
    assert ledger_of(config, events) == singly[0].plus(singly[1:])


@pytest.mark.parametrize("bucket", ["1d", "100y", "9999y"])
def test_the_clock_is_exact_however_long_a_bucket(bucket):
    config, count = simple({"family": "bernoulli", "value": "seen"}, bucket=bucket), 100_000
    time_us = (DAY_ONE // slot_us(config) + 1) * slot_us(config) - SECOND_US
    past = slot_us(config) // SECOND_US - 1
    ledger = ledger_of(config, [view(number, time_us // 1000) for number in range(count)])
    assert list(cells(ledger, CLOCK, "n", "seconds", "squares").values()) == [(count, count * past, count * past**2)]
    assert now_of(config, ledger.tables[CLOCK]) == time_us


def test_the_digest_tells_apart_keys_that_print_alike():
    pairs = [("a,b", "c"), ("a", "b,c"), (None, "c"), ("-", "c"), ("1:a", "c")]
    assert len({ledger_of(CONFIG, [view(ad=ad, place=place)]).digest for ad, place in pairs}) == len(pairs)


def test_the_digest_is_of_the_documented_form():
    from hashlib import sha256

    ledger = ledger_of(simple({"family": "bernoulli", "by": ["ad"], "value": "seen"}), [view(ad="é"), view(ad=None)])
    lines = [
        "posterity ledger 1",
        '["$delays", "metric", "band", "bucket", "n"]',
        '["m", "ad", "bucket", "n", "successes"]',
    ]
    lines += [f"-,{DAY_ONE},1,1", f"2:é,{DAY_ONE},1,1", ""]
    assert ledger.digest == sha256("\n".join(lines).encode()).hexdigest()


def test_ledgers_of_different_definitions_do_not_add():
    first, second = (ledger_of(simple({"family": "bernoulli", "value": field}), [view()]) for field in ("seen", "id"))
    with pytest.raises(ConfigError, match="different definitions"):
        first + second
