"""python -m tests.schedules [--seed S] [--schedules N]"""

import argparse
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

from tests.schedules.schedule import SCHEDULES_PER_LOG, simulate

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--schedules", type=int, default=5000)
    args, began = parser.parse_args(), time.monotonic()
    with tempfile.TemporaryDirectory() as scratch, ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        seeds = range(args.seed, args.seed + args.schedules, SCHEDULES_PER_LOG)
        list(pool.map(partial(simulate, schedules=SCHEDULES_PER_LOG, folder=Path(scratch)), seeds))
    print(f"{args.schedules} schedules passed, {args.schedules * 60 / (time.monotonic() - began):,.0f} a minute")
