import re
import shutil
import subprocess
import sys

from devkit import ROOT
from tests.chaos.faults import FAULTS
from tests.chaos.schedule import plan


def chaos(*words):
    command = [sys.executable, "-m", "tests.chaos", *map(str, words)]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=900)


def test_a_plan_follows_its_seed_and_holds_every_kind():
    bursts = plan(5, 200, list(FAULTS))
    faults = [blow.fault for burst in bursts for blow in burst]
    assert (len(faults), set(faults), faults.count("outage")) == (200, set(FAULTS), 1)
    assert bursts == plan(5, 200, list(FAULTS)) != plan(6, 200, list(FAULTS))


def test_the_ledger_is_exact_after_one_of_each_quick_fault():
    kinds = [kind for kind in FAULTS if kind != "outage"]
    done = chaos("--faults", len(kinds), "--only", *kinds)
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_check_fails_if_recovery_skips_the_window():
    done = chaos("--faults", 1, "--only", "compaction", "--break", "window")
    assert done.returncode == 1, done.stdout + done.stderr
    assert "FAILED: Postgres lacks the replay's digest" in done.stdout
    assert "FAILED: verify exits 1" in done.stdout
    shutil.rmtree(re.search(r"Logs are in (.*?), and stay", done.stderr)[1])
