"""The answer to /status."""

from quarkmind.model.character import Character
from quarkmind.services.backend.protocol import Backend
from quarkmind.services.chat import lookups
from quarkmind.wall_clock import wall_clock


async def describe_status(backend: Backend, key: str, character: Character) -> str:
    standing = await lookups.standing(backend, key, character.key, wall_clock())
    if standing is None:
        return "It has not heard anything here yet."
    spent, budget = await lookups.spent_today(backend, character.key), character.budget
    needs = ", ".join(f"{need} {level:.0f}" for need, level in standing.levels.items())
    return (
        f"{character.name} is {'paused' if standing.member.paused else standing.member.mode}.\n"
        f"Needs: {needs}.\n"
        f"Today, in all servers: ${spent.dollars:.2f} of ${budget.dollars:.2f}, "
        f"{spent.tokens:,} of {budget.tokens:,} tokens."
    )
