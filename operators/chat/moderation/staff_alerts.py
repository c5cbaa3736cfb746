"""Tells a server's staff channel when a character cannot do its job."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated

from reactivex import compose

from quarkmind.model.chat import markup
from quarkmind.model.chat.decisions import Action, Refusal
from quarkmind.model.chat.moderation import SetStaffChannel
from quarkmind.model.durable import Cooldown
from quarkmind.model.provenance import Erase
from quarkmind.model.record import DAY, HOUR
from quarkmind.model.table import Table
from quarkmind.operators.chat.acting import Acted, Forbidden
from quarkmind.operators.chat.deciding.tables import ModelFailed
from quarkmind.operators.chat.history.tables import History
from quarkmind.operators.chat.membership import Members, Membership
from quarkmind.operators.durable.clock import Clock
from quarkmind.operators.durable.cooldown import COOLDOWN_TIMES, Cooldowns
from quarkmind.operators.stage import Operator, before, on, stage
from quarkmind.operators.tables.rules import InPlace

_RELAPSE = HOUR  # a model that fails again this soon is still in the same outage
_NO_OUTAGE = ("budget", "erased", "malformed", "refused", "truncated")


@dataclass(frozen=True)
class AlertTables:
    alerts: Annotated[  # by character/trouble. That of a permission ends in its channel.
        Table[Cooldown], InPlace(named=lambda name: name.rpartition("/")[2]), COOLDOWN_TIMES
    ]


@stage(emits=Action)
def alert_staff(tables: AlertTables, members: Members, history: History, clock: Clock) -> Operator:
    """Post one notice for each trouble, and again each day that it lasts. No model writes it.

    Keyed by server, on its clock. Keeps when each trouble was last told.
    """
    cooldowns, channels = Cooldowns(tables.alerts), history.channels

    def choose(event: SetStaffChannel) -> Iterator[Action]:
        if member := members.get(event.character):
            members[member.key] = member.but(staff_channel=event.channel)
            for told in [name for name in cooldowns.table if name.startswith(_group(member, ""))]:
                del cooldowns.table[told]
            text = "I will say here when my budget is spent, my model fails or I lack a permission."
            if member.character.has_knowledge:
                text += " Each week I will list the questions that I could not answer."
            yield from post(members[member.key], "chosen", text, max(event.at, clock.now()))

    def budget_spent(refusal: Refusal) -> Iterator[Action]:
        if refusal.layer == "budget" and (member := members.get(refusal.character)):
            at = clock.now()
            if cooldowns[_group(member, "budget")].since // DAY < at // DAY:
                text = (
                    f"I cannot answer until {markup.moment((at // DAY + 1) * DAY)}: "
                    f"{refusal.reason}. The bot's owner can raise the budget."
                )
                yield from post(member, "budget", text, at)

    def model_failed(failed: ModelFailed) -> Iterator[Action]:
        group, at = _group(failed.member, "model"), clock.now()
        wait = DAY if cooldowns[group].times else _RELAPSE
        if failed.failure.kind not in _NO_OUTAGE and cooldowns.allows(group, at, wait):
            text = (
                f"My model is failing, so I may not answer: {failed.failure.detail}. "
                "/status shows whether it has recovered. If it does not, tell the bot's owner."
            )
            yield from post(failed.member, "model", text, at)

    def answered(acted: Acted) -> None:
        group = _group(members[acted.action.character], "model")
        if not acted.action.stock and cooldowns[group].times:
            cooldowns.reset(group)

    def forbidden(event: Forbidden) -> Iterator[Action]:
        if (member := members.get(event.character)) and event.channel != member.staff_channel:
            known, at = channels.get(event.channel), max(event.at, clock.now())
            where = (known and known.place.parent) or event.channel  # threads share permissions
            if cooldowns.allows(_group(member, f"permission/{where}"), at, DAY):
                text = f"I lack a permission in {markup.channel(where)}: {event.reason}."
                yield from post(member, f"permission/{where}", text, at)

    def drop_deleted_channels(erase: Erase) -> None:
        for member in members.values() if erase.channels else ():
            if member.staff_channel in erase.channels:
                members[member.key] = member.but(staff_channel=None)

    def post(member: Membership, trouble: str, text: str, at: int) -> Iterator[Action]:
        if member.staff_channel and member.present:
            cooldowns.start(_group(member, trouble), at)
            name, channel = f"alert-{trouble.replace('/', '-')}", member.staff_channel
            yield member.stock_action(
                name, at, at + HOUR, kind="send", channel=channel, target=None, text=text
            )

    return compose(
        before(Acted, answered),
        on(SetStaffChannel, choose),
        before(Refusal, budget_spent),
        on(ModelFailed, model_failed),
        on(Forbidden, forbidden),
        before(Erase, drop_deleted_channels),
    )


def _group(member: Membership, trouble: str) -> str:
    return f"{member.key}/{trouble}"
