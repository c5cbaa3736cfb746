"""Names an opening from its build order, in the words that players use."""

from collections.abc import Callable, Mapping

from quarkmind.model.game.catalog import TYPES, Race, basic, fold, label
from quarkmind.model.game.clock import loops
from quarkmind.model.game.hindsight import Build, BuildStep
from quarkmind.operators.game.phrases import number, some

_NEVER = 10**9
_PROXIES_BY = loops(210)
_EARLY_POOL = 14  # supply
_FOLLOW_UP_BY = loops(330)

_FOLLOW_UPS: Mapping[str, str] = {
    "FusionCore": "Battlecruisers",
    "Banshee": "Banshees",
    "DarkShrine": "Dark Templar",
    "FleetBeacon": "a Fleet Beacon",
    "NydusNetwork": "a Nydus",
    "Spire": "a Spire",
}
"""What defines an opening wherever it comes in the first minutes, the most telling first."""


class _Order:
    """A build order's first minutes, to ask questions of."""

    def __init__(self, build: Build, race: Race) -> None:
        self.steps = [step for step in build if step.loop <= _FOLLOW_UP_BY]
        self.expansion = self.time(basic(race, "base").name)

    def named(self, name: str) -> list[BuildStep]:
        return [step for step in self.steps if fold(step.name) == name]

    def time(self, name: str, nth: int = 1) -> int:
        steps = self.named(name)
        return steps[nth - 1].loop if len(steps) >= nth else _NEVER

    def count(self, name: str, before: int = _NEVER) -> int:
        return sum(step.loop < before for step in self.named(name))

    def first_of(self, choices: Mapping[str, int]) -> str | None:
        first = min(choices, key=choices.__getitem__)
        return first if choices[first] < _NEVER else None


def name_opening(build: Build, race: Race) -> str:
    """A phrase that can follow "opened with". It is empty if too little was built to tell."""
    order = _Order(build, race)
    if proxy := proxy_opening(build):
        return proxy
    start, follow_up = _BY_RACE[race](order)
    follow_up = next((words for n, words in _FOLLOW_UPS.items() if order.named(n)), follow_up)
    return f"{start} into {follow_up}" if start and follow_up else start


def proxies(build: Build) -> list[BuildStep]:
    """The early buildings away from home that are more than a Pylon or a Bunker."""
    return [
        step
        for step in build
        if step.proxy and step.loop <= _PROXIES_BY and fold(step.name) in TYPES
        if TYPES[fold(step.name)].role in ("production", "tech", "base")
        or step.name in ("PhotonCannon", "SpineCrawler")
    ]


def proxy_opening(build: Build) -> str | None:
    names = [fold(step.name) for step in proxies(build)]
    if not names:
        return None
    if "PhotonCannon" in names:
        return "a cannon rush"
    if names[0] == "SpineCrawler":
        return "a Spine Crawler rush"
    if names[0] == "EngineeringBay":  # it is put down to block an expansion
        return proxy_opening(tuple(step for step in build if step.name != names[0]))
    count = names.count(names[0])
    return f"{number(count) if count > 1 else 'a'} proxy {label(names[0], count)}"


def _terran(order: _Order) -> tuple[str, str | None]:
    barracks = order.count("Barracks", before=min(order.expansion, loops(210)))
    if order.expansion < order.time("Barracks"):
        start = "Command Center first"
    elif barracks > 1:
        return f"{number(barracks)} Barracks on one base", None
    elif order.time("Starport") < order.expansion:
        return "a one-base 1-1-1", None
    elif order.time("Factory") < order.expansion < _NEVER:
        start = "a Factory expand"
    elif order.expansion < _NEVER:
        reaper = order.time("Reaper") < order.expansion + loops(15)
        start = "a Reaper expand" if reaper else "a Barracks expand"
    else:
        return "Barracks first" if barracks else "", None
    starport = order.time("Starport")
    return start, order.first_of(
        {
            "three Command Centers": order.time("CommandCenter", 2),
            "three Barracks": order.time("Barracks", 3),
            "mech": order.time("Factory", 2),
            "2-1-1" if order.time("Barracks", 2) < starport else "1-1-1": starport,
        }
    )


def _protoss(order: _Order) -> tuple[str, str | None]:
    gateways = order.count("Gateway", before=min(order.expansion, loops(240)))
    if order.expansion < min(order.time("Gateway"), order.time("Forge")):
        start = "Nexus first"
    elif order.time("Forge") < order.time("Gateway"):
        start = "Forge first"
    elif gateways > 2 or (gateways == 2 and order.expansion > loops(240)):
        start = f"{number(gateways)} Gateways on one base"
    elif order.expansion <= loops(240):
        start = "a two-Gateway expand" if gateways == 2 else "a Gateway expand"
    else:
        start = "one Gateway on one base" if gateways else ""
    research = {"Blink": order.time("BlinkTech"), "Charge": order.time("Charge")}
    return start, order.first_of(
        {
            some("Stargate", 1): order.time("Stargate"),
            some("RoboticsFacility", 1): order.time("RoboticsFacility"),
            order.first_of(research) or some("TwilightCouncil", 1): order.time("TwilightCouncil"),
        }
    )


def _zerg(order: _Order) -> tuple[str, str | None]:
    pools = order.named("SpawningPool")
    if order.expansion < order.time("SpawningPool"):
        start = "Hatchery first"
    elif pools and pools[0].supply <= _EARLY_POOL and pools[0].loop < loops(55):
        supply = pools[0].supply
        start = f"{'an' if supply in (8, 11) else 'a'} {supply} Pool"
    else:
        start = "Pool first" if pools else ""
    return start, order.first_of(
        {
            "three bases": order.time("Hatchery", 2),
            "Roaches": order.time("RoachWarren"),
            "Banelings": order.time("BanelingNest"),
            "a Lair": order.time("Lair"),
        }
    )


_BY_RACE: Mapping[Race, Callable[[_Order], tuple[str, str | None]]] = {
    "Terran": _terran,
    "Protoss": _protoss,
    "Zerg": _zerg,
}
