"""A closed loop: choose an ad over HTTP, send what happened through Kafka, and let the posteriors come back.

It starts a Kafka, a Postgres, a worker and a server of its own, and plots the regret against uniform choice.
"""

import argparse
import json
import tempfile
import time
from collections import Counter
from pathlib import Path
from urllib.request import Request, urlopen

import numpy as np

from devkit.commands import Posterity
from devkit.kafka import Kafka
from devkit.ports import free_port
from devkit.postgres import Postgres
from devkit.processes import exit_on_sigterm

CONFIG = (Path(__file__).parent / "posterity.toml").read_text()
TRUE_RATES = {"plain": 0.02, "bold": 0.04, "photo": 0.05, "video": 0.12, "quiz": 0.07}


def choose(address: str) -> str:
    question = json.dumps({"metric": "ctr", "candidates": list(TRUE_RATES)}).encode()
    with urlopen(
        Request(f"{address}/api/choose", question, {"Content-Type": "application/json"}), timeout=30
    ) as answer:
        return json.load(answer)["chosen"][0]


def events_of(visitor: int, ad: str, rng: np.random.Generator) -> list[dict]:
    impression = {"type": "impression", "id": visitor, "time": time.time(), "ad": ad}
    clicked = rng.random() < TRUE_RATES[ad]
    return [impression, *([{"type": "click", "id": visitor, "time": impression["time"]}] if clicked else [])]


def play(posterity: Posterity, topic: str, rounds: int, visitors: int) -> list[str]:
    """The ad shown to each visitor. The pipeline learns in the background: no round waits for it."""
    port, rng, shown = free_port(), np.random.default_rng(0), []
    server = posterity.start("serve", "--port", str(port))
    server.wait_until(lambda: "Serving" in server.output, "serve")
    for number in range(rounds):
        ads = [choose(f"http://127.0.0.1:{port}") for _ in range(visitors)]
        events = [event for visitor, ad in enumerate(ads, len(shown)) for event in events_of(visitor, ad, rng)]
        posterity("publish", f"{topic}=-", input="\n".join(map(json.dumps, events)))
        shown += ads
        if number == 0:
            worker = posterity.start("run")
            worker.wait_until(lambda worker=worker: "recovered" in worker.output, "the worker")
    return shown


def regrets(shown: list[str]) -> dict[str, np.ndarray]:
    """The expected clicks lost so far to not showing the best ad."""
    gaps = {ad: max(TRUE_RATES.values()) - rate for ad, rate in TRUE_RATES.items()}
    return {
        "Uniform choice": np.full(len(shown), np.mean(list(gaps.values()))).cumsum(),
        "Thompson sampling through Posterity": np.cumsum([gaps[ad] for ad in shown]),
    }


def plot(shown: list[str], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6.4, 3.4), layout="constrained")
    axes = figure.subplots()
    for (label, regret), color in zip(regrets(shown).items(), ["0.55", "tab:blue"], strict=True):
        axes.plot(regret, color=color, label=label)
    axes.set(xlabel="Visitors", ylabel="Regret (expected clicks lost)", xlim=(0, len(shown)), ylim=(0, None))
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    figure.savefig(path, dpi=100)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=24, help="of 250 visitors each; default: 24")
    parser.add_argument("--plot", type=Path, default=Path("regret.png"), help="default: regret.png")
    args = parser.parse_args()
    exit_on_sigterm()
    with Kafka() as kafka, Postgres() as postgres, tempfile.TemporaryDirectory() as folder:
        Path(folder, "posterity.toml").write_text(CONFIG)
        with Posterity(Path(folder), brokers=kafka.brokers, database_url=postgres.url) as posterity:
            shown = play(posterity, "loop-events", args.rounds, 250)
            print(posterity("compare", "ctr").stdout)
    print("The last 1,000 visitors saw:", dict(Counter(shown[-1000:]).most_common()))
    for label, regret in regrets(shown).items():
        print(f"{label}: {regret[-1]:.0f} clicks lost")
    plot(shown, args.plot)


if __name__ == "__main__":
    main()
