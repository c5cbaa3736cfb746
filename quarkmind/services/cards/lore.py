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
# By SillyTavern's `selectiveLogic`: AND ANY, NOT ALL, NOT ANY and AND ALL.
_LOGIC = {"0": "also", "1": "unless_all", "2": "unless", "3": "also_all"}
# Settings of an entry that change when it is shown, each with the values that change nothing.
_UNFOLLOWED: dict[str, dict[str, tuple[object, ...]]] = {
    "the chances, timings and groups of lore entries": {
        "probability": (100, "100"),
        **dict.fromkeys(("sticky", "cooldown", "delay", "group"), (0, "")),
    },
    "the rules of single lore entries for where their keys are looked for": {
        "scan_depth": (),
        "match_whole_words": (True,),
        "triggers": ([],),
        **dict.fromkeys(("exclude_recursion", "prevent_recursion", "delay_until_recursion"), (0,)),
        **dict.fromkeys(("vectorized", "match_scenario", "match_creator_notes"), (0,)),
        **dict.fromkeys(("match_character_description", "match_character_personality"), (0,)),
        **dict.fromkeys(("match_persona_description", "match_character_depth_prompt"), (0,)),
    },
}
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
    written = _conditions(given, decorators, left_out)
    # The V3 specification drops `constant` under `use_regex`, but SillyTavern sets that on all.
    constant = given.constant or "activate" in decorators
    keys = {} if constant else {field: usable(its) for field, its in written.items()}
    text = macros.expand(DECORATOR.sub("", given.content))
    needed = ["keys", *(name for name in ("also", "also_all") if written.get(name))]
    # Without one of its keys, a list that must be said whole would be another condition.
    lacks_one = any(len(its) < len({*written[f]}) for f, its in keys.items() if f.endswith("_all"))
    if not text or lacks_one or not (constant or all(map(keys.get, needed))):
        left_out["lore entries with no text, or without a key that they need"] += 1
        return None
    if len(text) > LONGEST_ENTRY:
        left_out[f"the ends of lore entries over {LONGEST_ENTRY:,} characters"] += 1
    for what, settings in _UNFOLLOWED.items():
        left_out[what] += any(more.get(name) not in (None, *off) for name, off in settings.items())
    return LoreEntry(
        text=text[:LONGEST_ENTRY],
        constant=constant,
        case_sensitive=cased,
        priority=given.insertion_order if given.priority is None else given.priority,
        **keys,
    )


def _conditions(
    given: BookEntry, decorators: dict[str, list[list[str]]], left_out: Counter[str]
) -> dict[str, list[str]]:
    """Its keys as they are written, by the field that they go into."""
    groups = [("keys", given.keys)]
    groups += [("also", keys) for keys in decorators.get("additional_keys", ())]
    groups += [("unless", keys) for keys in decorators.get("exclude_keys", ())]
    if given.selective:
        logic = given.extensions.get("selectiveLogic", getattr(given, "selectiveLogic", None))
        field = _LOGIC.get(str(logic or 0).removesuffix(".0"))
        left_out["secondary keys of lore entries, under an unknown logic"] += not field
        groups += [(field, given.secondary_keys)] if field else []
    fields: dict[str, list[str]] = {}
    for field, keys in groups:
        keys = [key.strip() for key in keys if key.strip()]
        if field == "also" and keys and fields.get(field):  # each such group must hold
            if len(keys) > 1:
                left_out["a lore entry's further lists of additional keys"] += 1
                continue
            field = "also_all"
        fields.setdefault(field, []).extend(keys)
    return fields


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


def _decorators(content: str, left_out: Counter[str]) -> dict[str, list[list[str]]]:
    """Those that are followed, with their values. `@@@` stands in for an unknown one above it."""
    found: dict[str, list[list[str]]] = {}
    settled = False
    for marks, name, values in DECORATOR.findall(content):
        if marks == "@@" or not settled:
            if settled := name in _FOLLOWED:
                found.setdefault(name, []).append(values.split(","))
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
