"""What a character file may add to a voice: a profile, examples, lore and manners by channel.

These are fields of `Character` and not of `CharacterCore`, so they stay with the chat processor.
An observation carries only the `ProfileExcerpt` that its one prompt needs.
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Annotated, Any, Self

import re2
from pydantic import AfterValidator, Field, StringConstraints, model_validator

from quarkmind.model.record import Record, Section

_SLASHED = re.compile(r"/(.+)/([dgimsuvy]*)", re.DOTALL)
# Latin, Greek and Cyrillic. Other scripts often have no space around a word.
_LETTER = "[0-9A-Za-z\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u052f]"

# In characters.
LONGEST_PROFILE = 16_000
LONGEST_EXAMPLES = 6_000
LONGEST_ENTRY = 8_000
LONGEST_KEY = 200
LONGEST_LOREBOOK = 80_000

MOST_EXAMPLES = 30
MOST_ENTRIES = 300
MOST_KEYS = 100
MOST_PATTERN_STEPS = 2_000
LORE_TOKENS = 1_500


def is_pattern(key: str) -> bool:
    return bool(_SLASHED.fullmatch(key))


def pattern_size(key: str) -> int:
    """The steps that a key may take for each character of a text. Raises if it is invalid."""
    return int(_pattern(key).programsize) if is_pattern(key) else 0


def has_key(text: str, folded: str, key: str, case_sensitive: bool) -> bool:
    """A word matches whole, or with a plural ending. `folded` is the text, case-folded."""
    if is_pattern(key):
        return bool(_pattern(key).search(text))
    text, key = (text, key) if case_sensitive else (folded, key.casefold())
    return key in text and bool(_whole_word(key).search(text))


@lru_cache(maxsize=1024)
def _pattern(key: str) -> Any:
    """RE2 takes linear time, so a stranger's pattern cannot stall a partition."""
    body, _, flags = key[1:].rpartition("/")
    options = re2.Options()
    options.log_errors, options.max_mem, options.never_capture = False, 256 * 1024, True
    try:
        return re2.compile(f"(?{''.join(f for f in 'ims' if f in flags)}:{body})", options)
    except re2.error:
        raise ValueError("not a regular expression that RE2 takes") from None


@lru_cache(maxsize=4096)
def _whole_word(key: str) -> re.Pattern[str]:
    before = f"(?<!{_LETTER})" if re.match(_LETTER, key[0]) else ""
    after = f"(?:e?s)?(?!{_LETTER})" if re.match(_LETTER, key[-1]) else ""
    return re.compile(before + re.escape(key) + after)


def _is_a_key(key: str) -> str:
    pattern_size(key)
    return key


def _text(longest: int) -> StringConstraints:
    return StringConstraints(strip_whitespace=True, min_length=1, max_length=longest)


Key = Annotated[str, _text(LONGEST_KEY), AfterValidator(_is_a_key)]


class Profile(Section):
    """Who it is, in someone else's words, as from a character card. It is shown quoted."""

    description: str = ""
    """Its nature, looks and history."""
    personality: str = ""
    """A summary of its temper."""
    scenario: str = ""
    """The circumstances in which it talks."""

    @property
    def length(self) -> int:
        return len(self.description) + len(self.personality) + len(self.scenario)

    @model_validator(mode="after")
    def _fits(self) -> Self:
        if self.length > LONGEST_PROFILE:
            raise ValueError(
                f"description, personality and scenario have {self.length:,} characters together;"
                f" the limit is {LONGEST_PROFILE:,}"
            )
        return self


class Example(Section):
    """An exchange that shows how it talks."""

    user: str = ""
    """What someone says, if anything."""
    reply: Annotated[str, _text(LONGEST_EXAMPLES)]
    """What the character says."""

    @property
    def length(self) -> int:
        return len(self.user) + len(self.reply)


def _examples_fit(examples: Sequence[Example]) -> Sequence[Example]:
    if sum(example.length for example in examples) > LONGEST_EXAMPLES:
        raise ValueError(f"together they are over the limit of {LONGEST_EXAMPLES:,} characters")
    return examples


class ChannelManner(Section):
    """How it behaves in one channel and its threads."""

    voice: str = Field("", max_length=2000)
    """How it talks there. Where this differs from its usual voice, this wins."""
    rules: tuple[Annotated[str, _text(500)], ...] = Field((), max_length=10)
    """What it must and must not do there, addressed to the model."""


class LoreEntry(Section):
    """A piece of background, shown when the talk touches it."""

    text: Annotated[str, _text(LONGEST_ENTRY)]
    """What the model is shown, quoted."""
    keys: tuple[Key, ...] = Field((), max_length=MOST_KEYS)
    """Any of these brings it up: a word, a phrase, or "/a regular expression/i"."""
    also: tuple[Key, ...] = Field((), max_length=MOST_KEYS)
    """If given, one of these must be said as well."""
    unless: tuple[Key, ...] = Field((), max_length=MOST_KEYS)
    """Any of these keeps it out."""
    also_all: tuple[Key, ...] = Field((), max_length=MOST_KEYS)
    """All of these must be said as well."""
    unless_all: tuple[Key, ...] = Field((), max_length=MOST_KEYS)
    """These keep it out when all of them are said."""
    constant: bool = False
    """Whether it is always shown, whatever is said."""
    case_sensitive: bool = False
    """Whether its words must match in case."""
    priority: float = 0
    """When entries do not all fit, the lowest go first."""

    @property
    def all_keys(self) -> tuple[str, ...]:
        return (*self.keys, *self.also, *self.unless, *self.also_all, *self.unless_all)

    @model_validator(mode="after")
    def _can_be_shown(self) -> Self:
        if not (self.keys or self.constant):
            raise ValueError("give it keys, or constant = true")
        return self


class Lorebook(Section):
    """Background that is shown only when it is needed."""

    tokens: int = Field(LORE_TOKENS, ge=20, le=8000)
    """The most lore in one prompt. Constant entries leave a third of it to any others."""
    scan_depth: int = Field(4, ge=0, le=50)
    """How many of the latest lines are searched for keys. Those that it answers always are."""
    recursive: bool = False
    """Whether one entry's text can bring up another."""
    entries: tuple[LoreEntry, ...] = Field((), max_length=MOST_ENTRIES)
    """In the order in which they are shown."""

    @model_validator(mode="after")
    def _fits(self) -> Self:
        keys = [key for entry in self.entries for key in entry.all_keys]
        if sum(map(len, [*keys, *(entry.text for entry in self.entries)])) > LONGEST_LOREBOOK:
            raise ValueError(f"its texts and keys are over {LONGEST_LOREBOOK:,} characters")
        if sum(map(pattern_size, keys)) > MOST_PATTERN_STEPS:
            raise ValueError("its regular expressions are too many or too large")
        return self


Examples = Annotated[
    tuple[Example, ...], Field(max_length=MOST_EXAMPLES), AfterValidator(_examples_fit)
]
ChannelManners = Annotated[dict[Annotated[str, _text(101)], ChannelManner], Field(max_length=30)]


class ProfileExcerpt(Record):
    """The part of all this that one prompt shows."""

    profile: Profile = Profile()
    examples: tuple[Example, ...] = ()
    constant_lore: tuple[str, ...] = ()
    triggered_lore: tuple[str, ...] = ()
    manner: ChannelManner = ChannelManner()
