import runpy

from devkit import ROOT


def test_the_loop_learns_the_best_ad(posterity, brokers, database_url, name, tmp_path):
    example = runpy.run_path(str(ROOT / "examples" / "closed-loop" / "loop.py"))
    (tmp_path / "posterity.toml").write_text(example["CONFIG"].replace("loop", name))
    shown = example["play"](posterity, f"{name}-events", rounds=7, visitors=800)
    assert shown[:800].count("video") < 250
    assert shown[-800:].count("video") > 560
