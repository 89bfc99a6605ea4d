"""Faults come in bursts that overlap. The workers must catch up between bursts, so each finds them at work."""

import math
import random
from typing import NamedTuple

from tests.chaos.faults import FAULTS

_BURST_SIZE = 10
_SECONDS_PER_FAULT = 2
_OUTAGE_S = 55
_SLOW = ("scale", "freeze", "broker", "failover")


class Blow(NamedTuple):
    at_s: float
    """After the start of its burst."""
    fault: str
    seed: int


def plan(seed, count, kinds):
    """Bursts of `count` faults in all, with each kind at least once if there are enough."""
    chance = random.Random(seed)
    weights = [FAULTS[kind].weight for kind in kinds]
    faults = [*kinds, *chance.choices(kinds, weights if any(weights) else None, k=count)][:count]
    faults.sort(
        key=list(FAULTS).index
    )  # dealt in turn, so that those which queue for one server fall in different bursts
    bursts = math.ceil(count / _BURST_SIZE)
    return chance.sample([_timed(faults[number::bursts], chance) for number in range(bursts)], bursts)


def _timed(faults, chance):
    span_s = _OUTAGE_S if "outage" in faults else _SECONDS_PER_FAULT * len(faults)
    moments_s = [
        0 if fault == "outage" else chance.uniform(0, span_s * (0.4 if fault in _SLOW else 1)) for fault in faults
    ]
    return sorted(Blow(at_s, fault, chance.getrandbits(32)) for at_s, fault in zip(moments_s, faults, strict=True))
