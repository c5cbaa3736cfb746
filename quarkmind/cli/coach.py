"""`quarkmind coach`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Exit, Option, Typer

from quarkmind.cli.options import ApiBase, Home, Json, Model

app = Typer(help="Review StarCraft II games.", no_args_is_help=True)

Player = Annotated[
    str | None,
    Option("--player", metavar="NUMBER_OR_NAME", help="Whom to coach. By default, the owner."),
]
Coach = Annotated[
    Literal["commander", "rally", "instructor", "mentor"] | None,
    Option("--coach", case_sensitive=False, help="Pin a personality. By default, trust picks."),
]


@app.callback()
def _group() -> None:
    pass


@app.command()
def replay(
    games: Annotated[list[Path], Argument(metavar="GAME...", help="Replays, or folders of them.")],
    player: Player = None,
    coach: Coach = None,
    home: Home = None,
    model: Model = None,
    api_base: ApiBase = None,
    as_json: Json = False,
) -> None:
    """Review games: what the coach would have said, and whether you did it."""
    from quarkmind.app.settings import Settings
    from quarkmind.cli.coach_review import Batch, Reviewer, ReviewPrinter
    from quarkmind.cli.output import replaying

    settings = Settings.with_flags(home=home, model=model, api_base=api_base)
    batch, printer = Batch(games), ReviewPrinter(as_json)
    with replaying(settings, printer) as session:
        for _ in batch.reviews(Reviewer(session, printer, player, coach)):
            pass
        if settings.model and not as_json:
            printer.screen.heading("Model", printer.take_model_summary())
    if batch.failed:
        raise Exit(2)
