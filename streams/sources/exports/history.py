"""Exports, as the records of `chat.events`."""

import re
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from quarkmind.model.character import Character
from quarkmind.model.chat.events import Attachment, Author, Join, Message, Place, Quoted
from quarkmind.model.chat.topics import EVENTS
from quarkmind.model.errors import InputError
from quarkmind.model.record import MINUTE, SECOND, Tick
from quarkmind.model.topic import Envelope, replayed_key
from quarkmind.streams.sources.exports.context import Context, author_of
from quarkmind.streams.sources.exports.reading import Progress, ahead
from quarkmind.streams.sources.exports.spool import Exported, Spool

_MENTION = re.compile(r"<@!?(\d{1,20})>|(?<![a-z0-9_])@(?!(?:everyone|here)\b)(?=(\S.{0,79}))")
_SHORTEST_STEM = 3

CLOSING_TIME = 6 * MINUTE
"""How long the clock runs on after the last message: enough to answer it, and then to reflect."""


# The readers have checked every field, so a message is made as a copy of this.
_CHECKED = Message(at=0, id="0", channel=Place(id="0"), author=Author(id="0", name=""), text="")


class Mentions:
    """JSON lists them. CSV has only `@display name` in the text, and authors by user name."""

    def __init__(
        self,
        authors: Iterable[tuple[str, str]],
        cast: Mapping[str, Character],
        as_author: str | None,
    ) -> None:
        """`authors` are ids with names, and `cast` is by user id."""
        characters = {c.name.casefold(): user for user, c in cast.items()}
        self._stand_ins = {name: user for name, user in characters.items() if user != as_author}
        exact = {name.casefold(): user for user, name in authors}
        aliases = {name.casefold(): user for user, c in cast.items() for name in c.aliases}
        self._by_name = _likely_display_names(exact) | aliases | exact | characters

    def of(self, message: Exported) -> tuple[str, ...]:
        if message.mentions is None:
            return tuple(self._written(message.text)) if "@" in message.text else ()
        return tuple([self._stand_ins.get(name.casefold(), id_) for id_, name in message.mentions])

    def _written(self, text: str) -> Iterator[str]:
        """A name can have spaces, so the longest known one counts."""
        for raw_id, rest in _MENTION.findall(text.casefold()):
            ends = reversed([word.end() for word in re.finditer(r"\w+|\S", rest)])
            spellings = (s for end in ends for s in (rest[:end], _letters(rest[:end])))
            if user := raw_id or next(filter(None, map(self._by_name.get, spellings)), None):
                yield user


def _likely_display_names(users: Mapping[str, str]) -> dict[str, str]:
    """`bo.peep_87` may show as "Bo Peep 87" or "Bo Peep", and `wren_k` as "Wren".

    A spelling that fits two people stands for neither.
    """
    fitting = defaultdict[str, set[str]](set)
    for name, user in users.items():
        words = re.findall(r"[^\W\d_]+|\d+", name)
        for count in range(1, len(words) + 1):
            if len(stem := "".join(words[:count])) >= _SHORTEST_STEM:
                fitting[stem].add(user)
    return {stem: min(people) for stem, people in fitting.items() if len(people) == 1}


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name)


def closing_time(cast: Iterable[Character]) -> int:
    """A help desk first leaves the last question to people."""
    waits = (character.help_after_seconds for character in cast if character.help_in)
    return CLOSING_TIME + round(max(waits, default=0) * SECOND)


def stand_in_id(character: Character) -> str:
    """The user id of a character that has no account in this history."""
    return f"character-{zlib.crc32(character.key.encode()):08x}"


def history_envelopes(
    spool: Spool,
    cast: Sequence[Character],
    as_author: str | None = None,
    progress: Progress = lambda _: None,
) -> Iterator[Envelope]:
    """Add the cast to each server, give the messages in order, and end with closing ticks.

    With `as_author`, the first character takes that author's place. A mention of someone who has
    another character's name counts as a mention of that character.
    """
    if as_author is not None:
        as_author = _find_author(spool, as_author)
    return ahead(_envelopes(spool, cast, as_author, progress))


def _envelopes(
    spool: Spool, cast: Sequence[Character], as_author: str | None, progress: Progress
) -> Iterator[Envelope]:
    users = [as_author or stand_in_id(cast[0]), *map(stand_in_id, cast[1:])]
    mentions = Mentions(spool.authors, dict(zip(users, cast, strict=True)), as_author)
    context = Context(spool)
    servers: dict[str, None] = {}
    last, total = 0, len(spool)
    for count, message in enumerate(ahead(spool)):
        key, last = replayed_key(message.server), message.at
        if key not in servers:
            servers[key] = None
            present = 1 if message.place.kind == "dm" else len(cast)
            for character, user in zip(cast[:present], users, strict=False):
                mode = "as" if user == as_author else "rehearsal"
                join = Join(at=last, server=key, character=character, user=user, mode=mode)
                yield Envelope(
                    EVENTS,
                    key,
                    join.but(cast=tuple(c.key for c in cast), server_name=message.server_name),
                )
        if count % 100 == 0:
            progress(count / total)
        yield Envelope(EVENTS, key, _message(message, mentions, context.of(message)))
    for key in servers:
        yield Envelope(EVENTS, key, Tick(at=last + closing_time(cast)))


def _message(message: Exported, mentions: Mentions, context: tuple[Quoted, ...]) -> Message:
    return _CHECKED.but(
        at=message.at,
        id=message.id,
        channel=message.place,
        author=author_of(message),
        text=message.text,
        mentions=mentions.of(message),
        reply_to=message.reply_to,
        attachments=tuple([Attachment(name=name) for name in message.attachments]),
        pinned=message.pinned,
        context=context,
    )


def _find_author(spool: Spool, wanted: str) -> str:
    """Take any id, since a bot may not have spoken yet; or a name that only one author has."""
    named = {user for user, name in spool.authors if name.casefold() == wanted.casefold()}
    if has_written(spool, wanted):
        return wanted
    if len(named) == 1:
        return named.pop()
    mentioned = (user for message in spool for user, _ in message.mentions or ())
    if re.fullmatch(r"[0-9]{1,20}", wanted) or wanted in mentioned:
        return wanted
    raise InputError(f"--as {wanted}", f"no one author has that id or name. {busiest(spool)}")


def has_written(spool: Spool, user: str) -> bool:
    return any(author == user for author, _ in spool.authors)


def busiest(spool: Spool) -> str:
    authors = (f"{user} ({name[:32]})" for (user, name), _ in spool.authors.most_common(5))
    return f"The busiest: {', '.join(authors)}"
