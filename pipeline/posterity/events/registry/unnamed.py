"""Without a registry every value is JSON. A topic of Avro must then stop its reader, not be rejected whole."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from posterity.errors import ConfigError
from posterity.events.batch import Parsed

_HEADER = re.compile(rb"\0\0(?!\0\0\0)...", re.DOTALL)
_SAMPLE = 32
_TOO_MANY_FOR_CHANCE = 5


def parse_as_json(values: Sequence[bytes | None]) -> Parsed:
    """A `Parser`. A stray binary record is left to be rejected."""
    sample = values[:: max(1, len(values) // _SAMPLE)]
    headers = Counter(found[0] for value in sample if (found := _HEADER.match(value or b"")))
    if max(headers.values(), default=0) >= _TOO_MANY_FOR_CHANCE:
        raise ConfigError(
            "The records are in a Schema Registry's format: set POSTERITY_REGISTRY_URL or --registry-url."
        )
    rows: Sequence[int] = np.arange(len(values), dtype=np.uint32)  # type: ignore[assignment]
    return Parsed([(rows, values)], {})
