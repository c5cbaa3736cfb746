"""The system under test, the people who talk to it, and what is done to it."""

import json
import random
import signal
import sys
import threading
import time
from collections import Counter
from contextlib import contextmanager, redirect_stdout, suppress
from io import StringIO
from itertools import count

from benchmarks.fault_run.tally import tally
from quarkmind.model.chat.topics import EVENTS
from quarkmind.model.record import DAY, Tick
from quarkmind.model.topic import Envelope
from quarkmind.streams.sources.pages.folders import find_pages
from quarkmind.streams.sources.pages.formats import read_passages
from quarkmind.wall_clock import wall_clock
from tests.support import discord_server as places
from tests.support.bot import bot_variables, write_character
from tests.support.chat import answer
from tests.support.cli import COMMAND
from tests.support.deployment import Deployment
from tests.support.knowledge import write_pages
from tests.support.provider import provider
from tests.support.waiting import until

_CHANNELS = (places.GENERAL, places.THREAD, places.STAFF, places.ELSEWHERE)
_BETWEEN_MENTIONS = 0.5  # seconds, on average
_FROZEN = 6  # seconds, which is past the workers' session timeout
_SETTLING = 200  # seconds; a decision whose answer is lost times out after 120


class System:
    """Processes that a supervisor restarts, as Kubernetes would."""

    def __init__(self, folder, kafka, redis, brokers, discord, model):
        self.redis, self.brokers, self.folder = redis, brokers, folder
        self.deployment = Deployment(
            folder, kafka, redis.url, partitions=2, model="openai/test", api_base=model.url
        )
        self.discord, self.unasked_exits, self.partitions = discord, 0, 2
        self.docs, self.reminders = write_pages(folder), []
        knowledge = f"knowledge = [{json.dumps(str(self.docs))}]"
        gateway = ("discord", "--character", write_character(folder / "cast", more=knowledge))
        self._commands = {"first": (), "second": (), "gateway": gateway}
        self._variables = bot_variables(discord) | {"OPENAI_API_KEY": "none"}
        self.processes = {}
        for name in self._commands:
            self._start(name)

    def replace(self, name):
        with self.stopped(name):
            pass

    @contextmanager
    def stopped(self, *names):
        for name in names:
            self.processes[name].kill()
            self.processes[name].wait()
        yield
        for name in names:
            self._start(name)

    def freeze(self, name):
        self.processes[name].send_signal(signal.SIGSTOP)
        time.sleep(_FROZEN)
        self.processes[name].send_signal(signal.SIGCONT)

    def catalogues(self):
        return sum(b'"catalogue"' in e.payload for e in self.deployment.read("knowledge.input"))

    def pages_wrong(self):
        """The passages that only the library or only the folder has."""
        held = Counter(row["text"] for row in self.deployment.table("knowledge.passages").values())
        pages = find_pages([str(self.docs)], None, print)
        written = Counter(one.text for page in pages for one in read_passages(page))
        return ((held - written) + (written - held)).total()

    def reminders_wrong(self):
        """Those that were not posted exactly once."""
        posts = [post["content"] for post in list(self.discord.posts)]
        return sum(sum(text in post for post in posts) != 1 for text in self.reminders)

    def supervise(self):
        for name, process in self.processes.items():
            if process.poll() is not None:
                self.unasked_exits += 1
                self._start(name)

    def _start(self, name):
        self.processes[name] = self.deployment.worker(*self._commands[name], env=self._variables)


class Model:
    """Numbers its answers, so that each post can be told from every other."""

    def __init__(self):
        self.down = False
        self.paid = Counter()  # by prompt
        self._numbers = count()

    def __call__(self, body):
        if self.down:
            return 503, "overloaded"
        self.paid[json.dumps(body["messages"])] += 1
        return answer("send", f"Answer {next(self._numbers)}.")


def kill_worker(system, chance, _):
    system.replace(chance.choice(["first", "second"]))


def freeze_worker(system, chance, _):
    system.freeze(chance.choice(["first", "second"]))


def kill_gateway(system, *_):
    system.replace("gateway")


def freeze_gateway(system, *_):
    system.freeze("gateway")


def kill_broker(system, chance, _):
    broker = chance.choice(system.brokers)
    broker.kill()
    time.sleep(chance.uniform(2, 12))
    broker.start()


def restore_redis(system, chance, _):
    copy = system.folder / f"redis-{time.monotonic_ns()}"
    system.redis.copy_to(copy)
    posts = len(system.discord.posts) + chance.randint(2, 8)
    until(lambda: system.supervise() or len(system.discord.posts) >= posts)
    system.redis.restore(copy)


def wrong_clock(system, chance, _):
    ahead = Tick(at=wall_clock() + chance.choice([DAY // 144, DAY, 365 * DAY]))
    key = chance.choice([places.GUILD, places.OTHER_GUILD])
    system.deployment.publish([Envelope(EVENTS, key, ahead)])


def provider_outage(_, chance, model):
    model.down = True
    time.sleep(chance.uniform(2, 6))
    model.down = False


def long_gateway_outage(system, *_):
    """A reminder falls due, and is older than any answer may be when the gateway is back."""
    text = f"errand {len(system.reminders)}"
    asked = system.discord.mention(f"remind me in 20 seconds to {text}", author=99)
    until(lambda: system.supervise() or asked in str(system.discord.posts))
    system.reminders.append(f"Reminder: {text}")
    with system.stopped("gateway"):
        time.sleep(20 + 305)


def pages_change_behind_workers(system, chance, _):
    """Pages are published to no worker, and then deleted or shortened with no gateway."""
    page, before = system.docs / f"page-{chance.random()}.md", system.catalogues()
    with system.stopped("first", "second"):
        page.write_text("Soon to be deleted.")
        (system.docs / "long.md").write_text("".join(f"# {n}\nSoon cut.\n" for n in range(250)))
        until(lambda: system.catalogues() > before)
        with system.stopped("gateway"):
            page.unlink()
            (system.docs / "long.md").write_text("Short now.")


def empty_mount_point(system, *_):
    away = system.docs.rename(system.folder / "unmounted")
    system.docs.mkdir()
    system.replace("gateway")
    time.sleep(8)
    system.docs.rmdir()
    away.rename(system.docs)


def repartition(system, chance, _):
    """The command is killed somewhere on its way, and so perhaps is a worker. It is run again."""
    system.partitions += chance.randint(1, 3)
    words = ("state", "repartition", str(system.partitions), "--yes")
    first = system.deployment.start([*COMMAND, *words])
    time.sleep(chance.uniform(1, 4))
    first.kill()
    if chance.random() < 0.5:
        kill_worker(system, chance, _)
    again = system.deployment.start([*COMMAND, *words])
    until(lambda: system.supervise() or again.poll() is not None, _SETTLING)
    assert again.returncode == 0, again.log


FAULTS = {
    fault.__name__: fault
    for fault in (
        kill_worker, freeze_worker, kill_gateway, freeze_gateway, kill_broker, restore_redis,
        wrong_clock, provider_outage, long_gateway_outage, pages_change_behind_workers,
        empty_mount_point, repartition,
    )
}  # fmt: skip


def run_faults(folder, kafka, redis, kinds, seed, brokers=(), longest_pause=8):
    """Inflict these faults in a seeded order, each before the last has surely healed."""
    chance, behave, over, asked = random.Random(seed), Model(), threading.Event(), []
    with places.discord_server() as discord, provider(behave) as model:
        discord.shards = 2  # with a server on each
        discord.honours_nonces = False  # so that only the product prevents a second post
        system = System(folder, kafka, redis, brokers, discord, model)
        people = threading.Thread(target=_ask, args=(discord, random.Random(seed), asked, over))
        try:
            for process in system.processes.values():
                process.ready()
            until(lambda: system.processes["gateway"].log.count('"connected"') == discord.shards)
            discord.mention("are you up?")
            until(lambda: discord.posts)
            people.start()
            for kind in chance.sample(kinds, len(kinds)):
                time.sleep(chance.uniform(1, longest_pause))
                print(time.strftime("%X"), kind, file=sys.stderr)
                system.supervise()
                FAULTS[kind](system, chance, behave)
            time.sleep(2)
            over.set()
            people.join()

            def all_ended():
                system.supervise()
                time.sleep(1)
                wrong = system.pages_wrong() + system.reminders_wrong()
                return not (wrong or tally(system.deployment, discord, asked)["neither"])

            with suppress(AssertionError):  # the counts say what is wrong
                until(all_ended, _SETTLING)
                system.deployment.drain()
            return tally(system.deployment, discord, asked) | {
                "pages_wrong": system.pages_wrong(),
                "reminders": len(system.reminders),
                "reminders_wrong": system.reminders_wrong(),
                "faults": dict(Counter(kinds)),
                "paid_calls": behave.paid.total(),
                "paid_calls_repeated": behave.paid.total() - len(behave.paid),
                "partitions_caught_up": sum(
                    log.read_text().count('"caught up"') for log in folder.glob("*.log")
                ),
                "unasked_exits": system.unasked_exits,
            }
        finally:
            over.set()
            with redirect_stdout(StringIO()):  # the logs are in the folder
                system.deployment.close()


def _ask(discord, chance, asked, over):
    while not over.wait(chance.expovariate(1 / _BETWEEN_MENTIONS)):
        channel, author = chance.choice(_CHANNELS), chance.randrange(100, 130)
        asked.append(discord.mention(f"question {len(asked)}?", channel=channel, author=author))
