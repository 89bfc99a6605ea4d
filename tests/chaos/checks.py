"""What must hold. Each check returns a sentence for everything that does not."""

import json
import time
from contextlib import suppress

from posterity.cli.tallies import group_tallies
from posterity.errors import PosterityError
from posterity.replay.fold import replay_files
from tests.chaos.world import CONFIG

PATIENCE_S = 120


def catches_up(world):
    """All that has been sent by now reaches Postgres, with no help but the supervisor's."""
    goal, stored, deadline = world.traffic.sent.total(), 0, time.monotonic() + PATIENCE_S
    while time.monotonic() < deadline:
        with suppress(PosterityError):
            if (stored := world.stored()) >= goal:
                return []
        time.sleep(0.3)
    return [f"After {PATIENCE_S} s without a fault, Postgres has {stored:,} of {goal:,} records."]


def verifies(world, excused=()):
    """`excused` are exit statuses to pass over."""
    done = world.posterity("verify", check=False)
    if done.returncode in (0, *excused):
        return []
    return [f"verify exits {done.returncode}: {done.stderr.strip()[-600:]}\n{done.stdout}"]


def replayed(world):
    """The status of a replay of the files that the traffic was copied to, which touches neither Kafka nor Postgres."""
    ledger = replay_files(CONFIG, {topic: [str(world.posterity.folder / f"{topic}.jsonl")] for topic in CONFIG.topics})
    return {"digest": ledger.digest} | group_tallies(ledger.tallies)


def equals(world, expected):
    status, sent = _json(world, "status"), dict(world.traffic.sent)
    kept = sum(row["records"] for row in _json(world, "records", "--kind", "rejected", "--counts"))
    pairs = {
        f"the replay's {name}": (status[name], expected[name])
        for name in ("digest", "unmatched", "conflicting", "outside", "skipped")
    }
    pairs |= {
        "the tallies of what was sent": (status["records"], sent),
        "the rejected records": (kept, sent["rejected"]),
    }
    return [f"Postgres lacks {what}: it has {got}, not {due}." for what, (got, due) in pairs.items() if got != due]


def leave_no_traceback(world):
    logs = [log.name for log in sorted(world.posterity.folder.glob("worker-*.log")) if b"Traceback" in log.read_bytes()]
    return [f"Workers printed a traceback in {', '.join(logs)}."] if logs else []


def _json(world, *words):
    return json.loads(world.posterity(*words, "--format", "json").stdout)
