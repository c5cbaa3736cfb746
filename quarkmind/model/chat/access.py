"""A character's allow-lists."""

from collections.abc import Iterable, Sequence

from quarkmind.model.character import Character
from quarkmind.model.chat.audience import Audience, Showable
from quarkmind.model.chat.events import Author, Place


def may_use(character: Character, place: Place) -> bool:
    if place.kind == "dm":
        return character.allow_dms
    if lists(character.never_in, place):
        return False
    return not character.channels or lists(character.channels, place)


def may_quote(character: Character, place: Place) -> bool:
    """Whether it may use what was said there."""
    reads = lists(character.knowledge_channels, place) and not lists(character.never_in, place)
    return reads or may_use(character, place)


def quotable(character: Character, audiences: Iterable[Audience]) -> list[Audience]:
    return [one for one in audiences if may_quote(character, Place(id=one.channel, name=one.name))]


def showable_in(here: Place, character: Character, usable: Iterable[Audience]) -> Showable:
    """Words from a place may be shown here only if everybody who can read this one can read that
    one and its history, and the character may still use it.

    Nothing comes out of a place that is not known. Into one, only what is open to all does.
    """
    known = {one.channel: one for one in usable}
    readers = known.get(here.parent or here.id)
    own = [here.id, here.scope] if not readers or readers.can_read(readers) else []
    readers = readers or Audience(channel=here.id)
    others = (one.channel for one in known.values() if readers.can_read(one))
    return Showable(places=tuple(dict.fromkeys((*own, *others))), but_for=character.never_in)


def why_not_allowed(character: Character, place: Place) -> str:
    """For a place that it may not use."""
    if place.kind == "dm":
        return "its file does not set allow_dms"
    name = place.parent_name if place.kind == "thread" else place.name
    rule = (
        "is listed in never_in" if lists(character.never_in, place) else "is not among the channels"
    )
    return f"#{name or place.id} {rule} in its file"


def lists(channels: Sequence[str], place: Place) -> bool:
    """Whether these ids and names include the place, or the channel that it is a thread of."""
    if not channels or place.kind == "dm":
        return False
    # Anyone can name a thread, so only its parent's name counts.
    name = place.parent_name if place.kind == "thread" else place.name
    return _listed(channels, (place.id, place.parent, name))


def may_speak_up_in(character: Character, place: Place) -> bool:
    """Whether it may post there unprompted, if it may use the place at all."""
    return not place.private or lists(character.restraint.unprompted_in_private, place)


def may_answer(character: Character, author: Author) -> bool:
    return _listed(character.roles, author.roles)


def is_helper(character: Character, author: Author) -> bool:
    """Whether their word counts as the staff's at its help desk."""
    return author.staff or bool(character.help_role and has_role([character.help_role], author))


def has_role(roles: Sequence[str], author: Author) -> bool:
    """True if none is given."""
    return _listed(roles, author.roles)


def _listed(allowed: Sequence[str], names: Sequence[str | None]) -> bool:
    if not allowed:
        return True
    wanted = {entry.lstrip("#@").casefold() for entry in allowed}
    return any(name and name.casefold() in wanted for name in names)
