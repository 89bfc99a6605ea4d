"""The counting rules for one rich config, written as plain loops, and random events that exercise all of them."""

from collections import Counter, defaultdict
from decimal import Decimal

from posterity.config import parse_config

HOUR, DAY, SKEW = 3600, 86_400, 60
START = 1_767_225_600  # 2026-01-01


def outcome(kind, **settings):
    return {"topic": "events", "where": {"type": kind}, "impression": "of", "time": "time", **settings}


CONFIG = parse_config(
    {
        "name": "reference",
        "impressions": {"topic": "events", "where": {"type": "view"}, "id": "id", "time": "time"},
        "outcomes": {
            "click": outcome("click"),
            "purchase": outcome("purchase", id="order"),
            "refund": outcome("refund", id="order", cancels="purchase", window="2d"),
            "fraud": outcome("fraud", cancels="impression", window="1h"),
        },
        "metrics": {
            "ctr": {"family": "bernoulli", "by": ["ad", "place"], "outcome": "click", "window": "1h"},
            "clicks": {"family": "poisson", "by": [], "outcome": "click", "window": "1h", "where": {"place": "top"}},
            "cvr": {"family": "bernoulli", "by": ["ad"], "given": "ctr", "outcome": "purchase", "window": "1d"},
            "basket": {"family": "normal", "by": ["ad"], "outcome": "purchase", "window": "1d", "value": "amount"},
            "revenue": {"family": "normal", "by": ["ad"], "outcome": "purchase", "window": "1d", "value": "amount",
                        "per": "impression"},
            "seen": {"family": "bernoulli", "by": ["place"], "value": "seen", "missing": "skip"},
            "seen_ctr": {"family": "bernoulli", "by": [], "given": "seen", "outcome": "click", "window": "1h"},
        },
    }
)  # fmt: skip
COMPARED = dict.fromkeys(CONFIG.metrics, "successes") | {"clicks": "events", "basket": "total", "revenue": "total"}


def random_events(random, ids=30):
    """Times cluster on the edges of windows and days, and every kind of event is repeated, with and without changes."""
    delays = [-SKEW - 1, -SKEW, 0, 5, HOUR, HOUR + 1, DAY, DAY + 1, DAY + 5, 2 * DAY, 2 * DAY + 1]
    events = []
    for number in range(ids):
        shown = START + random.choice([0, 1, DAY - 1, DAY, random.randrange(3 * DAY)])
        for _ in range(random.choice([0, 1, 1, 1, 1, 2, 3])):
            keys = {"ad": random.choice(["a", "b", "é", None]), "place": random.choice(["top", "side"])}
            time, seen = shown + random.choice([0, 0, 1]), random.choice([0, 1, 1, None])
            events.append({"type": "view", "id": f"i{number}", "time": time, "seen": seen, **keys})
        for kind in random.choices(
            ["click", "purchase", "refund", "fraud", "hover"], [8, 8, 2, 1, 1], k=random.randrange(6)
        ):
            event = {"type": kind, "of": f"i{number}", "time": shown + random.choice(delays)}
            if kind in ("purchase", "refund"):
                event["order"] = random.choice(["o1", "o2"])
            if kind == "purchase":
                event["amount"] = random.choice(["19.99", "0.1", "-3", "123456789012.5", None])
            events.append(event)
    return events + random.sample(events, len(events) // 5)


def count(events):
    """For each metric, {(key..., day): (n, sum of values)}; and the tallies."""
    tallies, cells = Counter(), {name: defaultdict(lambda: (0, 0)) for name in CONFIG.metrics}
    views, outcomes = _without_duplicates(events, tallies)
    tallies["unmatched"] = sum(event["of"] not in views for event in outcomes)
    for view in views.values():
        own = [event for event in outcomes if event["of"] == view["id"]]
        for name, value in _observations(view, own, tallies):
            if value is None:
                tallies[f"skipped:{name}:missing"] += 1
            else:
                cell = (*(view[key] for key in CONFIG.metrics[name].keys), view["time"] // DAY * DAY * 10**6)
                cells[name][cell] = (cells[name][cell][0] + 1, cells[name][cell][1] + value)
    return {name: dict(found) for name, found in cells.items()}, +tallies


def _without_duplicates(events, tallies):
    rivals = defaultdict(list)
    for event in events:
        if event["type"] == "hover":
            tallies["ignored"] += 1
        else:
            rivals[
                event["type"], event.get("id") or event["of"], event.get("order") or ("of" in event and event["time"])
            ].append(event)
    winners = [min(group, key=lambda event: (event["time"], _mapped(event))) for group in rivals.values()]
    for winner, group in zip(winners, rivals.values(), strict=True):
        tallies.update(accepted=1, duplicate=len(group) - 1)
        tallies["conflicting"] += sum(_mapped(event) != _mapped(winner) for event in group)
    return {event["id"]: event for event in winners if "id" in event}, [event for event in winners if "of" in event]


def _mapped(event):
    """In the order that breaks ties: the null key first, and a missing value last."""
    values = (event.get("seen"), _amount(event))
    return event.get("ad") or "", event.get("place") or "", *((value is None, value or 0) for value in values)


def _amount(event):
    return None if event.get("amount") is None else int(Decimal(event["amount"]) * 10**9)


def _observations(view, own, tallies):
    def of_kind(kind, within=float("inf")):
        return [event for event in own if event["type"] == kind and event["time"] - view["time"] <= within]

    def counted(metric, candidates, start, window):
        inside = [event for event in candidates if -SKEW <= event["time"] - start <= window]
        tallies[f"outside:{metric}"] += len(candidates) - len(inside)
        return inside

    if of_kind("fraud", HOUR):
        return
    refunded = {event["order"] for event in of_kind("refund", 2 * DAY)}
    purchases = [event for event in of_kind("purchase") if event["order"] not in refunded]
    clicks = counted("ctr", of_kind("click"), view["time"], HOUR)
    yield "ctr", int(bool(clicks))
    if view["place"] == "top":
        yield "clicks", len(counted("clicks", of_kind("click"), view["time"], HOUR))
    if clicks:
        yield "cvr", int(bool(counted("cvr", purchases, min(click["time"] for click in clicks), DAY)))
    for purchase in counted("basket", purchases, view["time"], DAY):
        yield "basket", _amount(purchase)
    amounts = [_amount(purchase) for purchase in counted("revenue", purchases, view["time"], DAY)]
    yield "revenue", None if None in amounts else sum(amounts)
    yield "seen", view["seen"]
    if view["seen"]:
        yield "seen_ctr", int(bool(counted("seen_ctr", of_kind("click"), view["time"], HOUR)))
