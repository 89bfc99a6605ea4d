"""Faults come in bursts that overlap. The workers must catch up between bursts, so each finds them at work."""

import random
from typing import NamedTuple

from tests.chaos.faults import FAULTS

_BURST_SIZES = (3, 9)
_BURST_S = 9
_OUTAGE_S = 55
_OUTAGE_BURST_SIZE = 12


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
    chance.shuffle(faults)
    bursts = []
    while faults:
        size, span_s = chance.randint(*_BURST_SIZES), _BURST_S
        if "outage" in faults[:size]:
            size, span_s = _OUTAGE_BURST_SIZE, _OUTAGE_S
        some, faults = faults[:size], faults[size:]
        blows = [
            Blow(0 if kind == "outage" else chance.uniform(0, span_s), kind, chance.getrandbits(32)) for kind in some
        ]
        bursts.append(sorted(blows))
    return bursts
