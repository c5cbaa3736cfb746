"""Checks what QuarkMind depends on, and says how to mend each part."""

import os
from collections.abc import AsyncIterator, Sequence

from quarkmind.model.character import Character
from quarkmind.model.errors import QuarkMindError
from quarkmind.runtime.deployment_settings import DeploymentSettings
from quarkmind.services.gateway.platforms import account_name, platform_of
from quarkmind.services.operate.answer_checks import Finding
from quarkmind.services.operate.model_checks import check_models
from quarkmind.services.operate.store_checks import check_deployment, check_home


async def examine(
    settings: DeploymentSettings, cast: Sequence[Character]
) -> AsyncIterator[Finding]:
    """Changes nothing, but makes one short call to each model that is set."""
    async for finding in (check_deployment if settings.deployed else check_home)(settings):
        yield finding
    async for finding in check_models(settings, cast):
        yield finding
    for character in cast:
        yield await _token(character)


async def _token(character: Character) -> Finding:
    title, variable = "Platform", character.token_variable
    try:
        title = platform_of(character).title
        if not os.environ.get(variable):
            fix = f"To go live, set {variable} to the bot's token."
            return Finding(title, "note", f"no token is set for {character.name}", fix)
        return Finding(title, "ok", f"{character.name} logs in as {await account_name(character)}")
    except QuarkMindError as error:
        return Finding(title, "fail", str(error))
