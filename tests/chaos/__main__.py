"""Runs workers through seeded faults, on a three-broker Kafka and a Postgres of its own, and checks the result.

The seed fixes the traffic and the plan of faults. Where in a worker's work each one lands is up to the machine.
"""

import argparse
import random
import shutil
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from devkit.commands import PROGRAM
from devkit.processes import exit_on_sigterm
from tests.chaos import broken, checks
from tests.chaos.faults import FAULTS
from tests.chaos.schedule import plan
from tests.chaos.world import running_world

_BURSTS_PER_VERIFY = 6


def main():
    args = _arguments()
    folder, started, inflicted = Path(tempfile.mkdtemp(prefix="posterity-chaos-")), time.monotonic(), Counter()
    program = (sys.executable, "-P", broken.__file__, args.breaks) if args.breaks else PROGRAM
    print(f"Seed {args.seed}. Logs are in {folder}, and stay there if a check fails.", file=sys.stderr)
    with running_world(folder, program, args.seed, args.rate) as world:
        problems = _suffer(world, plan(args.seed, args.faults, args.only), inflicted) or _conclude(world)
        problems += checks.leave_no_traceback(world)
        _summarise(world, inflicted, time.monotonic() - started)
    for problem in problems:
        print(f"FAILED: {problem}")
    if not problems:
        print("PASSED: the digest is the replay's, verify agrees, and the tallies are those of what was sent.")
    if not problems and not args.keep:
        shutil.rmtree(folder)
    return int(bool(problems))


def _arguments():
    parser = argparse.ArgumentParser("python -m tests.chaos", description=__doc__)
    add = parser.add_argument
    add("--seed", type=int, default=1)
    add("--faults", type=int, default=len(FAULTS), metavar="N", help="default: one of each kind")
    add("--only", nargs="+", choices=FAULTS, default=list(FAULTS), metavar="KIND", help=f"of {', '.join(FAULTS)}")
    add("--rate", type=int, default=500, metavar="N", help="impressions a second; default: 500")
    add("--break", dest="breaks", choices=broken.BREAKS, help="break an invariant in the workers, so that it fails")
    add("--keep", action="store_true", help="keep the logs even if it passes")
    return parser.parse_args()


def _suffer(world, bursts, inflicted):
    """Stops at the first problem. A `verify` that runs among the faults may be cut off by one, but never differ."""
    problems = checks.catches_up(world)
    for number, burst in enumerate(bursts, 1):
        if problems:
            break
        world.back_up()
        began = time.monotonic()
        with ThreadPoolExecutor(len(burst) + 1) as pool:
            verified = pool.submit(checks.verifies, world, [2]) if number % _BURSTS_PER_VERIFY == 0 else None
            inflicted.update(pool.map(lambda blow: _inflict(world, blow), burst))
        mended = time.monotonic()
        problems = checks.catches_up(world) + (verified.result() if verified else [])
        seconds = f"{mended - began:.0f} s of faults, {time.monotonic() - mended:.0f} s to catch up"
        print(f"{_clock()} {inflicted.total():4} {' '.join(blow.fault for blow in burst)}: {seconds}", file=sys.stderr)
    return problems


def _inflict(world, blow):
    time.sleep(blow.at_s)
    with (world.posterity.folder / "faults.log").open("a") as log:
        print(_clock(), blow.fault, file=log)
    FAULTS[blow.fault].inflict(world, random.Random(blow.seed))
    return blow.fault


def _clock():
    """As in the workers' logs."""
    return time.strftime("%H:%M:%S", time.gmtime())


def _conclude(world):
    """Checks the survivors' work first, since a fresh worker would mend what they had wrong only in memory."""
    world.traffic.finish()
    expected = checks.replayed(world)
    if problems := checks.catches_up(world) or checks.equals(world, expected) + checks.verifies(world):
        return problems
    world.fleet.scale(0)
    if world.backups:
        world.postgres.restore(world.backups[-1])  # so that the drain must rebuild the result, not merely find it
    world.posterity("run", "--drain", "--state", world.fleet.state_folder(0))
    return [f"After a last drain: {problem}" for problem in checks.equals(world, expected)]


def _summarise(world, inflicted, seconds):
    tallies = ", ".join(f"{count:,} {tally}" for tally, count in world.traffic.sent.items())
    print(f"{inflicted.total()} faults in {seconds:.0f} s, over {world.traffic.sent.total():,} records ({tallies})")
    for kind, fault in FAULTS.items():
        print(f"{inflicted[kind]:5}  {fault.meaning}{f' ({world.disk.kind})' if kind == 'disk' else ''}")
    print(f"{world.fleet.exits.total()} workers ended by themselves or uncleanly")
    for words, count in world.fleet.exits.most_common():
        print(f"{count:5}  {words}")


if __name__ == "__main__":
    exit_on_sigterm()
    sys.exit(main())
