"""Tells the staff channel each week which pages to write."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated

from reactivex import compose

from quarkmind.model.chat import markup
from quarkmind.model.chat.audience import joined
from quarkmind.model.chat.decisions import Action
from quarkmind.model.chat.events import Place
from quarkmind.model.durable import Due, Timer
from quarkmind.model.knowledge.gap_groups import GapGroup, group_gaps
from quarkmind.model.knowledge.records import Gap
from quarkmind.model.provenance import one_for_each_author
from quarkmind.model.record import DAY
from quarkmind.model.table import Table
from quarkmind.model.wording import plural, shorten
from quarkmind.operators.chat.audiences import Audiences
from quarkmind.operators.chat.help_desk.gaps import DISLIKE, GapTables
from quarkmind.operators.chat.history.tables import History
from quarkmind.operators.chat.membership import Members
from quarkmind.operators.durable.timers import Timers
from quarkmind.operators.stage import Operator, before, on, stage
from quarkmind.operators.tables.rules import Times

WEEK = 7 * DAY
_SUBJECTS, _LONGEST_EXAMPLE = 5, 120


class NoteDue(Due):
    character: str


@dataclass(frozen=True)
class NoteTables:
    note_timers: Annotated[Table[Timer[NoteDue]], Times()]  # by character


@stage(emits=Action)
def post_weekly_note(
    tables: NoteTables, kept: GapTables, members: Members, history: History, audiences: Audiences
) -> Operator:
    """A week after a gap, list that week's. A week with none has no note. No model writes it.

    Keyed by server, on its clock. Only questions that the staff channel may be shown are counted.
    """
    timers = Timers(tables.note_timers, NoteDue)

    def begin_week(gap: Gap) -> None:
        if members[gap.character].staff_channel and timers.due_at(gap.character) is None:
            timers.set(gap.character, gap.at + WEEK, NoteDue(character=gap.character))

    def post(due: NoteDue) -> Iterator[Action]:
        member = members[due.character]
        if not (member.present and (channel := member.staff_channel)):
            return
        place = known.place if (known := history.channels.get(channel)) else Place(id=channel)
        showable = audiences.showable(member.character, place)
        recent = (
            g for g in kept.gaps.values() if g.character == member.key and g.at >= due.at - WEEK
        )
        if not (groups := group_gaps(g for g in recent if showable.allows(g.scope or g.channel))):
            return
        shown = [gap for group in groups[:_SUBJECTS] for gap in group.gaps]
        examples = [group.gaps[0].sources[0] for group in groups[:_SUBJECTS]]
        worded = [source for gap in shown for source in gap.sources]
        worded += (source for gap in shown for one in gap.searched for source in one.sources)
        sources = one_for_each_author([*examples, *worded], whole=len(examples))
        members.expect_echo(channel, member, sources, due.until)
        yield member.stock_action(
            f"gaps-{due.at // DAY}",
            due.until,
            due.until + DAY,
            kind="send",
            channel=channel,
            parent=place.parent,
            target=None,
            text="\n".join(_note(member.server, groups)),
            scope=joined(gap.scope or gap.channel for gap in shown),
            sources=sources,
        )

    return compose(before(Gap, begin_week), timers.fire(), on(NoteDue, post))


def _note(server: str, groups: Sequence[GapGroup]) -> Iterator[str]:
    total, disliked = sum(len(one.gaps) for one in groups), sum(one.disliked for one in groups)
    bad = f", counting {disliked:,} where my answer got a {DISLIKE}" * bool(disliked)
    yield f"This week I had no good answer to {plural(total, 'question')}{bad}. Pages to write:"
    for group in groups[:_SUBJECTS]:
        first = group.gaps[0]
        link = markup.message_link(server, first.channel, first.sources[0].message)
        subject = f"{markup.literal(group.subject)}, " * bool(group.subject)
        count = (
            f"{plural(len(group.gaps), 'question')} from {plural(group.people, 'person', 'people')}"
        )
        example = markup.literal(shorten(group.question, _LONGEST_EXAMPLE))
        yield f"- {subject}{count}: {example} {link}".rstrip()
    if len(groups) > _SUBJECTS:
        yield f"And {plural(len(groups) - _SUBJECTS, 'more subject')}."
