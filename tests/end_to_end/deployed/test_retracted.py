"""No command shows what was taken back, in either mode, and Redis's file does not keep it."""

from quarkmind.model.chat.events import Author, Join, Message
from quarkmind.model.chat.topics import EVENTS
from quarkmind.model.provenance import Edit, Erase
from quarkmind.model.record import Tick
from quarkmind.model.topic import Envelope
from quarkmind.services.chat.forgetting import forget_person
from quarkmind.wall_clock import wall_clock
from tests.support.chat import GENERAL, LOUNGE, START, character
from tests.support.console import console, get
from tests.support.exports import export, message
from tests.support.waiting import until

KEY = "history:1"
SECRETS = {"101": "tangerine", "102": "marzipan", "103": "quince", "104": "damson", "105": "kept"}


def converse(system):
    events = [Join(at=START, server=KEY, character=character(), user="9", mode="as")]
    for number, (name, word) in enumerate(SECRETS.items()):
        where, who = LOUNGE if word == "damson" else GENERAL, Author(id=f"7{name}", name="Bo")
        at = START + 60_000 * number
        events += [
            Message(
                at=at, id=name, channel=where, author=who, text=f"I say {word}", mentions=["9"]
            ),
            Tick(at=at + 10_000),
        ]
    system.publish(Envelope(EVENTS, KEY, event) for event in events)


def test_tap_why_and_the_console_withhold_them_even_before_a_worker_has(system):
    converse(system)
    if system.settings.deployed:
        system.work_off()
    assert all(word in system.run("tap", "*", "-e").stdout for word in SECRETS.values())
    now = wall_clock()
    taken_back = [
        Edit(at=now, id="101", channel=GENERAL.id, author="7101", text="I say nothing"),
        Erase(at=now, messages=("102",)),
        Erase(at=now, authors=("7103",)),
        Erase(at=now, channels=(LOUNGE.id,)),
    ]
    system.publish(Envelope(EVENTS, KEY, event) for event in taken_back)
    seen = [system.run("tap", "*", "-e").stdout, system.run("chat", "find", "say").stdout]
    seen += [system.run("tap", "llm.requests", "-o", "-2:end").stdout]
    seen += [system.run("chat", "why", name).stdout for name in SECRETS]
    with console(**system.variables()) as address:
        topics = ("chat.events", "chat.observations", "chat.experiences", "llm.requests")
        seen += [get(f"{address}tap?topic={topic}")[1] for topic in topics]
        seen += [get(f"{address}path?message={name}")[1] for name in SECRETS]
    assert [word for word in SECRETS.values() if word in "".join(seen)] == ["kept"]
    assert "I say nothing" in system.run("tap", "chat.events", "-n", 2).stdout


def test_redis_rewrites_its_file_after_an_erasure_and_twice_a_day(deploy, own_redis, tmp_path):
    def on_disk(word):
        return any(word.encode() in f.read_bytes() for f in (tmp_path / "redis").rglob("*.aof"))

    def settled():
        until(lambda: not deployment.redis.info("persistence")["aof_rewrite_in_progress"])

    deployment = deploy(redis=own_redis.url, partitions=1)
    marker = f"{deployment.prefix}quarkmind:rewritten"
    deployment.redis.config_set("aof-use-rdb-preamble", "no")  # which would compress the words
    worker = deployment.worker().ready()
    until(lambda: deployment.redis.get(marker))
    converse(deployment)
    deployment.drain()
    settled()
    assert on_disk("quince")
    assert deployment.run("memory", "forget", "7103", "--yes").status == 0
    settled()
    assert (on_disk("quince"), on_disk("marzipan")) == (False, True)

    deployment.publish([Envelope(EVENTS, KEY, Erase(at=wall_clock(), messages=("102",)))])
    deployment.drain()
    worker.stop()
    deployment.redis.set(marker, long_ago := wall_clock() - 13 * 3_600_000)
    deployment.worker().ready()
    until(lambda: int(deployment.redis.get(marker)) != long_ago)
    settled()
    assert (on_disk("marzipan"), on_disk("kept")) == (False, True)


def test_neither_an_import_nor_a_feed_brings_a_forgotten_person_back(system, tmp_path):
    def settle():
        if system.settings.deployed:
            system.work_off()

    converse(system)
    settle()
    assert system.run("state", "export", tmp_path / "state.jsonl").status == 0
    system.ask(lambda backend: forget_person(backend, "7103"))
    settle()
    assert system.run("state", "import", tmp_path / "state.jsonl", "--replace").status == 0
    file = export(tmp_path / "chat.json", [message(1, 0, 7103, "quince again")], guild="2")
    assert system.run("feed", file, redis="").status == 0  # with Kafka alone
    settle()
    stored = str([row.payload for row in system.ask(lambda backend: backend.dump())])
    assert ("quince" in stored, "marzipan" in stored) == (False, True)
