"""The plans that the playbook's plays can name."""

from collections.abc import Mapping

from quarkmind.operators.game.coach import army_plans, economy_plans
from quarkmind.operators.game.coach.orders import Order, Plan


def _in_peace(plan: Plan) -> Plan:
    """A player in the middle of a fight has no hands for it."""
    return lambda case: () if case.embattled else plan(case)


PLANS: Mapping[str, Plan] = {
    "save_workers": army_plans.save_workers,
    "defend": army_plans.defend,
    "retreat": army_plans.retreat,
    "reinforce": army_plans.reinforce,
    "detection": army_plans.detection,
    "answer": army_plans.answer,
    "supply": economy_plans.supply,
    "rebuild_army": _in_peace(army_plans.rebuild_army),
    "army": _in_peace(army_plans.army),
    "workers": _in_peace(economy_plans.workers),
    "replace_workers": _in_peace(economy_plans.replace_workers),
    "round_of_workers": _in_peace(economy_plans.round_of_workers),
    "production": _in_peace(economy_plans.production),
    "base": _in_peace(economy_plans.base),
    "spare_base": _in_peace(economy_plans.spare_base),
    "gas": _in_peace(economy_plans.gas),
    "queens": _in_peace(economy_plans.queens),
    "tech": _in_peace(economy_plans.tech),
    "upgrade": _in_peace(economy_plans.upgrade),
    "always": _in_peace(lambda _: [Order()]),
    "unknown_patch": _in_peace(lambda case: [Order()] if case.unknown_patch else []),
}
