import doctest
import re
import tomllib

import polars as pl

import posterity
from devkit import ROOT


def test_the_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    failed, tried = doctest.testfile(str(ROOT / "docs" / "python.md"), module_relative=False)
    assert tried > 20 and not failed


def test_the_user_as_the_unit():
    (config,) = re.findall(r"```toml\n(.*?)```", (ROOT / "docs" / "inference.md").read_text(), re.DOTALL)
    exposures = pl.DataFrame(
        {"user_id": [1, 1, 1, 2], "variant": "b", "time": [f"2025-01-0{day}" for day in (1, 2, 3, 1)]}
    )
    orders = pl.DataFrame({"user_id": [1, 1], "time": ["2025-01-04", "2025-01-05"]})
    ledger = posterity.fold(tomllib.loads(config), {"exposures": exposures, "orders": orders})
    assert posterity.report(ledger, "conversion", prior="alpha=0.5,beta=0.5").select("n", "alpha").row(0) == (2, 1.5)
