"""What a rehearsal adds up to, gathered from its records in bounded memory."""

from collections import Counter, defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from quarkmind.model.chat.decisions import Action, Attention, Intent, Refusal
from quarkmind.model.chat.events import Join, Message
from quarkmind.model.llm import EMBED, STOCK, MindReply
from quarkmind.model.record import DAY
from quarkmind.model.topic import Envelope
from quarkmind.sinks.reports.rehearsal.help_tally import HelpTally

MOST_SCENES = 300
_CONTEXT = 4


class Scene(NamedTuple):
    context: tuple[Message, ...]
    action: Action


@dataclass
class Tally:
    characters: dict[str, None] = field(default_factory=dict)
    first: int | None = None
    last: int = 0
    messages: int = 0
    attention: Counter[str] = field(default_factory=Counter)
    actions: Counter[str] = field(default_factory=Counter)
    """Answers, unprompted posts and decisions to wait."""
    days: defaultdict[int, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    refusals: Counter[str] = field(default_factory=Counter)
    calls: Counter[str] = field(default_factory=Counter)
    prompt_tokens: int = 0
    completion_tokens: int = 0
    stock: bool = False
    desk: HelpTally = field(default_factory=HelpTally)
    scenes: list[Scene] = field(default_factory=list)
    _stand_ins: set[str] = field(default_factory=set)
    _recent: defaultdict[str, deque[Message]] = field(
        default_factory=lambda: defaultdict(lambda: deque(maxlen=_CONTEXT))
    )

    @property
    def span_in_days(self) -> float:
        return (self.last - (self.first or 0)) / DAY

    def add(self, envelopes: Sequence[Envelope]) -> None:
        self.desk.add(envelopes)
        for envelope in envelopes:
            match envelope.value:
                case Message() as message:
                    self._hear(message)
                case Attention(attention=attention):
                    self.attention[attention] += 1
                case Action() as action:
                    self._act(action)
                case MindReply(model=str()) as reply if reply.purpose != EMBED:
                    self.calls[reply.purpose] += 1
                    self.prompt_tokens += reply.usage.prompt_tokens
                    self.completion_tokens += reply.usage.completion_tokens
                    self.stock |= reply.model == STOCK
                case Intent(kind="wait", failure=None):
                    self.actions["wait"] += 1
                case Refusal(layer=layer):
                    self.refusals[layer] += 1
                case Join() as join:
                    self.characters[join.character.name] = None
                    self._stand_ins |= {join.user} if join.mode == "rehearsal" else set()

    def _hear(self, message: Message) -> None:
        self._recent[message.channel.id].append(message)
        if message.author.id not in self._stand_ins:
            self.messages += 1
            self.first = message.at if self.first is None else self.first
            self.last = message.at

    def _act(self, action: Action) -> None:
        kind = "unprompted" if action.need else "answer"
        self.actions[kind] += 1
        self.days[action.at // DAY][kind] += 1
        if len(self.scenes) < MOST_SCENES:
            self.scenes.append(Scene(tuple(self._recent[action.channel]), action))
