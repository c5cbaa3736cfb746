"""What a character file may add to a voice: a profile, examples, lore and manners by channel.

These are fields of `Character` and not of `Persona`, so they stay with the chat processor.
An observation carries only the `Portrayal` that its one prompt needs.
"""

from collections.abc import Sequence
from typing import Annotated, Self

from pydantic import AfterValidator, Field, StringConstraints, model_validator

from quarkmind.model.lore_keys import pattern_size
from quarkmind.model.record import Record
from quarkmind.model.section import Section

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
    constant: bool = False
    """Whether it is always shown, whatever is said."""
    case_sensitive: bool = False
    """Whether its words must match in case."""
    priority: float = 0
    """When entries do not all fit, the lowest go first."""

    @property
    def all_keys(self) -> tuple[str, ...]:
        return (*self.keys, *self.also, *self.unless)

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


class Portrayal(Record):
    """The part of all this that one prompt shows."""

    profile: Profile = Profile()
    examples: tuple[Example, ...] = ()
    constant_lore: tuple[str, ...] = ()
    triggered_lore: tuple[str, ...] = ()
    manner: ChannelManner = ChannelManner()
