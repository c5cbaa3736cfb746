import os

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def no_outside_settings(monkeypatch):
    """The developer's own model, home and brokers never reach a test by accident."""
    for name in [name for name in os.environ if name.startswith("QUARKMIND_")]:
        monkeypatch.delenv(name)
