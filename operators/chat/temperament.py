"""Applies what a character has grown into to its needs."""

from reactivex import compose

from quarkmind.model.character import NeedRates
from quarkmind.model.chat.events import Join
from quarkmind.model.chat.tables import Membership, Needs
from quarkmind.model.table import Table
from quarkmind.model.temperament import Temperament, TemperamentChange, Tempered
from quarkmind.operators.chat.needs import levels_at
from quarkmind.operators.durable.clock import Clock
from quarkmind.operators.stage import Operator, after, on, stage

_READIEST = 50  # growth never makes a need urgent below this


@stage()
def apply_temperament(
    tempered: Table[Tempered], members: Table[Membership], needs: Table[Needs], clock: Clock
) -> Operator:
    """Scale the rates of a member's needs, and how soon one is urgent. Restraint is never scaled.

    Keyed by server, on its clock. Keeps each character's temperament, and its rates as written.
    """

    def change(event: TemperamentChange) -> None:
        if member := members.get(event.character):
            rates, before = member.character.needs, tempered.get(member.key)
            if row := needs.get(member.key):  # the time so far passed at the old rates
                at = max(clock.now(), row.at)
                needs[member.key] = row.but(at=at, levels=levels_at(row, rates, at))
            apply(member, before.written if before else rates, event.temperament)

    def rejoin(join: Join) -> None:
        if before := tempered.get(join.character.key):
            apply(members[join.character.key], join.character.needs, before.temperament)

    def apply(member: Membership, written: NeedRates, temperament: Temperament) -> None:
        tempered[member.key] = Tempered(written=written, temperament=temperament)
        character = member.character.but(needs=_scaled(written, temperament))
        members[member.key] = member.but(character=character)

    return compose(on(TemperamentChange, change), after(Join, rejoin))


def _scaled(written: NeedRates, by: Temperament) -> NeedRates:
    urgent_at = 100 - (100 - written.urgent_at) * by.speaking
    return written.but(
        social_drain=min(written.social_drain * by.social, 100),
        curiosity_drain=min(written.curiosity_drain * by.curiosity, 100),
        expression_build=min(written.expression_build * by.expression, 100),
        urgent_at=max(urgent_at, min(written.urgent_at, _READIEST)),
    )
