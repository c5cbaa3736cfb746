from importlib import import_module

import pytest

from tests.support.needs import ROOT


@pytest.mark.parametrize("name", sorted(path.stem for path in ROOT.glob("benchmarks/[!_]*.py")))
def test_what_a_benchmark_imports_still_exists(name):
    assert import_module(f"benchmarks.{name}").__doc__
