"""The smallest chat platform: people append lines to a folder's `said.jsonl`, and a character
appends to its `posted.jsonl`. The token is the folder's path."""

import asyncio
import json
from pathlib import Path

from quarkmind.model.chat.events import Author, Message, Place
from quarkmind.model.chat.platform import Caller, ChatSink, ChatSource
from quarkmind.model.errors import InputError
from quarkmind.model.record import Record
from quarkmind.services.gateway.platforms import PLATFORMS, Platform

KEY, ROOM, ME = "folder:1", Place(id="room", name="room"), "folder:bot"


class Cursor(Record):
    lines: int = 0


class FolderSource(ChatSource):
    def __init__(self, host, token):
        super().__init__(host, token)
        self.client, self._read = Path(token), 0

    @classmethod
    async def account_name(cls, character, token):
        if not Path(token).is_dir():
            raise InputError(character.token_variable, "it names no folder")
        return ME

    async def run(self, cursor):
        self._read = Cursor.from_json(cursor or b"{}").lines
        self.host.logged_in(ME)
        self.host.join(KEY)
        while True:
            whole_lines = (self.client / "said.jsonl").read_text().split("\n")[:-1]
            for line in whole_lines[self._read :]:
                await self._hear(str(self._read), **json.loads(line))
                self._read += 1
            await asyncio.sleep(0.05)

    def cursor(self):
        return Cursor(lines=self._read)

    async def _hear(self, number, user, text):
        if text.startswith("/"):
            caller = Caller(KEY, ROOM.id, user, moderator=user == "owner", readable=[ROOM.id])
            blocks = await self.host.run_command(text[1:], caller)
            append(self.client / "posted.jsonl", only_for=user, text="\n".join(blocks))
        else:
            said = {"author": Author(id=user, name=user), "text": text}
            mentions = [ME] if "@bot" in text else []
            message = Message(
                at=self.host.now(), id=number, channel=ROOM, mentions=mentions, **said
            )
            await self.host.publish(KEY, message)


class FolderSink(ChatSink):
    async def deliver(self, action, part):
        append(self.client / "posted.jsonl", kind=action.kind, to=action.target, text=part.text)


def append(path, **line):
    with path.open("a") as file:
        print(json.dumps(line), file=file)


FOLDER = Platform(
    "Folder", f"{__name__}:FolderSource", f"{__name__}:FolderSink", "any empty folder"
)


def setup():
    PLATFORMS["folder"] = FOLDER
