"""What a rehearsal did, and its forecast. The terminal and the page both show these."""

from collections import Counter
from typing import Literal, NamedTuple

from quarkmind.model.chat.decisions import Action
from quarkmind.model.chat.events import Message
from quarkmind.model.knowledge.gap_groups import GapGroup
from quarkmind.model.record import DAY, MINUTE

WEEK, MONTH = 7, 30
"""In days."""
SHORTEST_PERIOD = 15 * MINUTE / DAY
"""In days. A shorter history is taken as this long, since a few seconds set no rate."""


class Scene(NamedTuple):
    action: Action
    before: tuple[Message, ...]
    """The last lines before `asked`, or before an unprompted post."""
    asked: tuple[Message, ...]
    """The messages that it answers."""


class Scenes(NamedTuple):
    """Some of the actions of one kind, at even steps from the first to the last."""

    shown: list[Scene]
    total: int


class Ignored(NamedTuple):
    """The messages that nobody answered for one reason."""

    reason: str
    character: str | None
    """The one that held back. None if the messages asked nothing of any."""
    messages: int
    examples: list[Message]


TroubleKind = Literal["budget", "model", "answer", "processor"]
"""With `model` a call failed. With `answer` it was made, and its answer was of no use."""


class Trouble(NamedTuple):
    """Failures of one kind."""

    kind: TroubleKind
    times: int
    first_at: int
    first_cause: str


class HelpDesk(NamedTuple):
    questions: Counter[str]
    """By how they ended: `taken up`, `solved`, `answered`, `no answer` or `held back`."""
    gaps: list[GapGroup]
    """Those with no answer, and any such that were put to the character itself."""
    pings: int = 0
    """How often it would have called `help_role`."""


class Rehearsal(NamedTuple):
    heard: Counter[str]
    """Messages by the highest attention class that they got, and `own` for the character's."""
    repeats: int
    """Messages that were dropped, as they had been heard before, or may have been."""
    late: int
    """Messages from before what the home had already replayed."""
    first: int | None
    last: int | None
    did: Counter[str]
    """Actions by kind, with `wait` and `refusal`. The sign of a failure is no action here."""
    answered: int
    """Messages that got an answer. One action may answer several."""
    answers: Scenes
    unprompted: Scenes
    by_day: dict[int, Counter[str]]
    """The `answers` and `unprompted` posts of each UTC day that has any."""
    ignored: list[Ignored]
    held_back: Counter[str]
    """Why it made no unprompted post when it wanted to."""
    calls: Counter[str]
    """By purpose."""
    troubles: list[Trouble]
    """Those that left it incomplete."""
    rare_trouble: Trouble | None
    """A few unusable answers, which a live character would get and pay for too."""
    desk: HelpDesk
    stock: bool
    """Whether the built-in responder gave any answer."""
    stands_in_for: str | None
    """The name of the author whose place the first character took."""

    @property
    def is_empty(self) -> bool:
        return self.first is None

    @property
    def already_replayed(self) -> bool:
        return self.is_empty and self.repeats > 0

    @property
    def is_incomplete(self) -> bool:
        return bool(self.troubles or self.late)


class Period(NamedTuple):
    """The recent history of the busiest channel, which tells how much was exported."""

    first: int
    last: int
    channels: int
    older: int
    """Messages that set no rate, as they lie over a month before their channel's last."""
    ended: tuple[str, ...] = ()
    """The names of channels whose last message is over a month before the history's."""
    brief: tuple[str, ...] = ()
    """Of those whose short spell of talk is spread over the period."""

    @property
    def days(self) -> float:
        return (self.last - self.first) / DAY


Spread = Literal["hours", "guess", "days", "weeks"]
"""Where the ends of a range come from. It depends on the length of the period."""


class Range(NamedTuple):
    """An amount for a month."""

    low: float
    likely: float | None
    """None if the history is too short to say."""
    high: float


class Cost(NamedTuple):
    """A month of one character, or of the whole cast. Both ranges are held to the budget."""

    dollars: Range | None
    """None if a price is unknown."""
    tokens: Range
    dollar_cap: float
    token_cap: float
    reaches_cap: bool
    """Whether the budget would stop it, at the top of the range or on a day of this history."""
    dollars_uncapped: float | None
    """The top of the range if there were no budget."""


class CharacterCost(NamedTuple):
    name: str
    models: tuple[str, ...]
    """Those that it is priced at: its own, and any fallback that answered."""
    unpriced: tuple[str, ...]
    answers: int
    unprompted: int
    cost: Cost


class Forecast(NamedTuple):
    period: Period
    spread: Spread
    total: Cost
    characters: list[CharacterCost]
    omits_embeddings: bool
    """Whether a hosted embedding model is in use, whose cost is not counted."""
