"""Times commands, console pages, slash commands and the API on a small store and a large one.

scripts/with-services python -m benchmarks.waits.interfaces [--large MESSAGES]

It prints a Markdown table of seconds: the median of three, or one run of what changes the store.
"""

import argparse
import shlex
import statistics
import subprocess
import tempfile
import time
from collections import defaultdict
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path

from benchmarks import synthetic_chat
from benchmarks.waits.bot import new_store, running_bot, settings_of
from quarkmind import api
from quarkmind.services.backend.opening import with_backend
from quarkmind.services.backend.protocol import wait_until_drained
from quarkmind.wall_clock import wall_clock
from tests.support import discord_server as places
from tests.support.cli import COMMAND, environment
from tests.support.console import PAGES, console, get

_SMALL = 500
_MESSAGE, _PERSON = 10**18 + 400, 9 * 10**17 + 12
_READING = (
    "status",
    "doctor",
    "lag",
    "dead list",
    "tap chat.actions -o -10:end",
    "tap '*' -e",
    "table chat.history",
    f"chat why {_MESSAGE}",
    "chat find kernel",
    "character show",
    "memory search 'kernel update'",
    "memory list",
    "memory export",
    "knowledge gaps",
)
_WRITING = ("state export state.jsonl", f"memory forget {_PERSON} --yes")
_SLASH = ("status", "why", "catchup", "memory show", "memories list", "reminders list")


def timed(work, runs=3):
    seconds = []
    for _ in range(runs):
        began = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - began)
    return statistics.median(seconds)


def run(folder, store, line):
    command, variables = [*COMMAND, *shlex.split(line)], environment(**store)
    done = subprocess.run(command, env=variables, cwd=folder, capture_output=True)
    if done.returncode > 1 or b"Traceback" in done.stderr:  # `status` gives 1 with no bot
        raise SystemExit(f"{line}: {done.stderr.decode()}")


def visit(address):
    if (status := get(address)[0]) != 200:
        raise SystemExit(f"{address}: {status}")


def time_rehearsed(folder, store, count):
    """On a replayed server, of whose messages 2% address the character."""
    synthetic_chat.write_export(folder / "chat.json", synthetic_chat.messages(count, seed=2))
    command = partial(run, folder, store)

    def load():
        if "QUARKMIND_HOME" in store:
            return command("chat replay chat.json")
        command("feed chat.json")
        return with_backend(settings_of(store), wait_until_drained)

    yield "`chat replay`, or `feed` until all is done", timed(load, 1)
    for line in _READING:
        yield f"`{line}`".replace(str(_MESSAGE), "ID"), timed(partial(command, line))
    with console(**store) as address:
        for page in PAGES:
            yield f"Console: {page}", timed(partial(visit, address + page))
    for line in _WRITING:
        yield f"`{line}`".replace(str(_PERSON), "ID"), timed(partial(command, line), 1)


def time_slash_commands(discord, store, count):
    """In a live server whose every message is remembered."""

    async def fill(backend):
        await backend.publish(_messages(count, places.GUILD))
        await wait_until_drained(backend)

    with_backend(settings_of(store), fill)
    discord.roles["1"], message = [places.MODERATORS], discord.mention("is it fixed?")
    time.sleep(1)
    for name in _SLASH:
        use = partial(discord.use_menu, message) if name == "why" else partial(discord.use, name)
        yield f"`/{name}`", timed(use)


def time_driver(count):
    with api.Driver() as driver:
        join = api.Join(at=0, server="1", character=api.Character(name="Pip"), user="9", mode="as")
        sent = [api.Envelope(api.EVENTS, "history:1", join), *_messages(count, "history:1")]
        return timed(lambda: driver.run(sent), 1)


@contextmanager
def _worker(store):
    variables = environment(**store, QUARKMIND_LOG_LEVEL="warning")
    with subprocess.Popen([*COMMAND, "worker"], env=variables) as process:
        try:
            yield
        finally:
            process.terminate()


def _messages(count, key):
    start, place = wall_clock() - count, api.Place(id=places.GENERAL, name="general")
    for number, said in enumerate(synthetic_chat.messages(count, seed=3)):
        author = api.Author(id=str(1 + number % 50), name=f"user{number % 50}")
        name = str(9 * 10**18 + number)  # above Discord's ids, or it would pass for a repeat
        fields = {"id": name, "channel": place, "author": author, "text": said["content"]}
        yield api.Envelope(api.EVENTS, key, api.Message(at=start + number, **fields))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--large", type=int, default=50_000)
    large, table = parser.parse_args().large, defaultdict(list)
    for count, deployed in (_SMALL, False), (large, False), (large, True):
        with tempfile.TemporaryDirectory() as scratch:
            store = new_store(folder := Path(scratch), deployed)
            with _worker(store) if deployed else nullcontext():
                found = dict(time_rehearsed(folder, store, count))
            (folder := folder / "live").mkdir()
            with running_bot(folder, store := new_store(folder, deployed)) as discord:
                found |= time_slash_commands(discord, store, count)
        for name, seconds in found.items():
            table[name].append(f"{seconds:.2f}")
        table["`Driver.run`"].append("" if deployed else f"{time_driver(count):.2f}")
    print(f"| Seconds | {_SMALL} messages | {large:,} | {large:,}, deployed |\n|---|---|---|---|")
    print("\n".join(f"| {name} | {' | '.join(cells)} |" for name, cells in table.items()))


if __name__ == "__main__":
    main()
