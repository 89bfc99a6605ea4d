"""Help and options stand apart from the commands, so that help is quick."""

import subprocess
import sys
from importlib import import_module

import pytest

from posterity.cli.main import COMMANDS

HEAVY = {"aiohttp", "aiokafka", "alembic", "faust", "numpy", "polars", "psycopg", "pyarrow", "scipy", "sqlalchemy"}
EVERY_HELP = """
import contextlib, sys
from posterity.cli.main import COMMANDS, main

for command in COMMANDS:
    with contextlib.suppress(SystemExit):
        main([command, "--help"])
print(*sys.modules, file=sys.stderr)
"""


def test_no_help_imports_a_heavy_library():
    done = subprocess.run([sys.executable, "-c", EVERY_HELP], capture_output=True, text=True, check=True)
    assert [command for command in COMMANDS if f"usage: posterity {command} " not in done.stdout] == []
    assert HEAVY & set(done.stderr.split()) == set()


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_has_a_description_and_can_be_run(command):
    assert import_module(f"posterity.cli.arguments.{command}").__doc__
    assert callable(import_module(f"posterity.cli.{command}").run)
