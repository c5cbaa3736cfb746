"""Records the questions that a character's knowledge did not answer."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated

from quarkmind.model.chat.decisions import Refusal
from quarkmind.model.knowledge.records import LONGEST_GAP, Gap
from quarkmind.model.table import ScanTable
from quarkmind.operators.mind.deciding.consulting import question_of
from quarkmind.operators.mind.deciding.tables import Unanswered
from quarkmind.operators.mind.memory.remembering import drop_oldest
from quarkmind.operators.stage import Operator, on, stage
from quarkmind.operators.tables.rules import InPlace, Times, Words

MOST_GAPS = 2000


@dataclass(frozen=True)
class GapTables:
    gaps: Annotated[  # by message/character
        ScanTable[Gap],
        Words(
            text="question",
            called="question that it could not answer",
            edit=lambda gap, edit: gap.but(question=edit.text[:LONGEST_GAP]),
        ),
        InPlace(of=lambda gap: gap.channel),
        Times(calendar=True),
    ]


@stage(emits=(Gap, Refusal))
def record_gaps(tables: GapTables) -> Operator:
    """Keep each such question for `knowledge gaps`, and say why the help desk stayed silent.

    Keyed by server. Keeps the latest 2,000.
    """
    gaps = tables.gaps

    def record(unanswered: Unanswered) -> Iterator[Gap | Refusal]:
        seen = unanswered.observation
        gap = Gap(
            at=seen.at,
            character=seen.character,
            channel=seen.channel.id,
            question=question_of(seen)[:LONGEST_GAP],
            reason=unanswered.reason,
            sources=tuple(source for source in seen.sources if source.message in seen.asked),
        )
        drop_oldest(gaps, MOST_GAPS, lambda row: row.at)
        gaps[f"{seen.asked[0]}/{seen.character}"] = gap
        yield gap
        if seen.help_desk:
            yield Refusal(
                at=seen.at,
                character=seen.character,
                channel=seen.channel.id,
                layer="help desk",
                reason=unanswered.reason,
                messages=seen.asked,
                decision=seen.id,
            )

    return on(Unanswered, record)
