"""Whom an exported message mentions."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from quarkmind.model.character import Character
from quarkmind.streams.sources.exports.spool import Exported

_MENTION = re.compile(r"<@!?(\d{1,20})>|(?<![a-z0-9_])@(?!(?:everyone|here)\b)(?=(\S.{0,79}))")
_SHORTEST_STEM = 3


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
