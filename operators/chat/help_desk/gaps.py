"""Records the questions that a character did not answer, and the answers that got a 👎."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import dropwhile, takewhile
from typing import Annotated

from reactivex import compose

from quarkmind.model.chat.access import lists
from quarkmind.model.chat.audience import channels_in
from quarkmind.model.chat.decisions import Lack
from quarkmind.model.chat.events import Reaction
from quarkmind.model.knowledge.records import LONGEST_GAP, Gap
from quarkmind.model.questions import needs_looking_up, subject_terms
from quarkmind.model.table import ScanTable
from quarkmind.operators.chat.deciding.tables import Stumped
from quarkmind.operators.chat.help_desk.tables import HelpDesk
from quarkmind.operators.chat.history.lines import Line
from quarkmind.operators.chat.history.tables import History
from quarkmind.operators.chat.membership import Members, Membership
from quarkmind.operators.durable.clock import Clock
from quarkmind.operators.mind.memory.remembering import drop_oldest
from quarkmind.operators.stage import Operator, before, on, stage
from quarkmind.operators.tables.rules import InPlace, Times, Words

MOST_GAPS = 2000
DISLIKE = "👎"


@dataclass(frozen=True)
class GapTables:
    gaps: Annotated[  # by message/character
        ScanTable[Gap],
        Words(
            text="question",
            called="question that it could not answer",
            edit=lambda gap, edit: gap.but(question=edit.text[:LONGEST_GAP]),
        ),
        Words(within="searched", called="search that was made from a conversation with you in it"),
        InPlace(of=lambda gap: (gap.channel, *channels_in(gap.scope))),
        Times(calendar=True),
    ]


@dataclass(slots=True)
class ForPeople:
    """A question that is left without a good answer."""

    member: Membership
    channel: str
    asked: tuple[Line, ...]
    disliked: bool = False


@stage(emits=(Gap, ForPeople))
def record_gaps(
    tables: GapTables, desk: HelpDesk, members: Members, history: History, clock: Clock
) -> Operator:
    """Keep the latest 2,000, for `knowledge gaps` and the weekly note. Keyed by server."""
    gaps = tables.gaps

    def stumped(event: Stumped) -> Iterator[Gap | ForPeople]:
        member, decision, lack = event.member, event.decision, event.lack
        if not (asked := decision.asked):  # it was erased meanwhile
            return
        if lack and decision.cut:  # or edited
            lack = Lack(reason=lack.reason, question=" ".join(line.text for line in asked))
        if lack:
            yield record(member, decision.channel, asked, lack)
        question = desk.find(decision.channel, member.key, asked[0].id)
        if not decision.help_desk or (question and question.state == "offered"):
            yield ForPeople(member, decision.channel, asked)

    def dislike(reaction: Reaction) -> Iterator[Gap | ForPeople]:
        if not reaction.emoji.startswith(DISLIKE):
            return
        for member in members.present():
            if member.character.has_knowledge and not member.blocks(reaction.user):
                yield from note_dislike(member, reaction)

    def note_dislike(member: Membership, reaction: Reaction) -> Iterator[Gap | ForPeople]:
        channel = reaction.channel
        if not (asked := _answered_by(history, member, channel, reaction.message)):
            return
        place = history.channels[channel].place
        text = f"{place.name}\n" * (asked.id == place.id) + asked.text
        known = (gap for _, gap in gaps.holding([asked.id]) if gap.character == member.key)
        is_new = not any(asked.source in gap.sources for gap in known)
        at_desk = lists(member.character.help_in, place) and subject_terms(text)
        if is_new and (at_desk or needs_looking_up(text)):
            lack = Lack(reason=f"its answer got a {DISLIKE}", question=text)
            yield record(member, channel, [asked], lack, disliked=True)
            yield ForPeople(member, channel, (asked,), disliked=True)

    def record(
        member: Membership, channel: str, asked: Sequence[Line], lack: Lack, disliked: bool = False
    ) -> Gap:
        drop_oldest(gaps, MOST_GAPS, lambda row: row.at)
        gap = gaps[f"{asked[0].id}/{member.key}"] = Gap(
            at=clock.now(),
            character=member.key,
            channel=channel,
            scope=history.channels[channel].place.scope,
            question=lack.question[:LONGEST_GAP],
            searched=lack.searched,
            reason=lack.reason,
            disliked=disliked,
            sources=tuple(line.source for line in asked),
        )
        return gap

    return compose(on(Stumped, stumped), before(Reaction, dislike))


def _answered_by(history: History, member: Membership, channel: str, post: str) -> Line | None:
    """What one of its posts replies to. Of a long answer, only the first part is a reply."""
    lines = dropwhile(lambda line: line.id != post, history.newest_first(channel))
    own = takewhile(lambda line: line.author == member.user, lines)
    target = next((line.reply_to for line in own if line.reply_to), None)
    asked = history.find(channel, target) if target else None
    return asked if asked and asked.human else None
