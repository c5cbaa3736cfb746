"""One game's records, gathered so that it can be shown as a whole."""

from dataclasses import dataclass, field

from quarkmind.model.game.advice import Advice, Commentary, Compliance, Outcome
from quarkmind.model.game.frame import Frame
from quarkmind.model.game.moments import Moment, Summary
from quarkmind.model.game.review import Briefing, Notice, Review
from quarkmind.model.record import Record


@dataclass
class GameLog:
    briefing: Briefing
    frames: list[Frame] = field(default_factory=list)
    """Only the fresh ones."""
    notices: list[Notice] = field(default_factory=list)
    story: list[Moment | Summary | Advice] = field(default_factory=list)
    commentary: list[Commentary] = field(default_factory=list)
    outcomes: dict[str, Outcome] = field(default_factory=dict)
    compliance: Compliance | None = None
    review: Review | None = None

    def add(self, record: Record) -> None:
        if type(record) is Frame:
            if record.fresh:
                self.frames.append(record)
        elif isinstance(record, Moment | Summary | Advice):
            self.story.append(record)
        elif isinstance(record, Outcome):
            self.outcomes[record.advice] = record
        elif isinstance(record, Commentary):
            self.commentary.append(record)
        elif isinstance(record, Notice):
            self.notices.append(record)
        elif isinstance(record, Compliance):
            self.compliance = record
        elif isinstance(record, Review):
            self.review = record

    @property
    def advice(self) -> list[tuple[Advice, Outcome]]:
        return [(a, self.outcomes[a.id]) for a in self.story if isinstance(a, Advice)]
