"""The next step in tech and in upgrades, for the economy and the army that a player has."""

from quarkmind.model.game.catalog import TYPES, UPGRADES, Item, value_of
from quarkmind.operators.game.playbook.knowledge import PLAYBOOK, Step
from quarkmind.operators.game.position import Position


def next_tech(position: Position) -> Step | None:
    """The first step that is overdue and whose own requirements stand."""
    for step in PLAYBOOK.races[position.race].tech:
        if (
            position.frame.workers >= step.workers
            and not any(position.owned(name) for name in (step.build, *step.unless))
            and position.has_tech_for(TYPES[step.build])
            and (not step.army or _worth(position, step.army) >= step.worth)
        ):
            return step
    return None


def next_upgrade(position: Position) -> Item | None:
    """The first upgrade that can be started and that enough of the army would gain from."""
    done = position.frame.upgrades
    for line in PLAYBOOK.races[position.race].upgrades:
        upgrade = next((UPGRADES[name] for name in line.levels if name not in done), None)
        if (
            upgrade
            and not position.pending(upgrade.name)
            and position.has_tech_for(upgrade)
            and _worth(position, line.army) >= line.worth
        ):
            return upgrade
    return None


def _worth(position: Position, types: tuple[str, ...]) -> int:
    return value_of({name: position.army.get(name, 0) for name in types})
