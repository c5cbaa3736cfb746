"""Erasing from the mind."""

from collections.abc import Iterator

from quarkmind.model.llm import ERASED
from quarkmind.model.mind.tables import MindTables
from quarkmind.model.provenance import Erase
from quarkmind.model.record import Record
from quarkmind.operators.flow.erasure import bury
from quarkmind.operators.flow.stage import Operator, after
from quarkmind.operators.mind.intent import failed


def forget(tables: MindTables) -> Operator:
    """Drop every row drawn from erased words, and pass the erasure on to the pool.

    Keyed by server. Keeps tombstones.
    """

    def erase(event: Erase) -> Iterator[Record]:
        bury(tables.tombstones, event)
        for name, question in tables.questions.items():
            if event.covers(question.request.sources):
                del tables.questions[name]
                yield failed(question.observation, ERASED)

    return after(Erase, erase)
