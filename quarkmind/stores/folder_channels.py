"""Channels between the processes of one home: a file for each send, until it is read."""

import asyncio
import os
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from quarkmind.model.tracing import Receive

_LOOK_EVERY = 0.25  # seconds


class FolderChannels:
    def __init__(self, home: Path) -> None:
        self._home = home

    def clear(self, channel: str = "*") -> None:
        for file in self._home.glob(f"tap-{channel}-*"):
            file.unlink(missing_ok=True)

    async def send(self, channel: str, messages: list[bytes]) -> None:
        draft = self._home / f"tap-{channel}-{time.time_ns():020}-{os.getpid()}.draft"
        with suppress(FileNotFoundError):  # its listener has just cleared the channel
            draft.touch(0o600)
            draft.write_bytes(b"\n".join(messages))
            draft.rename(draft.with_suffix(".jsonl"))

    @asynccontextmanager
    async def listen(self, channel: str) -> AsyncIterator[Receive]:
        async def receive(seconds: float) -> list[bytes]:
            await asyncio.sleep(min(seconds, _LOOK_EVERY))
            messages = []
            for file in sorted(self._home.glob(f"tap-{channel}-*.jsonl")):
                with suppress(FileNotFoundError):
                    messages += file.read_bytes().splitlines()
                    file.unlink()
            return messages

        try:
            yield receive
        finally:
            self.clear(channel)

    async def abandon(self, channel: str) -> None:
        self.clear(channel)
