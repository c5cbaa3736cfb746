"""Tells when all of a game's verdicts are in, in whatever order their topics are read."""

from quarkmind.model.game.advice import Advice, Compliance, Outcome
from quarkmind.model.game.review import Review
from quarkmind.model.record import Record


class Ending:
    def __init__(self) -> None:
        self._review: Review | None = None
        self._expected: int | None = None
        self._advised: set[str] = set()
        self._judged: set[str] = set()

    def note(self, record: Record) -> None:
        if isinstance(record, Advice):
            self._advised.add(record.id)
        elif isinstance(record, Outcome):
            self._judged.add(record.advice)
        elif isinstance(record, Review):
            self._review = record
        elif isinstance(record, Compliance):
            self._expected = (
                record.endorsed + record.challenged + record.neutral + record.superseded
            )

    @property
    def complete(self) -> bool:
        if self._review is None:
            return False
        all_in = self._expected == len(self._advised) == len(self._judged)
        return all_in or self._review.setup.mode == "ai"
