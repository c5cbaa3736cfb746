"""Records the questions that a character's knowledge did not answer."""

from collections.abc import Iterator

from quarkmind.model.chat.decisions import Refusal
from quarkmind.model.knowledge.records import LONGEST_GAP, Gap
from quarkmind.model.table import ScanTable
from quarkmind.operators.mind.consulting import question_of
from quarkmind.operators.mind.records import Unanswered
from quarkmind.operators.mind.remembering import drop_oldest
from quarkmind.operators.stage import Operator, on, stage

MOST_GAPS = 2000


@stage(emits=(Gap, Refusal))
def record_gaps(gaps: ScanTable[Gap]) -> Operator:
    """Keep each such question for `knowledge gaps`, and say why the help desk stayed silent.

    Keyed by server. Keeps the latest 2,000.
    """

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
