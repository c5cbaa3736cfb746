"""A real Piper voice, with a player that keeps each file and then never finishes."""

import asyncio
import os
import wave
from array import array
from pathlib import Path

import pytest

from quarkmind.model.errors import InputError
from quarkmind.sinks.voice import Voice, pronounceable
from tests.support.needs import missing_service

pytestmark = pytest.mark.slow

VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"


@pytest.fixture(scope="module")
def model():
    try:
        import piper  # noqa: F401
        from huggingface_hub import hf_hub_download

        return [
            Path(hf_hub_download("rhasspy/piper-voices", VOICE + end)) for end in (".json", "")
        ][1]
    except Exception as error:
        missing_service(f"no Piper voice: {error}")


@pytest.fixture
def played(tmp_path, monkeypatch):
    (player := tmp_path / "afplay").write_text(
        f'#!/bin/sh\ncp "$1" "{tmp_path}/x"; cd "{tmp_path}"; mv x $$.wav; exec sleep 600'
    )
    player.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")

    async def wait_for(count):
        async with asyncio.timeout(60):
            while len(files := sorted(tmp_path.glob("*.wav"), key=os.path.getmtime)) < count:
                await asyncio.sleep(0.02)
        return files

    return wait_for


def test_game_times_and_supply_are_spelled_out():
    said = "38 of 39 at 45 seconds, 1 minute 5 and 8 minutes."
    assert pronounceable("38/39 at 0:45, 1:05 and 8:00.") == said


def seconds_of_sound(path):
    with wave.open(str(path)) as file:
        assert max(array("h", file.readframes(file.getnframes()))) > 5000
        return file.getnframes() / file.getframerate()


async def test_a_crisis_cuts_off_what_is_being_said_and_what_waits(model, played):
    voice = Voice(model)
    running = asyncio.create_task(voice.run())
    line = "You are blocked at 39/39, so start a Depot. This long sentence is cut off unsaid."
    voice.say(line, urgent=False)
    voice.say("This long line is still waiting for its turn, and is never said.", urgent=False)
    await played(1)
    voice.say("Pull back!", urgent=True)
    first, second = await played(2)
    running.cancel()
    await asyncio.wait([running])
    assert 2.5 < seconds_of_sound(first) < 6 and seconds_of_sound(second) < 2
    for file in (first, second):
        with pytest.raises(ProcessLookupError):
            os.kill(int(file.stem), 0)


def test_a_file_that_is_no_voice_is_named(model, played, tmp_path):
    for name in ("bad.onnx", "bad.onnx.json"):
        (tmp_path / name).write_text("{}")
    with pytest.raises(InputError, match="not a Piper voice"):
        Voice(tmp_path / "bad.onnx")
