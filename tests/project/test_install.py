"""Installed away from the checkout, with only its declared dependencies, the package does the main job."""

import json
import shutil
import sys

import pytest

from devkit import ROOT
from devkit.processes import call

UV = (sys.executable, "-m", "uv", "--quiet")


@pytest.fixture
def source(tmp_path):
    """A copy of the files that git would keep."""
    copy = tmp_path / "source"
    for file in call(["git", "ls-files", "-z", "-co", "--exclude-standard"], cwd=ROOT).split("\0"):
        if (ROOT / file).is_file():
            (copy / file).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / file, copy / file)
    return copy


def wheel(source):
    call([*UV, "build"], cwd=source)  # the wheel is built from the source distribution, which checks that too
    return next((source / "dist").glob("*.whl"))


def git_url(source):
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    for words in (["init"], ["add", "."], ["commit", "--no-verify", "-m", "Everything"]):
        call([*git, *words], cwd=source)
    return f"posterity @ git+{source.as_uri()}"


@pytest.mark.parametrize("requirement", [wheel, git_url])
def test_an_installed_package_does_the_main_job(requirement, source, posterity, brokers, database_url, name, tmp_path):
    venv = tmp_path / "venv"
    call([*UV, "venv", "--python", sys.executable, venv])
    call([*UV, "pip", "install", "--python", venv, "--constraint", ROOT / "constraints.txt", requirement(source)])
    (package,) = venv.glob("lib/*/site-packages/posterity")
    assert files_in(package) == files_in(source / "pipeline" / "posterity")
    assert files_in(package.with_name("posterity_migrations")) == files_in(source / "migrations")
    shutil.rmtree(source)

    def installed(*words):
        return call([venv / "bin" / "posterity", *words], cwd=tmp_path, env=posterity.env | {"PYTHONPATH": ""})

    config = (ROOT / "examples" / "ads" / "posterity.toml").read_text()
    (tmp_path / "posterity.toml").write_text(config.replace('"ads"', f'"{name}"').replace('c = "', f'c = "{name}-'))
    installed("simulate", "-n", 5000, "--kafka", "--topics", f"{name}-impressions", f"{name}-outcomes")
    installed("run", "--drain")
    installed("verify")
    assert sum(row["n"] for row in json.loads(installed("report", "ctr", "--format", "json"))) == 5000
    shutil.rmtree(venv)


def files_in(folder):
    return {path.relative_to(folder) for path in folder.rglob("*") if path.is_file() and path.suffix != ".pyc"}
