"""The plans that the playbook's plays can name."""

from collections.abc import Mapping

from quarkmind.operators.game.coach import army_plans, economy_plans
from quarkmind.operators.game.coach import army_plans as raid_plans
from quarkmind.operators.game.coach import army_plans as scouting_plans
from quarkmind.operators.game.coach.orders import Order, Plan


def _in_peace(plan: Plan) -> Plan:
    """A player in the middle of a fight has no hands for it."""
    return lambda case: () if case.embattled else plan(case)


def _in_safety(plan: Plan) -> Plan:
    """For what pays back slowly, and is of no use if the attack goes on."""
    return _in_peace(lambda case: () if case.exposed else plan(case))


def _in_calm(plan: Plan) -> Plan:
    """For a large investment, which also waits out the minute after a battle at home."""
    return _in_safety(lambda case: () if case.intel.posture == "defending" else plan(case))


PLANS: Mapping[str, Plan] = {
    "save_workers": raid_plans.save_workers,
    "base_trade": raid_plans.base_trade,
    "scout": _in_calm(scouting_plans.scout),
    "defend": army_plans.defend,
    "retreat": army_plans.retreat,
    "reinforce": army_plans.reinforce,
    "detection": army_plans.detection,
    "answer": army_plans.answer,
    "supply": _in_peace(economy_plans.supply),
    "rebuild_army": _in_peace(army_plans.rebuild_army),
    "army": _in_peace(army_plans.army),
    "workers": _in_safety(economy_plans.workers),
    "replace_workers": _in_safety(economy_plans.replace_workers),
    "round_of_workers": _in_safety(economy_plans.round_of_workers),
    "production": _in_safety(economy_plans.production),
    "base": _in_calm(economy_plans.base),
    "spare_base": _in_calm(economy_plans.spare_base),
    "gas": _in_safety(economy_plans.gas),
    "queens": _in_peace(economy_plans.queens),
    "tech": _in_calm(economy_plans.tech),
    "upgrade": _in_safety(economy_plans.upgrade),
    "always": _in_calm(lambda _: [Order()]),
    "unknown_patch": _in_peace(lambda case: [Order()] if case.analysis.game.unknown else []),
}
