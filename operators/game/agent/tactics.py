"""The tactics specialist: what army to make, and where it goes."""

from collections.abc import Iterator

from quarkmind.model.game.catalog import TYPES, army_of, value_of
from quarkmind.model.game.clock import loops
from quarkmind.model.record import Record
from quarkmind.operators.game.agent.case import AgentTables, Case, March, Need, Stance, Wish
from quarkmind.operators.game.analysis import gated
from quarkmind.operators.stage import Operator, stage

_UNITS = ("SiegeTank", "Marine")
_FIRST_SCOUT, _BETWEEN_SCOUTS = loops(55), loops(150)


@stage(emits=Case)
def command_army(tables: AgentTables) -> Operator:
    """Add wishes for units, and the army's orders, to each case.

    Keyed by player, on the game clock. Keeps where the army was sent, and when to scout next.
    """
    campaigns = tables.campaigns

    def command(case: Case) -> Iterator[Record]:
        if (stance := case.stance) is None:
            yield case
            return
        position, campaign, loop = case.position, case.campaign, case.frame.loop
        urgent = stance.army_first or case.frame.threat > 0
        need, reason = (Need.DEFENCE, "to hold") if urgent else (Need.ARMY, "to grow the army")
        wishes = (
            Wish(item=name, count=idle, need=need, by="tactics", reason=reason)
            for name in _UNITS
            if (idle := position.idle(TYPES[name].producer or ""))
        )
        marches = []
        if (march := _march(case, stance)) and march.to != campaign.army_at:
            marches.append(march)
            campaign = campaign.but(army_at=march.to, set_out_with=position.army_value)
        if loop >= max(campaign.next_scout, _FIRST_SCOUT) and campaign.army_at == "home":
            marches.append(March(kind="scout", to="enemy_base", reason="to see what they have"))
            campaign = campaign.but(next_scout=loop + _BETWEEN_SCOUTS)
        if marches:
            campaigns[case.game.id] = campaign
        yield case.but(wishes=(*case.wishes, *wishes), marches=tuple(marches))

    return gated("tactics", Case, command)


def _march(case: Case, stance: Stance) -> March | None:
    army, facing = case.position.army_value, value_of(army_of(case.frame.sighted))
    if case.frame.threat > army / 5:
        return March(kind="move", to="home", reason="the base is threatened")
    if case.campaign.army_at == "enemy_base":
        beaten = facing > army or army < case.campaign.set_out_with / 2
        return March(kind="move", to="home", reason="the attack has failed") if beaten else None
    if army >= stance.attack_at:
        return March(kind="move", to="enemy_base", reason="the army is strong enough")
    return None
