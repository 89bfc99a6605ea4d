"""Runs benchmarks, prints their figures, and saves them in .cache/benchmarks/results."""

import argparse
import compileall
import importlib
import inspect
import pkgutil
import sys
from pathlib import Path

import posterity
from benchmarks.harness import results
from devkit import DevkitError
from devkit.processes import exit_on_sigterm


def main() -> None:
    names = [found.name for found in pkgutil.iter_modules([str(Path(__file__).parent)]) if found.name[0] != "_"]
    names = [name for name in names if name not in ("harness", "peers")]
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"default: all of {', '.join(names)}")
    parser.add_argument("--scale", type=float, default=1.0, help="of the input; default: 1, the full size")
    parser.add_argument("--only", nargs="+", default=(), metavar="WORD", help="just these cases or subjects")
    parser.add_argument("--repeats", type=int, default=3, help="runs behind each median; default: 3")
    parser.add_argument("--saved", action="store_true", help="run nothing, and print the saved figures")
    parser.add_argument("--chart", type=Path, metavar="FILE", help="run nothing, and draw the saved figures")
    args = parser.parse_args()
    if unknown := set(args.names) - set(names):
        parser.error(f"there is no benchmark {', '.join(unknown)}; choose from {', '.join(names)}")
    if args.chart:
        from benchmarks.harness.chart import draw

        return draw(args.chart, args.scale)
    compileall.compile_dir(Path(posterity.__file__).parent, quiet=1)  # as installing does, and did for the peers
    print(f"{results.hardware()}; scale {args.scale:g}")
    for name in args.names or names:
        if not args.saved:
            run(name, args)
        if rows := results.load(name, args.scale):
            print(f"\n## {name}\n\n{results.table(rows)}", flush=True)
    return None


def run(name: str, args: argparse.Namespace) -> None:
    """Each row is saved as it comes, so that a long benchmark can be run in parts."""
    if benchmark := getattr(importlib.import_module(f"benchmarks.{name}"), "run", None):
        options = {"only": tuple(args.only), "repeats": args.repeats}
        options = {key: value for key, value in options.items() if key in inspect.signature(benchmark).parameters}
        for row in benchmark(args.scale, **options):
            print(f"{name}: {row['case']}, {row['subject']}: {results.figure(row)} {row['unit']}", file=sys.stderr)
            results.save(name, args.scale, row)


if __name__ == "__main__":
    exit_on_sigterm()
    try:
        main()
    except DevkitError as error:
        sys.exit(str(error))
