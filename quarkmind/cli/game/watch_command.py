"""`quarkmind coach watch`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from quarkmind.cli.common.options import ApiBase, Home, Json, Model
from quarkmind.cli.common.store_options import Kafka, Redis
from quarkmind.cli.game.options import Coach, Commentary, Discord, Player, Reports, VoiceFile


def watch(
    folder: Annotated[
        Path | None, Argument(help="By default, where the game keeps your replays.")
    ] = None,
    player: Player = None,
    coach: Coach = None,
    prompts: Annotated[
        bool, Option("--prompts", help="Remind you of your drills during a game, by its clock.")
    ] = False,
    build: Annotated[
        list[Path] | None,
        Option(metavar="REPLAY", help="Call your opening from this replay. One for each matchup."),
    ] = None,
    voice: VoiceFile = None,
    client: Annotated[
        str,
        Option(
            metavar="[HOST:]PORT",
            envvar="QUARKMIND_CLIENT",
            help="Where the game tells who is playing. With `off`, it is never asked.",
        ),
    ] = "127.0.0.1:6119",
    reports: Reports = None,
    discord: Discord = False,
    commentary: Commentary = False,
    home: Home = None,
    kafka: Kafka = None,
    redis: Redis = None,
    model: Model = None,
    api_base: ApiBase = None,
    as_json: Json = False,
) -> None:
    """Brief you as each game loads, and review its replay as soon as it is written."""
    from quarkmind.cli.game.ladder import Ladder
    from quarkmind.cli.game.review import Reviewer, ReviewPrinter
    from quarkmind.cli.game.watch import Watcher
    from quarkmind.model.errors import InputError
    from quarkmind.runtime.deployment_settings import DeploymentSettings
    from quarkmind.sinks.discord.review_webhook import ReviewWebhook
    from quarkmind.streams.sources.sc2.replay.folder import usual_folder

    settings = DeploymentSettings.with_flags(
        home=home, kafka=kafka, redis=redis, model=model, api_base=api_base
    )
    settings = settings.model_copy(update={"home": settings.lasting_home})
    ladder = None
    if client.casefold() != "off":
        ladder = Ladder(
            settings,
            client,
            as_json=as_json,
            player=player,
            coach=coach,
            drills=prompts,
            builds=build or (),
            voice=voice,
        )
    elif prompts or build or voice:
        raise InputError("--client off", "--prompts, --build and --voice need the game's clock")
    Watcher(
        folder or usual_folder(),
        settings,
        Reviewer(ReviewPrinter(as_json), player, coach, commentary),
        reports,
        ReviewWebhook() if discord else None,
        ladder,
    ).run()
