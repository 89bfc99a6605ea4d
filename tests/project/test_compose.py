"""As much of docker-compose.yml as can be checked without a Docker engine."""

import argparse
import importlib
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from devkit import ROOT


@pytest.fixture(scope="module")
def services():
    for program in (["docker", "compose"], ["docker-compose"]):
        version = shutil.which(program[0]) and subprocess.run([*program, "version", "--short"], capture_output=True)
        if version and version.returncode == 0 and not version.stdout.startswith(b"1."):
            command = [*program, "--profile", "traffic", "config", "--format", "json"]
            return json.loads(subprocess.check_output(command, cwd=ROOT))["services"]
    return pytest.skip("needs Docker Compose 2 or later, though no engine")


def test_ports_are_on_loopback_and_workers_can_scale(services):
    assert {port["host_ip"] for service in services.values() for port in service.get("ports", [])} == {"127.0.0.1"}
    assert not {"ports", "container_name"} & set(services["worker"])
    assert [volume.get("source") for volume in services["worker"]["volumes"] if volume["type"] == "volume"] == [None]


@pytest.mark.parametrize("service", ["kafka", "postgres", "worker", "serve"])
def test_servers_have_a_health_check_and_a_volume(services, service):
    assert services[service]["healthcheck"]["test"]
    assert "volume" in {volume["type"] for volume in services[service]["volumes"]}
    assert all(Path(each["source"]).is_file() for each in services[service]["volumes"] if each["type"] == "bind")


@pytest.mark.parametrize("service", ["worker", "serve", "traffic"])
def test_the_commands_have_these_options(services, service):
    program, command, *words = services[service]["command"]
    parser = argparse.ArgumentParser()
    importlib.import_module(f"{program}.cli.arguments.{command}").configure(parser)
    assert parser.parse_known_args(words)[1] == []


def test_the_dashboard_gets_a_lasting_token_unless_it_is_given_one(services, tmp_path):
    *shell, script, label = services["serve"]["entrypoint"]
    command = [*shell, script.replace("$$", "$").replace("/state", str(tmp_path)), label, "printenv", "POSTERITY_TOKEN"]
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.defpath}"
    first, second, given = (
        subprocess.check_output(command, env={"PATH": path, "POSTERITY_TOKEN": token}) for token in ("", "", "mine")
    )
    assert first == second == (tmp_path / "token").read_bytes()
    assert len(first) > 32
    assert given == b"mine\n"
