import subprocess
import sys
from datetime import date

import pandas as pd
import polars as pl
import pytest

import posterity

METRIC = {"family": "bernoulli", "by": ["ad"], "value": "click", "prior": {"alpha": 0.5, "beta": 0.5}}
CONFIG = {"name": "ads", "impressions": {"topic": "log", "time": "time"}, "metrics": {"ctr": METRIC}}
LOG = pl.DataFrame({"ad": [17, 17, None], "time": [date(2025, 1, day) for day in (1, 2, 2)], "click": [1, 0, 1]})


def test_frames_and_files_give_one_ledger(tmp_path):
    LOG.write_csv(tmp_path / "log.csv")
    table = pd.read_csv(tmp_path / "log.csv", parse_dates=["time"])
    forms = [
        LOG.lazy(),
        LOG.to_dicts(),
        table,
        table.set_index("time"),
        tmp_path,
        [str(tmp_path / "*.csv")],
        {"log": LOG},
    ]
    assert {posterity.fold(CONFIG, events).digest for events in forms} == {posterity.fold(CONFIG, LOG).digest}


@pytest.mark.filterwarnings("ignore:The prior outvotes")
def test_options_take_pythons_own_values():
    ledger = posterity.fold(CONFIG, LOG)
    assert posterity.report(ledger, "ctr", where={"ad": 17.0}, since=date(2025, 1, 2))["n"].to_list() == [1]
    assert posterity.posteriors(ledger, "ctr").keys() == {"17", None}


def test_a_file_is_read_under_a_new_prior_but_no_other_definition(tmp_path):
    posterity.save(posterity.fold(CONFIG, LOG), tmp_path / "ads.parquet")
    newer = CONFIG | {"metrics": {"ctr": METRIC | {"prior": {"alpha": 5, "beta": 5}}}}
    assert posterity.posteriors(posterity.load(tmp_path / "ads.parquet", newer), "ctr")["17"].parameters["alpha"] == 6
    with pytest.raises(posterity.PosterityError, match="other definitions"):
        posterity.load(tmp_path / "ads.parquet", CONFIG | {"bucket": "1h"})


def test_what_is_not_events_is_refused():
    with pytest.raises(posterity.PosterityError, match="frame"):
        posterity.fold(CONFIG, 5)


def test_the_whole_api_loads_without_faust():
    code = (
        "import sys, posterity; assert 'polars' not in sys.modules; "
        "[getattr(posterity, name) for name in dir(posterity)]; import posterity.replay.fold; print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "posterity.api.deciding" in loaded and not {"faust", "aiokafka", "sqlalchemy"} & set(loaded)
