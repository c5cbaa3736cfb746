"""What the help desk did in a rehearsal, and what each character's model calls used."""

from collections import defaultdict, deque
from collections.abc import Iterable
from dataclasses import dataclass, field

from quarkmind.model.chat.decisions import Action, Observation, Refusal
from quarkmind.model.knowledge.gap_groups import group_gaps
from quarkmind.model.knowledge.records import Gap
from quarkmind.model.llm import ModelReply
from quarkmind.model.record import HOUR
from quarkmind.model.rehearsal import HelpDesk
from quarkmind.model.topic import Envelope
from quarkmind.operators.chat.help_desk.tables import LEFT_TO_PEOPLE

_MOST_GAPS = 10_000


@dataclass
class HelpTally:
    left_to_people: int = 0
    """Questions that someone took up, or their author solved, within the wait."""
    offered: int = 0
    """Those that nobody took up, which it then looked up."""
    answered: int = 0
    gaps: deque[Gap] = field(default_factory=lambda: deque(maxlen=_MOST_GAPS))
    _decisions: set[str] = field(default_factory=set)

    def add(self, envelopes: Iterable[Envelope]) -> None:
        for envelope in envelopes:
            record = envelope.value
            if type(record) is Observation and record.help_desk:
                self.offered += 1
                self._decisions.add(record.id)
            elif type(record) is Action:
                self.answered += record.id in self._decisions
            elif type(record) is Refusal:
                self.left_to_people += record.reason in LEFT_TO_PEOPLE and not record.decision
            elif type(record) is Gap:
                self.gaps.append(record)

    def finish(self) -> HelpDesk:
        return HelpDesk(self.left_to_people, self.offered, self.answered, group_gaps(self.gaps))


@dataclass(slots=True)
class Used:
    prompt_tokens: int = 0
    answer_tokens: int = 0
    dollars: float = 0.0
    """As charged to the budget, with the rates for cached tokens."""
    decisions: int = 0


class Spending:
    def __init__(self) -> None:
        self._used: dict[str, dict[str, dict[int, Used]]] = defaultdict(
            lambda: defaultdict(lambda: defaultdict(Used))
        )

    def add(self, reply: ModelReply) -> None:
        if reply.model and reply.usage.tokens:
            used = self._used[reply.account][reply.model][reply.at // HOUR]
            used.prompt_tokens += reply.usage.prompt_tokens
            used.answer_tokens += reply.usage.completion_tokens
            used.dollars += reply.usage.cost
            used.decisions += reply.purpose == "decide"

    def of(self, character: str) -> dict[str, dict[int, Used]]:
        """By the model that answered, and then by the hour since the epoch."""
        return self._used[character]
