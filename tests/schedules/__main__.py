"""python -m tests.schedules [--seed S] [--schedules N]"""

import argparse
import tempfile
import time
from pathlib import Path

from tests.schedules.schedule import Schedule
from tests.schedules.world import World, sped_up

SCHEDULES_PER_LOG = 50


def simulate(first_seed, schedules, folder):
    for seed in range(first_seed, first_seed + schedules, SCHEDULES_PER_LOG):
        with sped_up():
            world = World(seed, folder)
            counts = world.ledger.tables["ctr"].select("n", "successes").rows()
            assert all(0 <= successes <= n for n, successes in counts), f"--seed {seed} has impossible cells"
            for own in range(seed, seed + SCHEDULES_PER_LOG):
                try:
                    Schedule(world, own).run()
                except AssertionError as error:
                    error.add_note(f"schedule {own} of --seed {seed}")
                    raise


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--schedules", type=int, default=5000)
    args, began = parser.parse_args(), time.monotonic()
    with tempfile.TemporaryDirectory() as scratch:
        simulate(args.seed, args.schedules, Path(scratch))
    print(f"{args.schedules} schedules passed, {args.schedules * 60 / (time.monotonic() - began):,.0f} a minute")
