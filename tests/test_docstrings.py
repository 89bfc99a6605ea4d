"""The examples in the source's docstrings run."""

import doctest
import importlib

import pytest

from devkit import ROOT

SOURCE = ROOT / "pipeline"
MODULES = sorted(
    ".".join(path.relative_to(SOURCE).with_suffix("").parts).removesuffix(".__init__")
    for path in SOURCE.rglob("*.py")
    if ">>> " in path.read_text()
)


@pytest.mark.parametrize("module", MODULES)
def test_examples(module):
    failed, tried = doctest.testmod(importlib.import_module(module))
    assert (failed, bool(tried)) == (0, True)
