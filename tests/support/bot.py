"""A running `quarkmind up` or worker, pointed at the loopback Discord server."""

import asyncio
import json
import subprocess
import threading
from contextlib import suppress

from quarkmind.runtime.deployment_settings import DeploymentSettings
from quarkmind.services.gateway.roster import open_roster
from quarkmind.services.gateway.up import run_up
from tests.support.cli import COMMAND, environment
from tests.support.waiting import until

QUICK = """
[perception]
burst_quiet_seconds = 0.3
[restraint]
answers_per_minute = 99
answers_per_person = 99
"""


def write_character(folder, name="Ada", more=""):
    folder.mkdir(exist_ok=True)
    head = f'name = "{name}"\ntoken_variable = "TOKEN_{name.upper()}"\n'
    (path := folder / f"{name.lower()}.toml").write_text(f"{head}{more}\n{QUICK}")
    return path


def bot_variables(discord):
    tokens = {"TOKEN_ADA": "token-of-ada", "TOKEN_EVE": "token-of-eve"}
    return tokens | {"QUARKMIND_DISCORD_API": discord.api}


class RunningBot:
    def __init__(self, discord, *words, **variables):
        self.records, self.log = [], []
        self.process = subprocess.Popen(
            [*COMMAND, *map(str, words)],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            env=environment(**bot_variables(discord) | variables),
        )
        readers = (
            lambda: self.records.extend(map(json.loads, self.process.stdout)),
            lambda: self.log.extend(self.process.stderr),
        )
        self._readers = [threading.Thread(target=read, daemon=True) for read in readers]
        for reader in self._readers:
            reader.start()

    def logged(self, text, times=1):
        def found():
            assert self.process.poll() is None, "".join(self.log)
            return sum(text in line for line in list(self.log)) >= times

        until(found)
        return self

    def values(self, topic):
        return [record["value"] for record in list(self.records) if record["topic"] == topic]

    def refusal(self, layer):
        return until(lambda: [r for r in self.values("chat.refusals") if r["layer"] == layer])[-1]

    def stop(self):
        self.process.terminate()
        try:
            status = self.process.wait(30)
        finally:
            self.process.kill()
        for reader in self._readers:
            reader.join()
        return status


class BotInThread:
    """All of `up` in this process, which starts in a fraction of the time."""

    def __init__(self, cast, home):
        self.envelopes, self._loop = [], asyncio.new_event_loop()
        settings = DeploymentSettings.with_flags(home=home)
        work = run_up(settings, open_roster([cast]), False, self.envelopes.extend)
        self._task = self._loop.create_task(work)
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def _run(self):
        with asyncio.Runner(loop_factory=lambda: self._loop), suppress(asyncio.CancelledError):
            self._loop.run_until_complete(self._task)

    def records(self, kind):
        assert not self._task.done() or self._task.cancelled(), self._task.exception()
        return [e.value for e in list(self.envelopes) if isinstance(e.value, kind)]

    def first(self, kind, **fields):
        """Waits for a record with these fields."""

        def fits(record):
            return all(getattr(record, name) == value for name, value in fields.items())

        return until(lambda: list(filter(fits, self.records(kind))))[0]

    def stop(self):
        if self._thread.is_alive():
            self._loop.call_soon_threadsafe(self._task.cancel)
            self._thread.join(30)
