"""Flags that the StarCraft II commands share."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Option

Player = Annotated[
    str | None,
    Option("--player", metavar="NUMBER_OR_NAME", help="Whom to coach. By default, the owner."),
]
Coach = Annotated[
    Literal["commander", "rally", "instructor", "mentor"] | None,
    Option("--coach", case_sensitive=False, help="Pin a personality. By default, trust picks."),
]
Strategy = Annotated[
    Literal["adaptive", "early_pressure", "economic_expansion"] | None,
    Option("--strategy", help="Pin the agent's strategy. By default, trust picks."),
]
Commentary = Annotated[
    bool, Option("--commentary", help="Show the commentary, and let the model word it.")
]
VoiceFile = Annotated[
    Path | None, Option("--voice", metavar="FILE.onnx", help="Speak with this Piper voice.")
]


def check_mode(mode: str, strategy: str | None, coach: str | None) -> None:
    from quarkmind.model.errors import InputError

    if strategy and mode != "ai":
        raise InputError("--strategy", "only the agent has one; give --mode ai")
    if coach and mode != "coach":
        raise InputError("--coach", "the agent is not coached; give --mode coach")


Discord = Annotated[
    bool,
    Option("--discord", help="Post each review to the webhook in QUARKMIND_DISCORD_WEBHOOK."),
]
Reports = Annotated[
    Path | None,
    Option("--reports", metavar="DIR", help="Write each review there as a web page, and an index."),
]
