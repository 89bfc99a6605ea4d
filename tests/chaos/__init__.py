"""Seeded faults on real servers, with traffic flowing: `python -m tests.chaos --seed 1 --faults 200`."""
