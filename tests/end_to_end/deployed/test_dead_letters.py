"""`dead list`, `retry` and `dismiss`, and `feed` with a letter that is not mended."""

import pytest

from quarkmind.model.record import DeadLetter
from quarkmind.model.topic import DEAD_LETTERS, Envelope
from quarkmind.services.chat.forgetting import forget_person
from tests.support.traffic import message, replayed


@pytest.fixture
def letters(system):
    """Of a sound record, of a broken one, of one that is no JSON, and of a forgotten person's."""
    values = [
        message("a", 1).payload,
        b'{"type":"message"}',
        b"\x1b[2J",
        message("a", 4, author="9").payload,
    ]
    heading = {"at": 1, "topic": "chat.events", "key": "a", "processor": "chat", "cause": "Oops"}
    system.ask(lambda backend: forget_person(backend, "9", for_good=True))
    dead = [Envelope(DEAD_LETTERS, "a", DeadLetter(**heading, value=v.decode())) for v in values]
    if system.settings.deployed:
        system.publish(dead)
    else:
        replayed(system.settings.home, dead)
    return system.run("dead", "list", "--json")


def sent(system):
    return [value.get("id") for value in system.values("chat.events").get("a", [])]


@pytest.mark.parametrize("system", ["deployed"], indirect=True)
def test_letters_are_retried_once_mended_or_dismissed(system, letters, tmp_path):
    sound, broken, garbage, _ = (letter["id"] for letter in letters.records)
    run = system.run("dead", "retry")
    assert (run.status, sent(system)) == (1, ["1"])
    assert f"Skipped letter {broken}" in run.stderr
    assert [line.split()[0] for line in system.run("dead", "list").stdout.splitlines()] == [
        broken,
        garbage,
    ]
    system.run("dead", "retry", sound).refused("retried already")
    system.run("dead", "dismiss", "7:7777").refused("no such letter")

    (mended := tmp_path / "mended.json").write_text("{")
    system.run("dead", "retry", broken, "--value", mended).refused("mended.json", "not a record")
    mended.write_bytes(b"\xef\xbb\xbf" + message("a", 2).payload + b"\r\n")
    assert system.run("dead", "retry", broken, "--value", mended).status == 0
    assert system.run("dead", "dismiss", garbage).status == 0
    statuses = [one["status"] for one in system.run("dead", "list", "--all", "--json").records]
    assert (statuses, sent(system)) == (["retried", "retried", "dismissed", "retried"], ["1", "2"])


@pytest.mark.parametrize("system", ["embedded"], indirect=True)
def test_feed_skips_the_letters_that_are_not_mended(system, letters, tmp_path):
    (tmp_path / "dead.jsonl").write_text(letters.stdout)
    run = system.run("feed", tmp_path / "dead.jsonl")
    assert (run.status, sent(system)) == (0, ["1"])
    assert run.stderr.count("must be mended first") == 2
    assert system.run("dead", "dismiss", letters.records[1]["id"]).status == 0
