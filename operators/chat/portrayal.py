"""Chooses what of a character's profile, examples, lore and manners one observation carries."""

from collections.abc import Sequence

from quarkmind.model.character import Character
from quarkmind.model.chat.access import lists
from quarkmind.model.chat.events import Place
from quarkmind.model.chat.tables import Line
from quarkmind.model.portrayal import ChannelManner, Portrayal
from quarkmind.operators.chat.lore import constant_lore, triggered_lore


def portray(
    character: Character, place: Place, asked: Sequence[Line], shown: Sequence[Line]
) -> Portrayal | None:
    """None for a character that has none of them. `shown` is oldest first."""
    book = character.lorebook
    if not (character.profile.length or character.examples or book.entries or character.in_channel):
        return None
    latest = shown[-book.scan_depth :] if book.scan_depth else ()
    return Portrayal(
        profile=character.profile,
        examples=character.examples,
        constant_lore=constant_lore(book),
        triggered_lore=triggered_lore(book, [x.text for x in asked], [x.text for x in latest]),
        manner=_manner_in(character, place),
    )


def _manner_in(character: Character, place: Place) -> ChannelManner:
    """One given by the place's own id goes before one by name, or for a thread's channel."""
    fitting = (manner for name, manner in character.in_channel.items() if lists([name], place))
    return character.in_channel.get(place.id) or next(fitting, ChannelManner())
