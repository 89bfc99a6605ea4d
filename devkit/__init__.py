"""Real Kafka and Postgres servers without Docker, for the tests, the demo and the benchmarks."""

from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CACHE = ROOT / ".cache"


class DevkitError(Exception):
    """A tool is missing or a server did not start; the message says what to do."""
