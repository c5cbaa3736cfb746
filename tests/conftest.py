import gc
import os
import signal

import pytest
from hypothesis import HealthCheck, settings

from tests.support.chat import Server
from tests.support.knowledge import publish, reader, write_pages

# A shell starts background jobs with Ctrl-C ignored, which the commands under test would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)

# Hundreds of commands are run, and each would otherwise compile the source anew.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

gc.set_threshold(100_000, 10, 10)  # as the command does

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
    """The long tests go first, so that the short ones fill the end.

    A file with fixtures of its own scope stays in one process, which makes them once.
    """
    for item in items:
        path = item.nodeid.partition("::")[0]
        made = item._fixtureinfo.name2fixturedefs.values()
        if "/install/" in path:
            item.add_marker(pytest.mark.xdist_group("install"))
        elif any(each.scope == "module" for chain in made for each in chain):
            item.add_marker(pytest.mark.xdist_group(path))
        if path.split("/")[1] in ("cli", "end_to_end"):  # they start processes, or need a service
            item.add_marker(pytest.mark.slow)
    items.sort(key=lambda item: not item.get_closest_marker("slow"))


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
