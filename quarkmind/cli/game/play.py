"""`quarkmind play`."""

from typing import Annotated, Literal

from typer import Option

from quarkmind.cli.common.options import ApiBase, Home, Json, Model
from quarkmind.cli.game.options import Coach, Strategy


def play(
    mode: Annotated[
        Literal["ai", "coach"],
        Option(help="The agent plays, or a simulated student plays and is coached."),
    ] = "ai",
    seed: Annotated[int, Option(metavar="N", help="Of the first game; each next adds 1.")] = 1,
    games: Annotated[int, Option(metavar="N", min=1, help="Trust carries on through them.")] = 1,
    opponent: Annotated[
        Literal["rush", "macro", "turtle"] | None, Option(help="By default, the seed picks.")
    ] = None,
    strategy: Strategy = None,
    coach: Coach = None,
    heed: Annotated[
        float, Option(metavar="P", min=0, max=1, help="How often the student heeds advice.")
    ] = 0.7,
    deaf: Annotated[
        bool,
        Option("--deaf", help="The game hears nothing: an unadvised student, or an idle agent."),
    ] = False,
    home: Home = None,
    model: Model = None,
    api_base: ApiBase = None,
    as_json: Json = False,
) -> None:
    """Play the practice model: a small seeded simulation, and not StarCraft II itself."""
    from collections import Counter

    from quarkmind.cli.common.output import Printer, replaying
    from quarkmind.cli.game.options import check_mode
    from quarkmind.cli.game.ticker import Scoreboard, Ticker
    from quarkmind.model.wording import plural
    from quarkmind.runtime.settings import Settings
    from quarkmind.services.game.practice import Fixture, Practice

    check_mode(mode, strategy, coach)
    settings = Settings.with_flags(home=home, model=model, api_base=api_base)
    printer, practice, results = Printer(as_json), Practice(), Counter[str]()
    printer.also.append(practice.hear)
    printer.view = Ticker(printer.screen, True) if games == 1 else Scoreboard(printer.screen)
    with replaying(settings, printer) as replay:
        for number in range(seed, seed + games):
            narrated = games == 1
            fixture = Fixture(mode, number, opponent, strategy, coach, heed, not deaf, narrated)
            results[practice.play(replay, fixture)] += 1
        if games > 1:
            tally = f"{results['loss']} lost, {results['tie']} tied"
            printer.say()
            printer.say(
                (f"Won {results['win']} of {plural(games, 'practice game')}", "bold"), f", {tally}"
            )
        if settings.model:
            printer.say(("Model  ", "bold"), printer.take_model_summary())
