"""Keeps one person's direct messages from spending a character's whole budget."""

from collections.abc import Iterator

from reactivex import compose

from quarkmind.model.chat.decisions import Intent, Refusal
from quarkmind.model.chat.tables import Channel
from quarkmind.model.durable import Panes
from quarkmind.model.record import DAY
from quarkmind.model.spend import Spend
from quarkmind.model.table import Table
from quarkmind.operators.chat.records import Unanswered, Wake
from quarkmind.operators.chat.restraint import Objection
from quarkmind.operators.durable.aggregate import aggregate
from quarkmind.operators.durable.clock import Clock
from quarkmind.operators.durable.windows import Tumbling
from quarkmind.operators.stage import Operator, on, stage

_SPENT = Objection("budget", "these direct messages have had their share of today's budget")


@stage(emits=(Wake, Refusal, Unanswered))
def limit_dm_spend(spend: Table[Panes[Spend]], channels: Table[Channel], clock: Clock) -> Operator:
    """Refuse to wake in a DM whose answers have cost `dm_share` of the character's budget today.

    A DM is a key of its own. Keeps what each character's decisions cost there in this UTC day.
    """

    def admit(wake: Wake) -> Iterator[Wake | Refusal | Unanswered]:
        member, at = wake.member, clock.now()
        if channels[wake.channel].place.kind == "dm" and (row := spend.get(member.key)):
            spent, budget = row.panes.get(at // DAY, Spend()), member.character.budget
            share = member.character.restraint.dm_share
            if spent.tokens > share * budget.tokens or spent.dollars > share * budget.dollars:
                yield _SPENT.refusal(member, wake.channel, at, wake.asked)
                yield Unanswered(member, wake.channel, wake.asked)
                return
        yield wake

    def add(spent: Spend, intent: Intent) -> Spend:
        used = intent.usage
        return spent.plus(
            Spend(tokens=used.prompt_tokens + used.completion_tokens, dollars=used.cost)
        )

    return compose(
        on(Wake, admit),
        aggregate(
            Intent,
            spend,
            Tumbling(DAY),
            by=lambda intent: intent.character,
            zero=lambda _: Spend(),
            add=add,
            emit="never",
            at=clock.now,
            row=Panes,
        ),
    )
