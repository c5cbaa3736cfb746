"""Speaks advice aloud, with a Piper voice and the system's audio player."""

import asyncio
import re
import shutil
import subprocess
import time
import wave
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NoReturn

from quarkmind.model.errors import InputError, QuarkMindError, needs_extra

STALE_SECONDS = 8
"""A line that has waited this long for its turn is no longer worth saying."""

_FILE = "line.wav"
_PLAYERS = (
    ("afplay", _FILE),
    ("paplay", _FILE),
    ("aplay", "-q", _FILE),
    ("ffplay", "-nodisp", "-autoexit", _FILE),
    (
        "powershell",
        "-NoProfile",
        "-Command",
        f"(New-Object Media.SoundPlayer '{_FILE}').PlaySync()",
    ),
)


def pronounceable(text: str) -> str:
    """Spells out game times, which a voice would take for times of day, and supply as in 38/39."""

    def spelled(time: re.Match[str]) -> str:
        minutes, seconds = int(time[1]), int(time[2])
        if not minutes:
            return f"{seconds} seconds"
        return f"{minutes} minute{'s' * (minutes > 1)}" + (f" {seconds}" if seconds else "")

    return re.sub(r"\b(\d{1,2}):([0-5]\d)\b", spelled, text).replace("/", " of ")


class Voice:
    """Says one line at a time. An urgent line cuts off the one being said, and those waiting."""

    def __init__(self, model: Path) -> None:
        if not model.is_file() or not Path(f"{model}.json").is_file():
            raise InputError(model, "a Piper voice is an .onnx file with its .onnx.json beside it")
        try:
            from piper import PiperVoice
        except ImportError:
            raise QuarkMindError(f"a voice {needs_extra('voice')}") from None
        player = next((command for command in _PLAYERS if shutil.which(command[0])), None)
        if player is None:
            names = ", ".join(command[0] for command in _PLAYERS)
            raise QuarkMindError(f"a voice needs an audio player, one of: {names}")
        try:
            self._piper = PiperVoice.load(model)
            list(self._piper.synthesize("Ready."))  # the first line takes far longer than the rest
        except Exception as error:  # onnxruntime's errors share no other base
            raise InputError(model, f"not a Piper voice: {str(error)[:200]}") from None
        self._player = player
        self._lines: asyncio.Queue[tuple[str, float]] = asyncio.Queue()
        self._saying: asyncio.Task[None] | None = None

    def say(self, text: str, urgent: bool) -> None:
        if urgent:
            while not self._lines.empty():
                self._lines.get_nowait()
            if self._saying:
                self._saying.cancel()
        self._lines.put_nowait((text, time.monotonic() + STALE_SECONDS))

    async def run(self) -> NoReturn:
        while True:
            text, stale_at = await self._lines.get()
            if time.monotonic() < stale_at:
                self._saying = saying = asyncio.create_task(self._speak(text))
                try:
                    await asyncio.wait([saying])
                finally:
                    saying.cancel()
                    await asyncio.wait([saying])
                if not saying.cancelled():
                    saying.result()

    async def _speak(self, text: str) -> None:
        """Each sentence is made while the one before it plays, so a long line starts at once."""
        sentences = iter(self._piper.synthesize(pronounceable(text)))
        loop = asyncio.get_running_loop()
        coming = loop.run_in_executor(None, next, sentences, None)
        while sentence := await coming:
            coming = loop.run_in_executor(None, next, sentences, None)
            await self._play(sentence.audio_int16_bytes)

    async def _play(self, sound: bytes) -> None:
        with TemporaryDirectory(prefix="quarkmind-voice-", ignore_cleanup_errors=True) as folder:
            with wave.open(str(Path(folder, _FILE)), "wb") as file:
                file.setparams((1, 2, self._piper.config.sample_rate, 0, "NONE", ""))
                file.writeframes(sound)
            quiet = subprocess.DEVNULL
            player = await asyncio.create_subprocess_exec(
                *self._player, cwd=folder, stdin=quiet, stdout=quiet, stderr=quiet
            )
            try:
                await player.wait()
            finally:
                if player.returncode is None:
                    player.kill()
                    await player.wait()
