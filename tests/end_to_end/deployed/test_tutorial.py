"""Follows docs/tutorial.md as it is written."""

import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
from collections import Counter
from contextlib import suppress

import pytest

from tests.support.cli import environment
from tests.support.deployment import consume, partition_count
from tests.support.llama import llama_server
from tests.support.needs import ROOT
from tests.support.provider import provider

PAGE = (ROOT / "docs/tutorial.md").read_text(encoding="utf-8")
_, EMBEDDED, DEPLOYED = re.split(r"## [13]\. ", PAGE)
SITES = [f"site-{n}" for n in range(6)]
# The reader waits for a background command to say that it has started.
WAIT = """ 2> log$n &
until grep -qs 'Running\\|Tapping\\|"started"' log$n; do kill -0 $!; sleep 0.1; done"""


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "agent").mkdir()
    for name in ("freezers.py", "sensors.py"):
        shutil.copy(ROOT / "examples" / name, folder)
    (folder / "test_freezers.py").write_text(re.search(r"```python\n(.*?)```", PAGE, re.S)[1])
    for name, words in {"python": [], "quarkmind": ["-m", "quarkmind"]}.items():
        (tmp_path / name).write_text(f'#!/bin/sh\nexec {shlex.join([sys.executable, *words])} "$@"')
        (tmp_path / name).chmod(0o755)
    return folder


def follow(text, folder, **variables):
    script = "".join(re.findall(r"```sh\n(.*?)```", text, re.S))
    script = re.sub(r"^(.*) &$", lambda m: f"n=$((n+1))\n{m[1]}{WAIT}", script, flags=re.M)
    path = {"PATH": f"{folder.parent}:{os.environ['PATH']}", "OPENAI_API_KEY": "none"}
    given = {"cwd": folder, "env": environment(**path, **variables), "start_new_session": True}
    with subprocess.Popen(["bash", "-ec", script], **given) as shell:
        try:
            assert shell.wait(400) == 0
        finally:
            with suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGKILL)
            print(*(log.read_text() for log in folder.glob("log*")))


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_every_step(folder, deploy):
    deployment = deploy(partitions=3)
    with provider(lambda _: '{"cause": "door", "advice": "Shut it."}') as mock:
        model = {"QUARKMIND_MODEL": "openai/test", "QUARKMIND_API_BASE": mock.url}
        follow(EMBEDDED, folder, **model)
        assert Counter(page["key"] for page in lines(folder / "pages.jsonl")) == dict.fromkeys(
            SITES, 2
        )
        assert "Shut it." in (folder / "judged.jsonl").read_text()
        follow(DEPLOYED, folder, **model, **deployment.variables())
    pages = lines(folder / "deployed.jsonl")
    assert Counter((page["key"], page["value"]["cause"]) for page in pages) == {
        (site, "door"): 6 for site in SITES
    }
    assert len({(page["key"], page["timestamp"]) for page in pages}) == len(pages)
    assert len(consume(deployment, "pages")) == len(pages)
    assert (partition_count(deployment, "pages"), len(consume(deployment, "readings"))) == (8, 324)


def test_a_real_model_gives_typed_verdicts(folder):
    sensors = folder / "sensors.py"
    sensors.write_text(sensors.read_text().replace("range(6)", "range(1)"))
    with llama_server() as (_, name, _, url):
        follow(EMBEDDED, folder, QUARKMIND_MODEL=name, QUARKMIND_API_BASE=url)
    moves = [line["value"] for line in lines(folder / "judged.jsonl")]
    taken = [one["value"] for m in moves for one in m["emitted"] if one["type"] == "Answered"]
    assert taken
    assert {one["answer"]["cause"] for one in taken} <= {"door", "defrost", "failure"}


def test_the_example_is_short_and_needs_only_the_public_api():
    text = (ROOT / "examples/freezers.py").read_text(encoding="utf-8")
    assert len(text.splitlines()) < 100
    assert re.findall(r"(?:from|import) quarkmind.*", text) == ["from quarkmind import api"]
