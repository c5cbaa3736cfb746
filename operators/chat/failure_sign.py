"""Shows people that their question was heard, when no answer can be had."""

from collections.abc import Iterator

from quarkmind.model.chat.decisions import Action
from quarkmind.model.chat.tables import Channel
from quarkmind.model.record import MINUTE
from quarkmind.model.table import Table
from quarkmind.operators.chat.records import Unanswered
from quarkmind.operators.chat.restraint import against_answering
from quarkmind.operators.durable.clock import Clock
from quarkmind.operators.stage import Operator, on, stage

SIGN = "⚠️"


@stage(emits=Action)
def sign_failures(channels: Table[Channel], clock: Clock) -> Operator:
    """React once to the last direct message of each person who went unanswered.

    A reaction notifies nobody else and adds no post, so an outage does not fill the channel.
    """

    def sign(unanswered: Unanswered) -> Iterator[Action]:
        member, channel, at = unanswered.member, channels.get(unanswered.channel), clock.now()
        direct = [x for x in unanswered.asked if x.human and x.attention[member.key] == "direct"]
        if not channel or next(against_answering(member, channel, direct, at), None):
            return
        for line in {line.author: line for line in direct}.values():
            yield Action(
                at=at,
                id=f"{member.server}/{member.key}/sign-{line.id}",
                character=member.key,
                kind="react",
                channel=unanswered.channel,
                target=line.id,
                text=SIGN,
                need=None,
                stock=True,
                mode=member.mode,
                expires=max(at, unanswered.expires or at) + 5 * MINUTE if member.live else None,
            )

    return on(Unanswered, sign)
