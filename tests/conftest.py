import os
import signal

import pytest
from hypothesis import HealthCheck, settings

from tests.support.chat import Server
from tests.support.knowledge import publish, reader, write_pages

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


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Tests that share a Kafka, a model or a module's fixtures stay in one process."""
    for item in items:
        folders = item.nodeid.split("/")
        group = "deployed" if "deployed" in folders else item.nodeid.partition("::")[0]
        item.add_marker(pytest.mark.xdist_group(group))
        if folders[1] in ("cli", "end_to_end"):  # they start processes, or need a service
            item.add_marker(pytest.mark.slow)


@pytest.fixture
def docs(tmp_path):
    return write_pages(tmp_path)


@pytest.fixture
def informed(server, docs):
    """Makes servers whose character has read the manual."""

    def make(script=None, home=None, key="history:1", **fields):
        chat = server(member := reader(docs, **fields), script=script, home=home, key=key)
        publish(chat, member)
        return chat

    return make
