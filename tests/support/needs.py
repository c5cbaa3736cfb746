"""What some tests need beyond Python."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
REAL_DATA = Path(os.environ.get("TEST_REAL_DATA", ROOT.parent / "shared" / "data"))


def missing_service(reason):
    """Skip for want of a service, except in CI, which must have them all."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def real_data(relative):
    """Other people's replays and logs, which cannot be shipped with the project."""
    path = REAL_DATA / relative
    if not path.exists():
        pytest.skip(f"no real data at {path}; set TEST_REAL_DATA")
    return path
