"""Channels between the processes of one home: a folder for each, with a file until it is read."""

import asyncio
import os
import shutil
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from quarkmind.model.tracing import Receive

_LOOK_EVERY = 0.25  # seconds


class FolderChannels:
    def __init__(self, home: Path) -> None:
        self._folder = home / "taps"

    def clear(self) -> None:
        """Of what killed processes have left."""
        shutil.rmtree(self._folder, ignore_errors=True)

    async def send(self, channel: str, messages: list[bytes]) -> None:
        draft = self._folder / channel / f"{time.time_ns():020}-{os.getpid()}.draft"
        with suppress(FileNotFoundError):
            draft.write_bytes(b"\n".join(messages))
            draft.rename(draft.with_suffix(".jsonl"))

    @asynccontextmanager
    async def listen(self, channel: str) -> AsyncIterator[Receive]:
        folder = self._folder / channel

        async def receive(seconds: float) -> list[bytes]:
            await asyncio.sleep(min(seconds, _LOOK_EVERY))
            messages = []
            with suppress(FileNotFoundError):
                for file in sorted(folder.iterdir()):
                    if file.suffix == ".jsonl":
                        messages += file.read_bytes().splitlines()
                        file.unlink()
                return messages
            folder.mkdir(0o700, parents=True, exist_ok=True)
            return messages

        folder.mkdir(0o700, parents=True, exist_ok=True)
        try:
            yield receive
        finally:
            await self.abandon(channel)

    async def abandon(self, channel: str) -> None:
        shutil.rmtree(self._folder / channel, ignore_errors=True)
