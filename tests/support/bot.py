"""A running `quarkmind up` or worker, pointed at the loopback Discord server."""

import json
import subprocess
import threading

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
