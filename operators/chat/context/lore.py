"""What of a character's profile, examples, lore and manners one observation carries."""

from collections.abc import Iterable, Sequence

from quarkmind.model.character import Character
from quarkmind.model.chat.access import lists
from quarkmind.model.chat.events import Place
from quarkmind.model.profile import ChannelManner, Lorebook, LoreEntry, ProfileExcerpt, has_key
from quarkmind.model.wording import shorten
from quarkmind.model.words import estimate_tokens
from quarkmind.operators.chat.history.lines import Line

_LONGEST_SCAN = 8000  # characters
_RECURSIONS = 2


def constant_lore(book: Lorebook) -> tuple[str, ...]:
    """The same whatever is said, so that it can stand in the cached part of a prompt."""
    constants = [n for n in _by_priority(book) if book.entries[n].constant]
    room = book.tokens if len(constants) == len(book.entries) else book.tokens * 2 // 3
    return _in_order(_fit(book, constants, room))


def triggered_lore(book: Lorebook, asked: Sequence[str], latest: Sequence[str]) -> tuple[str, ...]:
    """Entries that the asked lines name get room first, then those of the talk around them."""
    constants = constant_lore(book)
    room = book.tokens - sum(map(estimate_tokens, constants))
    talk = "\n".join(dict.fromkeys([*reversed(asked), *reversed(latest)]))[:_LONGEST_SCAN]
    keyed = [n for n in _by_priority(book) if not book.entries[n].constant]
    found = _matching(book, keyed, talk)
    named = _matching(book, found, "\n".join(asked)[:_LONGEST_SCAN])
    ranked = dict.fromkeys([*named, *found])
    for _ in range(_RECURSIONS * book.recursive):
        if lore := [*constants, *_fit(book, ranked, room).values()]:
            ranked |= dict.fromkeys(_matching(book, keyed, "\n".join([talk, *lore])))
    return _in_order(_fit(book, ranked, room))


def _by_priority(book: Lorebook) -> list[int]:
    return sorted(range(len(book.entries)), key=lambda n: -book.entries[n].priority)


def _matching(book: Lorebook, numbers: Iterable[int], text: str) -> list[int]:
    folded = text.casefold()

    def matches(entry: LoreEntry) -> bool:
        def said(keys: Sequence[str]) -> Iterable[bool]:
            return (has_key(text, folded, key, entry.case_sensitive) for key in keys)

        return (
            any(said(entry.keys))
            and (not entry.also or any(said(entry.also)))
            and all(said(entry.also_all))
            and not any(said(entry.unless))
            and not (entry.unless_all and all(said(entry.unless_all)))
        )

    return [n for n in numbers if matches(book.entries[n])]


def _fit(book: Lorebook, ranked: Iterable[int], room: int) -> dict[int, str]:
    """Whole entries, by number. Only the first is cut, since it might otherwise never be shown."""
    chosen: dict[int, str] = {}
    for number in ranked:
        text = book.entries[number].text
        while not chosen and len(text) > 1 and (size := estimate_tokens(text)) > room:
            text = shorten(text, max(len(text) * room // size - 2, 0))
        if (size := estimate_tokens(text)) <= room:
            chosen[number] = text
            room -= size
    return chosen


def _in_order(chosen: dict[int, str]) -> tuple[str, ...]:
    return tuple(text for _, text in sorted(chosen.items()))


def excerpt_profile(
    character: Character, place: Place, asked: Sequence[Line], shown: Sequence[Line]
) -> ProfileExcerpt | None:
    """None for a character that has none of them. `shown` is oldest first."""
    book = character.lorebook
    if not (character.profile.length or character.examples or book.entries or character.in_channel):
        return None
    latest = shown[-book.scan_depth :] if book.scan_depth else ()
    return ProfileExcerpt(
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
