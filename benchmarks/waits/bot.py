"""A character on the loopback Discord server, embedded or deployed, with an instant model."""

import os
import secrets
import time
from contextlib import ExitStack, contextmanager

from quarkmind.runtime.deployment_settings import DeploymentSettings
from tests.support.bot import RunningBot
from tests.support.chat import answer
from tests.support.discord_server import discord_server
from tests.support.provider import provider
from tests.support.waiting import until

_CHARACTER = """
name = "Ada"
token_variable = "TOKEN_ADA"
learn_from = ["general"]
[restraint]
unprompted = false
answers_per_minute = 99
answers_per_person = 99
"""


def new_store(folder, deployed):
    """The variables that name it."""
    if deployed:
        services = {name: os.environ[name] for name in ("QUARKMIND_KAFKA", "QUARKMIND_REDIS")}
        return services | {"QUARKMIND_PREFIX": f"bench{secrets.token_hex(3)}."}
    return {"QUARKMIND_HOME": str(folder / "home"), "QUARKMIND_KAFKA": "", "QUARKMIND_REDIS": ""}


def settings_of(store):
    given = {name.removeprefix("QUARKMIND_").lower(): value for name, value in store.items()}
    return DeploymentSettings(**{name: value or None for name, value in given.items()})


@contextmanager
def running_bot(folder, store):
    """Yields the server, once the character has answered there."""
    (character := folder / "ada.toml").write_text(_CHARACTER)
    with ExitStack() as stack:
        discord = stack.enter_context(discord_server())
        model = stack.enter_context(provider(lambda _: answer("send", secrets.token_hex(8))))
        variables = store | {"OPENAI_API_KEY": "none"}
        for words in [["up"]] if "QUARKMIND_HOME" in store else [["worker"], ["worker", "discord"]]:
            words += ["--character", character] if words != ["worker"] else []
            words += ["--model", "openai/test", "--api-base", model.url]
            words += ["--json"] * (words[0] == "up")
            stack.callback((bot := RunningBot(discord, *words, **variables)).stop)
        bot.logged("connected")
        until(lambda: discord.commands)
        seconds_to_answer(discord, "are you awake?")
        yield discord


def seconds_to_answer(discord, question, **options):
    posted = []
    discord.after_post = lambda: posted.append(time.perf_counter())
    began = time.perf_counter()
    discord.mention(question, **options)
    return until(lambda: posted)[0] - began
