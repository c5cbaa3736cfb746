"""What the help desk did in a rehearsal, and what each character's model calls used."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from cachetools import FIFOCache

from quarkmind.model.chat.decisions import Action, Observation, Refusal
from quarkmind.model.knowledge.gap_groups import group_gaps
from quarkmind.model.knowledge.records import Gap
from quarkmind.model.llm import ModelReply
from quarkmind.model.record import HOUR
from quarkmind.model.rehearsal import HelpDesk
from quarkmind.model.topic import Envelope
from quarkmind.operators.chat.help_desk.tables import SOLVED, TAKEN_UP

_MOST_GAPS = 10_000
_ENDINGS = ("held back", "no answer", "solved", "taken up", "answered")
"""Where characters differ over a question, the later in this list counts."""


class HelpTally:
    def __init__(self, is_question: Callable[[Refusal], bool] = lambda _: False) -> None:
        """`is_question` tells whether a refusal with no decision is of a question at the desk."""
        self._is_question = is_question
        self._endings: dict[tuple[str, str], str] = {}  # by key, and a question's first message
        self._offered: dict[str, tuple[str, str]] = {}  # by decision
        self._gaps: FIFOCache[tuple[str, str, str], Gap] = FIFOCache(_MOST_GAPS)
        self._pings = 0

    @property
    def questions(self) -> Counter[str]:
        return Counter(self._endings.values())

    def add(self, envelopes: Iterable[Envelope]) -> None:
        for envelope in envelopes:
            record, key = envelope.value, envelope.key
            if type(record) is Observation and record.help_desk:
                self._offered[record.id] = key, record.asked[0]
                self._end(self._offered[record.id], "held back")
            elif type(record) is Action and record.id in self._offered:
                self._end(self._offered[record.id], "answered")
            elif type(record) is Action and record.role:
                self._pings += 1
            elif type(record) is Refusal:
                if question := self._offered.get(record.decision or ""):
                    self._end(question, _ending(record))
                elif self._is_question(record):
                    self._end((key, record.messages[0]), _ending(record))
            elif type(record) is Gap:
                self._gaps[key, record.character, record.sources[0].message] = record

    def finish(self) -> HelpDesk:
        return HelpDesk(self.questions, group_gaps(self._gaps.values()), self._pings)

    def _end(self, question: tuple[str, str], how: str) -> None:
        self._endings[question] = max(how, self._endings.get(question, how), key=_ENDINGS.index)


def _ending(refusal: Refusal) -> str:
    if refusal.reason in (TAKEN_UP.reason, SOLVED.reason):
        return "solved" if refusal.reason == SOLVED.reason else "taken up"
    return "no answer" if refusal.layer == "help desk" and refusal.decision else "held back"


@dataclass(slots=True)
class Used:
    prompt_tokens: int = 0
    answer_tokens: int = 0
    dollars: float = 0.0
    """As charged to the budget, with the rates for cached tokens."""
    decisions: int = 0


class Spending:
    def __init__(self) -> None:
        self._used: dict[str, dict[tuple[str, str, int], Used]] = defaultdict(
            lambda: defaultdict(Used)
        )

    def add(self, reply: ModelReply, channel: str) -> None:
        if reply.model and reply.usage.tokens:
            used = self._used[reply.account][reply.model, channel, reply.at // HOUR]
            used.prompt_tokens += reply.usage.prompt_tokens
            used.answer_tokens += reply.usage.completion_tokens
            used.dollars += reply.usage.cost
            used.decisions += reply.purpose == "decide"

    def of(self, character: str) -> dict[tuple[str, str, int], Used]:
        """By the model that answered, the channel, and the hour since the epoch."""
        return self._used[character]
