"""Who can read a server's channels now, for the rule of whose words may be shown where."""

from dataclasses import dataclass
from typing import Annotated, ClassVar

from quarkmind.model.character import Character
from quarkmind.model.chat.access import may_quote, quotable, showable_in
from quarkmind.model.chat.audience import Audience, Showable, channels_in
from quarkmind.model.chat.events import Join, Place
from quarkmind.model.record import Record
from quarkmind.model.table import Table
from quarkmind.operators.chat.history.tables import History
from quarkmind.operators.chat.notices import NoticeBoard
from quarkmind.operators.stage import Operator, before, stage
from quarkmind.operators.tables.rules import InPlace

_ANYWHERE = Place(id="anywhere")
"""Stands for a channel that every member can read."""


class Channels(Record):
    """All that a character's account can see now."""

    wide: ClassVar[bool] = True
    audiences: tuple[Audience, ...]


@dataclass(frozen=True)
class Audiences:
    audiences: Annotated[  # by character
        Table[Channels], InPlace(within="audiences", of=lambda one: one.channel)
    ]
    history: History
    board: NoticeBoard

    def showable(self, character: Character, here: Place) -> Showable:
        return showable_in(here, character, self.of(character))

    def showable_at(self, character: Character, channel: str | None = None) -> Showable:
        """For a channel given by its id. By default, for one that is open to all."""
        known = self.history.channels.get(channel or "")
        place = known.place if known else _ANYWHERE.but(id=channel or _ANYWHERE.id)
        return self.showable(character, place)

    def may_use(self, character: Character, place: Place) -> bool:
        """For words that one person is shown, who can read them where they were said."""
        if row := self.audiences.get(character.key):
            names = {one.channel: one.name for one in row.audiences}
            if (name := names.get(place.parent or place.id)) is None:
                return False
            place = place.but(parent_name=name) if place.parent else place.but(name=name)
        return may_quote(character, place)

    def alike(self, character: Character) -> tuple[tuple[str, ...], ...]:
        """The sets of channels that have the same readers."""
        sets: dict[bytes, list[str]] = {}
        for one in self.of(character):
            sets.setdefault(one.but(channel="", name="").to_json(), []).append(one.channel)
        return tuple(tuple(channels) for channels in sets.values() if len(channels) > 1)

    def of(self, character: Character) -> list[Audience]:
        """Of the channels whose words it may use."""
        if row := self.audiences.get(character.key):
            return quotable(character, row.audiences)
        return self._as_last_seen(character)

    def _as_last_seen(self, character: Character) -> list[Audience]:
        """An export has no permissions, and a platform need not give any. Then a channel is open
        to all or to none, as its latest message says."""
        notices = self.board.notices.values() if character.has_knowledge else ()
        seen = [(one.sources[0].at, one.place) for one in notices]
        seen += [(one.newest[0], one.place) for one in self.history.channels.values()]
        latest = {channels_in(p.scope)[0]: p for _, p in sorted(seen, key=lambda one: one[0])}
        return [
            Audience(channel=channel)
            for channel, place in latest.items()
            if not place.confidential and may_quote(character, place)
        ]


@stage()
def keep_audiences(tables: Audiences) -> Operator:
    """Keyed by server. Keeps what each character's gateway last said, in place of all before it."""

    def keep(join: Join) -> None:
        if join.audiences is not None:
            tables.audiences[join.character.key] = Channels(audiences=join.audiences)

    return before(Join, keep)
