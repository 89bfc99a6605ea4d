"""A small pipeline, and events for it."""

import random
from datetime import UTC, datetime, timedelta

CONFIG = """
name = "{name}"
partitions = 2

[impressions]
topic = "{name}-impressions"
id = "id"
time = "time"

[outcomes.click]
topic = "{name}-outcomes"
where = {{ type = "click" }}
impression = "impression_id"
time = "time"

[outcomes.purchase]
topic = "{name}-outcomes"
where = {{ type = "purchase" }}
impression = "impression_id"
id = "order_id"
time = "time"

[metrics.ctr]
family = "bernoulli"
by = ["ad", "placement"]
outcome = "click"
window = "1h"

[metrics.order_value]
family = "normal"
by = ["ad"]
outcome = "purchase"
window = "1d"
value = "amount"
"""


def events(count, seed=0):
    chance, impressions, outcomes = random.Random(seed), [], []
    for number in range(count):
        moment = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(seconds=chance.uniform(0, 3 * 86_400))
        own, ad = f"{chance.getrandbits(64):016x}", f"annonce-é{chance.randrange(20)}"
        impressions.append({"id": own, "time": moment, "ad": ad, "placement": chance.choice(["top", "side", None])})
        outcome = {"impression_id": own, "time": moment + timedelta(seconds=chance.uniform(0, 5000))}
        if chance.random() < 0.3:
            outcomes.append(outcome | {"type": "click", "order_id": None, "amount": None})
        if chance.random() < 0.1:
            outcomes.append(outcome | {"type": "purchase", "order_id": number, "amount": chance.randrange(9999) / 100})
    return {"impressions": impressions, "outcomes": outcomes}
