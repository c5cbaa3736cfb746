"""Runs the command as a user does."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass

from tests.support.needs import ROOT

COMMAND = [sys.executable, "-m", "quarkmind"]


@dataclass
class Run:
    status: int
    stdout: str
    stderr: str

    @property
    def records(self):
        assert self.status == 0, self.stderr
        return [json.loads(line) for line in self.stdout.split("\n") if line]

    def values(self, topic):
        return [record["value"] for record in self.records if record["topic"] == topic]

    def refused(self, *words):
        """Assert exit status 2 with a short message that holds these words."""
        assert self.status == 2, self.stderr
        assert "Traceback" not in self.stderr
        assert len(self.stderr) < 700
        for word in words:
            assert str(word) in self.stderr


def environment(**variables):
    return (
        os.environ
        | {"PYTHONPATH": str(ROOT), "PYTHONUTF8": "1", "PYTHON_DOTENV_DISABLED": "1"}
        | variables
    )


def quarkmind(*words, stdin="", cwd=None, **variables):
    done = subprocess.run(
        [*COMMAND, *map(str, words)],
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        cwd=cwd,
        env=environment(**variables),
        timeout=600,
    )
    return Run(done.returncode, done.stdout, done.stderr)
