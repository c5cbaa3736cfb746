"""A card's lorebook, and an imported character as the text of its file."""

import re
from collections import Counter
from collections.abc import Iterable

from quarkmind.model.character import Character
from quarkmind.model.profile import (
    LONGEST_ENTRY,
    LONGEST_KEY,
    LONGEST_LOREBOOK,
    LORE_TOKENS,
    MOST_ENTRIES,
    MOST_KEYS,
    MOST_PATTERN_STEPS,
    Lorebook,
    LoreEntry,
    is_pattern,
    pattern_size,
)
from quarkmind.operators.prompting import template
from quarkmind.services.cards.macros import USER, Macros
from quarkmind.services.wizard.draft import to_toml, toml_value
from quarkmind.streams.sources.cards.card import DECORATOR, Book, BookEntry

_FOLLOWED = ("activate", "dont_activate", "additional_keys", "exclude_keys")
_PATTERN_SIGNS = re.compile(r"[\\|*+?^$(\[{]")
_EXCLUDING = (1, 2, "1", "2")  # SillyTavern's `selectiveLogic`: NOT ALL, and NOT ANY
_TIMINGS = ("sticky", "cooldown", "delay", "group")
_SECTIONS = template(__package__, "sections.toml.j2")
_ENTRY = template(__package__, "entry.toml.j2")


def read_lorebook(book: Book, macros: Macros, room: int, left_out: Counter[str]) -> Lorebook:
    """As many entries as fit in `room` bytes of the file: constant ones first, then by priority."""
    ordered = sorted(book.entries, key=lambda entry: entry.insertion_order)
    entries = [e for given in ordered if (e := _entry(given, macros, left_out))]
    kept: list[int] = []
    steps, room = MOST_PATTERN_STEPS, min(room, LONGEST_LOREBOOK)
    for number, entry in sorted(enumerate(entries), key=lambda e: (-e[1].constant, -e[1].priority)):
        full = len(kept) == MOST_ENTRIES or (size := entry_size(entry)) > room
        if full or (cost := sum(map(pattern_size, entry.all_keys))) > steps:
            left_out["lore entries of the lowest priority, past a character file's limits"] += 1
        else:
            kept.append(number)
            room, steps = room - size, steps - cost
    # A card may ask for less of the owner's money, never for more.
    tokens = book.token_budget if book.token_budget and book.token_budget > 0 else LORE_TOKENS
    if tokens > LORE_TOKENS:
        left_out[f"the lorebook's token_budget: lore gets {LORE_TOKENS:,} tokens of a prompt"] = 1
    depth = Lorebook().scan_depth if book.scan_depth is None else book.scan_depth
    return Lorebook(
        tokens=int(min(max(tokens, 20), LORE_TOKENS)),
        scan_depth=int(min(max(depth, 0), 50)),
        recursive=book.recursive_scanning,
        entries=tuple(entries[number] for number in sorted(kept)),
    )


def _entry(given: BookEntry, macros: Macros, left_out: Counter[str]) -> LoreEntry | None:
    def usable(written: Iterable[str]) -> tuple[str, ...]:
        keys = [key for key in dict.fromkeys(map(macros.expand, written)) if key]
        kept = tuple(filter(None, (_key(key, as_pattern, cased) for key in keys[:MOST_KEYS])))
        left_out["lore keys that are too long, too many or not usable"] += len(keys) - len(kept)
        return kept

    decorators, more = _decorators(given.content, left_out), given.extensions
    never = more.get("useProbability") and more.get("probability") in (0, "0")
    if not given.enabled or never or decorators.keys() & _FOLLOWED[:2] == {"dont_activate"}:
        left_out["lore entries that are switched off"] += 1
        return None
    cased = given.case_sensitive or more.get("case_sensitive") is True
    # SillyTavern sets `use_regex` on every entry, and writes real patterns between slashes.
    as_pattern = given.use_regex and "selectiveLogic" not in more
    also, unless = decorators.get("additional_keys", []), decorators.get("exclude_keys", [])
    if given.selective:
        (unless if more.get("selectiveLogic") in _EXCLUDING else also).extend(given.secondary_keys)
    # The V3 specification drops `constant` under `use_regex`, but SillyTavern sets that on all.
    constant = given.constant or "activate" in decorators
    keys, needed = ((), ()) if constant else (usable(given.keys), usable(also))
    text = macros.expand(DECORATOR.sub("", given.content))
    if not text or not (constant or (keys and (needed or not "".join(also).strip()))):
        left_out["lore entries with no text, or no usable key"] += 1
        return None
    if len(text) > LONGEST_ENTRY:
        left_out[f"the ends of lore entries over {LONGEST_ENTRY:,} characters"] += 1
    if any(map(more.get, _TIMINGS)) or more.get("probability") not in (None, 100, "100"):
        left_out["the chances, timings and groups of lore entries"] += 1
    return LoreEntry(
        text=text[:LONGEST_ENTRY],
        keys=keys,
        also=needed,
        unless=() if constant else usable(unless),
        constant=constant,
        case_sensitive=cased,
        priority=given.insertion_order if given.priority is None else given.priority,
    )


def _key(key: str, as_pattern: bool, cased: bool) -> str | None:
    """Even under `use_regex`, a key with none of a pattern's signs is matched as a word."""
    forms = [key]
    if as_pattern and not is_pattern(key) and _PATTERN_SIGNS.search(key):
        forms.insert(0, f"/{key}/{'' if cased else 'i'}")
    for form in forms:
        try:
            if len(form) <= LONGEST_KEY and USER not in form:
                pattern_size(form)
                return form
        except ValueError:
            continue  # such as "C++"
    return None


def _decorators(content: str, left_out: Counter[str]) -> dict[str, list[str]]:
    """Those that are followed, with their values. `@@@` stands in for an unknown one above it."""
    found: dict[str, list[str]] = {}
    settled = False
    for marks, name, values in DECORATOR.findall(content):
        if marks == "@@" or not settled:
            if settled := name in _FOLLOWED:
                found.setdefault(name, []).extend(values.split(","))
            else:
                left_out["lore decorators for position, role and timing"] += 1
    return found


def file_text(character: Character) -> str:
    sections = _SECTIONS.render(c=character, toml=toml_value)
    return "".join(
        [to_toml(character).rstrip(), "\n", sections, *map(_entry_text, character.lorebook.entries)]
    )


def entry_size(entry: LoreEntry) -> int:
    return len(_entry_text(entry).encode())


def _entry_text(entry: LoreEntry) -> str:
    return _ENTRY.render(fields=entry.model_dump(exclude_defaults=True), toml=toml_value)
