import tomllib

import numpy as np
import pytest

from posterity.config import parse_config
from posterity.events.decode import Decoder
from posterity.events.records import Records
from posterity.ledger.layout import Layout
from posterity.replay.fold import fold_files


class Pipeline:
    """A config with one topic, "t", and short ways to feed it."""

    def __init__(self, text, folder):
        self.config = parse_config({"name": "test"} | tomllib.loads(text))
        self.layout = Layout(self.config)
        self.decoder = Decoder(self.layout, "t")
        self.folder = folder

    def stream(self, values, **parts):
        return self.decoder.records(Records("t", 0, np.arange(len(values)), values, len(values), **parts))

    def replay(self, *paths):
        return fold_files(self.config, {"t": [str(path) for path in paths]}).ledger

    def read(self, content, name="events.csv"):
        path = self.folder / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return self.replay(path)

    def cells(self, ledger, metric, *sums):
        """{key: sums} over all buckets."""
        keys = list(self.config.metrics[metric].keys)
        table = ledger.tables[metric].group_by(keys).sum()
        return {
            row[0] if len(keys) == 1 else row[: len(keys)]: row[len(keys) :] for row in table[[*keys, *sums]].rows()
        }


@pytest.fixture
def pipeline(tmp_path):
    return lambda text: Pipeline(text, tmp_path)


@pytest.fixture
def clicks(pipeline):
    """Rows of id, time, ad and click, with any further settings of the source."""
    return lambda source="", metric="": pipeline(f"""
        [impressions]
        topic = "t"
        id = "id"
        time = "time"
        {source}
        [metrics.ctr]
        family = "bernoulli"
        by = ["ad"]
        value = "click"
        {metric}
    """)
