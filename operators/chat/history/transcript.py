"""Writes lines as a prompt shows them: in order, with their age and who answers whom."""

import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable

from quarkmind.model.record import MINUTE
from quarkmind.model.wording import ago, shorten
from quarkmind.operators.chat.history.lines import Line
from quarkmind.operators.prompting import label, plain_name, quote

_YOU = "(you)"


class Transcript:
    """`known` are the lines from which people's names are taken, oldest first."""

    def __init__(
        self, me: str, at: int, known: Iterable[Line], my_names: Iterable[str] = ()
    ) -> None:
        self._me, self._at = me, at
        self._people = {line.author: line for line in known}
        by_name: defaultdict[str, set[str]] = defaultdict(set)
        for person, line in self._people.items():
            by_name[_look(line.name)].add(person)
        for name in my_names:
            by_name[_look(name)].add(me)
        self._namesakes = {one for people in by_name.values() if len(people) > 1 for one in people}
        self._marked = 0

    def write(
        self,
        lines: Iterable[tuple[Line, int]],
        with_ids: Collection[str] = (),
        opener: Line | None = None,
    ) -> str:
        """Each line comes with the length at which it is cut."""
        written = []
        for line, length in lines:
            age = max(self._at - line.at, 0)
            if opener and line.id == opener.id:
                written.append(f"The thread's opening post, {ago(age)}:")
                self._marked = -(2**50)
            elif abs(age - self._marked) > max(MINUTE, self._marked / 2):
                written.append(f"{ago(age)}:")
                self._marked = age
            mark = f"[{line.id}] " if line.id in with_ids else ""
            text = shorten(line.text, length)
            written.append(quote(f"{mark}{self._name(line.author)}{self._to(line)}: {text}"))
        return "\n".join(written)

    def _name(self, person: str) -> str:
        if person == self._me:
            return _YOU
        line = self._people[person]
        return label(line.name, person, line.staff, person in self._namesakes)

    def _to(self, line: Line) -> str:
        """Only a reply needs it. A mention or a name is in the text."""
        if not line.reply_to or line.to == line.author:
            return ""
        if line.to == self._me:
            return " (to you)"
        return f" (to {self._name(line.to)})" if line.to in self._people else ""


def _look(name: str) -> str:
    """Names that would read alike in a prompt give the same."""
    if name.isascii() and name.isalnum():
        return plain_name(name).lower()
    letters = unicodedata.normalize("NFKC", plain_name(name)).casefold()
    return "".join(filter(str.isalnum, letters)) or letters
