"""Keeps one person's direct messages from spending a character's whole budget."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated

from quarkmind.model.chat.decisions import Intent, Refusal
from quarkmind.model.durable import Panes
from quarkmind.model.record import DAY
from quarkmind.model.spend import Spend
from quarkmind.model.table import Table
from quarkmind.operators.chat.deciding.tables import Unanswered, Wake
from quarkmind.operators.chat.history.tables import History
from quarkmind.operators.chat.restraint import Objection
from quarkmind.operators.durable.aggregate import aggregate
from quarkmind.operators.durable.clock import Clock
from quarkmind.operators.durable.shapes import Tumbling
from quarkmind.operators.stage import Operator, on, stage
from quarkmind.operators.tables.rules import Times

_SPENT = Objection("budget", "these direct messages have had their share of today's budget")


@dataclass(frozen=True)
class SpendTables:
    dm_spend: Annotated[Table[Panes[Spend]], Times(days="panes")]  # by character


@stage()
def count_spend(tables: SpendTables, clock: Clock) -> Operator:
    """Keeps what each character's decisions cost under this key in this UTC day."""

    def add(spent: Spend, intent: Intent) -> Spend:
        return spent.plus(Spend(tokens=intent.usage.tokens, dollars=intent.usage.cost))

    return aggregate(
        Intent,
        tables.dm_spend,
        Tumbling(DAY),
        by=lambda intent: intent.character,
        zero=lambda _: Spend(),
        add=add,
        emit="never",
        at=clock.now,
        row=Panes,
    )


@stage(emits=(Wake, Refusal, Unanswered))
def limit_dm_spend(tables: SpendTables, history: History, clock: Clock) -> Operator:
    """Refuse to wake in a DM whose answers have cost `dm_share` of the character's budget today.

    A DM is a key of its own.
    """
    spend, channels = tables.dm_spend, history.channels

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

    return on(Wake, admit)
