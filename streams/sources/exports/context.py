"""The earlier messages that come with an exported one, as they would from a live source."""

from collections.abc import Iterator
from functools import lru_cache

from quarkmind.model.chat.events import LONGEST_QUOTE, MOST_ANCESTORS, Author, Quoted
from quarkmind.model.wording import shorten
from quarkmind.streams.sources.exports.spool import Exported, Spool

_SURELY_IN_HISTORY = 100  # the latest messages; history holds twice as many for each channel


class Context:
    """Give it every message, in order."""

    def __init__(self, spool: Spool) -> None:
        self._spool = spool
        self._parents: dict[str, str | None] = {}  # of the latest messages
        self._openers: dict[str, Quoted | None] = {}  # by thread

    def of(self, message: Exported) -> tuple[Quoted, ...]:
        quoted = {}
        if message.reply_to and not self._is_recent_chain(message.reply_to):
            quoted = {one.id: _quote(one) for one in self._ancestors(message)}
        if message.place.kind == "thread" and (opener := self._opener(message)):
            quoted[opener.id] = opener
        self._parents[message.id] = message.reply_to
        if len(self._parents) > _SURELY_IN_HISTORY:
            del self._parents[next(iter(self._parents))]
        return tuple(sorted(quoted.values(), key=lambda one: one.at)) if quoted else ()

    def _is_recent_chain(self, parent: str | None) -> bool:
        for _ in range(MOST_ANCESTORS):
            if parent not in self._parents:
                break
            parent = self._parents[parent]
        return parent is None or parent in self._parents

    def _ancestors(self, message: Exported) -> Iterator[Exported]:
        for _ in range(MOST_ANCESTORS):
            parent = self._spool.find(message.reply_to) if message.reply_to else None
            if not parent or parent.place.id != message.place.id or parent.at > message.at:
                return
            yield (message := parent)

    def _opener(self, message: Exported) -> Quoted | None:
        """A thread has the id of its opening post, which may be in its parent channel's file."""
        thread = message.place.id
        if thread not in self._openers:
            first = self._spool.find(thread)
            self._openers[thread] = _quote(first).but(opener=True) if first else None
        return None if message.id == thread else self._openers[thread]


def author_of(message: Exported) -> Author:
    return _author(message.author, message.name, message.bot, *message.roles)


@lru_cache(maxsize=10_000)
def _author(user: str, name: str, bot: bool, *roles: str) -> Author:
    return Author(id=user, name=name, bot=bot, roles=roles)


def _quote(message: Exported) -> Quoted:
    text = " ".join([message.text, *(f"[{name}]" for name in message.attachments)]).strip()
    return Quoted(
        id=message.id,
        at=message.at,
        author=author_of(message),
        text=shorten(text, LONGEST_QUOTE - 1),
        reply_to=message.reply_to,
    )
