"""Follows each message of a rehearsal to its answer, or to the reason that it got none."""

from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Generic, TypeVar

from quarkmind.model.chat.content import quote
from quarkmind.model.chat.decisions import Action, Attention, Refusal
from quarkmind.model.chat.events import Message
from quarkmind.model.rehearsal import Ignored, Scene

Item = TypeVar("Item")

_FOLLOWED = 5000  # the latest messages; an older one's outcome is final
_LINES_BEFORE = 3
_EXAMPLES = 3

_FOR_OTHERS = "nobody was talking to it"
_NOT_FOR_IT = {
    "from a bot": "the author is a bot",
    "it was named": "it was named in talk with someone else",
}
_ADDED = "it adds to a question at the help desk"
_STILL_WAITING = "it was still waiting for its turn at the end"


class EvenSample(Generic[Item]):
    """Gives `size` items at about even steps, with the first and the last. Holds twice as many."""

    def __init__(self, size: int) -> None:
        self.total = 0
        self._size, self._step = size, 1
        self._kept: list[Item] = []

    def add(self, item: Item) -> None:
        self._last = item
        if self.total % self._step == 0:
            self._kept.append(item)
            if len(self._kept) > 2 * self._size:
                del self._kept[1::2]
                self._step *= 2
        self.total += 1

    def items(self) -> list[Item]:
        kept = [*self._kept, self._last] if (self.total - 1) % self._step else self._kept
        if len(kept) <= self._size:
            return list(kept)
        return [kept[round(n * (len(kept) - 1) / (self._size - 1))] for n in range(self._size)]


class Rank(IntEnum):
    """Of several things that happened to a message, the highest is its outcome."""

    UNHEARD = 0
    AMBIENT = 1
    ELEVATED = 2
    DIRECT = 3
    WAITED = 4
    REFUSED = 5
    ANSWERED = 6


_RANKS = {"ambient": Rank.AMBIENT, "elevated": Rank.ELEVATED, "direct": Rank.DIRECT}


@dataclass(slots=True)
class _Followed:
    message: Message
    before: tuple[Message, ...]
    parent: Message | None
    """What it replies to."""
    adds_to_question: bool = False
    attention: str = ""
    rank: Rank = Rank.UNHEARD
    reason: str = ""
    character: str | None = None

    @property
    def shown(self) -> Message:
        """With what it replies to as its context."""
        return self.message.but(context=(quote(self.parent),)) if self.parent else self.message


class Outcomes:
    """Holds the latest messages, and counts each one's outcome as it leaves."""

    def __init__(self) -> None:
        self.heard: Counter[str] = Counter()
        self.answered = 0
        self._followed: OrderedDict[str, _Followed] = OrderedDict()
        self._latest: defaultdict[str, deque[Message]] = defaultdict(
            lambda: deque(maxlen=_LINES_BEFORE)
        )
        self._ignored: defaultdict[tuple[str, str | None], EvenSample[_Followed]] = defaultdict(
            lambda: EvenSample(_EXAMPLES)
        )

    def add(self, message: Message) -> None:
        """A line of a channel. It has an outcome only if it is then given attention."""
        latest = self._latest[message.channel.id]
        replied_to = self._followed.get(message.reply_to or "")
        parent = replied_to.message if replied_to else None
        self._followed[message.id] = _Followed(message, tuple(latest), parent)
        latest.append(message)
        if len(self._followed) > _FOLLOWED:
            self._count(self._followed.popitem(last=False)[1])

    def attend(self, attention: Attention) -> None:
        followed, rank = self._followed[attention.message], _RANKS[attention.attention]
        if rank > followed.rank:
            followed.attention, followed.rank = attention.attention, rank
            if rank is Rank.DIRECT:
                followed.reason, followed.character = _STILL_WAITING, attention.character
            else:
                followed.reason = _NOT_FOR_IT.get(attention.reason, _FOR_OTHERS)

    def decide(self, messages: Iterable[str], rank: Rank, character: str, reason: str = "") -> None:
        for name in messages:
            if (followed := self._followed.get(name)) and rank >= followed.rank:
                followed.rank, followed.reason, followed.character = rank, reason, character

    def is_at_help_desk(self, refusal: Refusal) -> bool:
        """Nothing else holds back an answer to a message that was not meant for it."""
        if not refusal.messages or refusal.decision or refusal.layer == "repeat":
            return False
        first = self._followed.get(refusal.messages[0])
        return refusal.layer == "help desk" or bool(first and first.attention == "ambient")

    def join(self, question: Sequence[str]) -> None:
        """These messages are one question, which is to be counted under its reason once."""
        for followed in filter(None, map(self._followed.get, question[1:])):
            followed.adds_to_question = True

    def scene(self, action: Action) -> Scene:
        """It lacks any message that is no longer held, as that of a reminder may be."""
        asked = [self._followed[name] for name in answered_by(action) if name in self._followed]
        asked.sort(key=lambda followed: followed.message.at)
        before = asked[0].before if asked else tuple(self._latest[action.channel])
        return Scene(action, before, tuple([followed.shown for followed in asked]))

    def finish(self) -> list[Ignored]:
        """Count the messages still held. The most frequent reason comes first."""
        while self._followed:
            self._count(self._followed.popitem(last=False)[1])
        ignored = [
            Ignored(*why, each.total, [one.shown for one in each.items()])
            for why, each in self._ignored.items()
        ]
        return sorted(ignored, key=lambda one: -one.messages)

    def _count(self, followed: _Followed) -> None:
        if followed.attention:
            self.heard[followed.attention] += 1
            if followed.rank is Rank.ANSWERED:
                self.answered += 1
            else:
                reason = _ADDED if followed.adds_to_question else followed.reason
                self._ignored[reason, followed.character].add(followed)


def answered_by(action: Action) -> tuple[str, ...]:
    if action.target is None or action.target in action.asked:
        return action.asked
    return (*action.asked, action.target)
