import os
import signal

import pytest
from hypothesis import HealthCheck, settings

from tests.support.chat import Server

# A shell starts background jobs with Ctrl-C ignored, which the commands under test would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)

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
    monkeypatch.delenv("DISCORD_TOKEN", raising=False)


@pytest.fixture
def server():
    """Makes servers, and checks afterwards that no operator raised in any of them."""
    made = []

    def make(*cast, **options):
        made.append(Server(*cast, **options))
        return made[-1]

    yield make
    for one in made:
        one.close()
        assert one.values("dead.letters") == []


# Folders and files that need a service, a browser or a model, start many processes, or run long.
SLOW = {
    *("cli", "deployed", "discord", "gateway", "test_commands", "test_determinism", "test_docs"),
    *("test_growth", "test_ladder_watch", "test_live", "test_practice", "test_properties"),
    *("test_providers", "test_real_games", "test_real_model", "test_remarks"),
    *("test_replay_command", "test_review", "test_tools", "test_tools_real_model", "test_voice"),
    *("test_cast", "test_migration", "test_parsers", "test_trust", "test_watch"),
    *("test_review_pages", "test_in_a_browser"),
}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Tests that share a Kafka, a model or a module's fixtures stay in one process."""
    for item in items:
        group = "deployed" if item.path.parent.name == "deployed" else item.path.name
        item.add_marker(pytest.mark.xdist_group(group))
        if SLOW & {item.path.parent.name, item.path.stem}:
            item.add_marker(pytest.mark.slow)
