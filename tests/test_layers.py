"""A package imports only from those listed before it."""

import ast
import subprocess
import sys

import pytest

from devkit import ROOT

SOURCE = ROOT / "pipeline" / "posterity"
LAYERS = ["errors", "config", "families", "ledger", "inference", "events", "store", "stream", "replay", "web", "cli"]
WITHOUT_IO = {"families", "ledger", "inference"}
IO_LIBRARIES = {"aiohttp", "alembic", "psycopg", "socket", "sqlalchemy", "subprocess", "tempfile", "urllib"}


def imports():
    """(layer, file, module) for every import, those inside functions too. The Python API stands above all but `cli`."""
    for path in sorted(SOURCE.rglob("*.py")):
        file = path.relative_to(SOURCE)
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                modules = [alias.name for alias in node.names]
            elif isinstance(node, ast.ImportFrom):
                assert not node.level, f"{file} has a relative import"
                modules = [f"{node.module}.{alias.name}" for alias in node.names]
            else:
                continue
            yield from ((file.parts[0].removesuffix(".py"), file, module.split(".")) for module in modules)


def rank(layer):
    if layer == "__main__":
        return len(LAYERS)
    return LAYERS.index(layer) if layer in LAYERS else LAYERS.index("cli") - 0.5


def test_every_package_has_its_place():
    assert {path.parent.name for path in SOURCE.glob("*/__init__.py")} - {"api"} == set(LAYERS) - {"errors"}


def test_imports_point_only_upward():
    inner = [(layer, file, module[1]) for layer, file, module in imports() if module[0] == "posterity" and module[1:]]
    assert inner
    assert [f"{file} imports {target}" for layer, file, target in inner if rank(target) > rank(layer)] == []


def test_only_the_stream_imports_kafka_and_faust():
    assert {layer for layer, _, module in imports() if module[0] in ("aiokafka", "faust", "mode")} == {"stream"}


def test_the_mathematics_imports_no_io_library():
    assert [file for layer, file, module in imports() if layer in WITHOUT_IO and module[0] in IO_LIBRARIES] == []


@pytest.mark.parametrize(
    ("module", "unwanted"),
    [
        ("posterity", {"faust", "aiokafka", "sqlalchemy", "aiohttp"}),
        ("posterity.cli.main", {"faust", "numpy", "polars"}),
        ("posterity.cli.replay", {"faust", "alembic", "scipy.stats"}),
        ("posterity.cli.report", {"faust", "alembic", "scipy.stats"}),
    ],
)
def test_importing_loads_nothing_heavy_that_it_may_not_need(module, unwanted):
    code = f"import sys, {module}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert module in loaded
    assert not unwanted & set(loaded)
