"""What the help desk did in a rehearsal, and what the knowledge lacked."""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field

from quarkmind.model.chat.decisions import Action, Observation, Refusal
from quarkmind.model.knowledge.gap_groups import group_gaps
from quarkmind.model.knowledge.records import Gap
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
