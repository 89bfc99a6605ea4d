"""Live events with every awkward kind among them, sent by a client that the product does not use."""

import heapq
import json
import random
import threading
import time
from collections import Counter
from contextlib import ExitStack

from confluent_kafka import Producer

TOPICS = {"impressions": 3, "outcomes": 2}
"""With their partitions."""

_TICK_S = 0.05


class Traffic(threading.Thread):
    """Each record goes to its topic exactly once, whatever happens to the brokers, and to TOPIC.jsonl in `folder`."""

    def __init__(self, brokers, folder, seed, rate):
        super().__init__(daemon=True)
        settings = {"enable.idempotence": True, "message.timeout.ms": 0, "linger.ms": 20, "log_level": 0}
        self._producer = Producer({"bootstrap.servers": brokers} | settings)
        self._folder, self._chance, self._rate = folder, random.Random(seed), rate
        self._due, self._finished = [], threading.Event()
        self.sent = Counter(accepted=0, duplicate=0, ignored=0, rejected=0, late=0)
        """By the tally in which each must end."""

    def run(self):
        started_s, drawn = time.time(), 0
        with ExitStack() as stack:
            files = {topic: stack.enter_context(open(self._folder / f"{topic}.jsonl", "w")) for topic in TOPICS}
            while not self._finished.wait(_TICK_S):
                while (shown_s := started_s + drawn / self._rate) < time.time():
                    self._draw(drawn, shown_s)
                    drawn += 1
                while self._due and self._due[0][0] < time.time():
                    _, tally, topic, value = heapq.heappop(self._due)
                    self._producer.produce(topic, value)
                    files[topic].write(f"{value}\n")
                    self.sent[tally] += 1
                self._producer.poll(0)

    def finish(self):
        self._finished.set()
        self.join()
        assert self._producer.flush(120) == 0, "Kafka did not take all the traffic."

    def _draw(self, number, shown_s):
        chance, own = self._chance, f"i{number}"
        keys = {"ad": f"ad{int(chance.paretovariate(0.7)) % 300}", "placement": chance.choice(["top", "side", None])}
        arrives_s = shown_s + (chance.uniform(0, 30) if chance.random() < 0.05 else 0)  # after its outcomes
        self._queue(arrives_s, "accepted", "impressions", shown_s, id=own, **keys)
        if chance.random() < 0.01:
            heapq.heappush(self._due, (shown_s, "rejected", "outcomes", f'{{"type": "click", "impression_id": "{own}'))
        if chance.random() < 0.02:
            self._queue(shown_s, "ignored", "outcomes", shown_s, type="hover", impression_id=own)
        happens_s, order = shown_s, {"order_id": number, "amount": round(chance.lognormvariate(3, 1), 2)}
        for kind, share, fields in (("click", 0.3, {}), ("purchase", 0.3, order), ("refund", 0.2, order)):
            if chance.random() >= share:
                break
            happens_s += chance.uniform(0, 25)
            self._queue(happens_s, "accepted", "outcomes", happens_s, type=kind, impression_id=own, **fields)

    def _queue(self, arrives_s, tally, topic, happens_s, **fields):
        value = json.dumps(fields | {"time": round(happens_s * 1000)})
        heapq.heappush(self._due, (arrives_s, tally, topic, value))
        if tally == "accepted" and self._chance.random() < 0.03:
            heapq.heappush(self._due, (arrives_s + self._chance.uniform(0.001, 30), "duplicate", topic, value))
