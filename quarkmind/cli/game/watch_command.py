"""`quarkmind coach watch`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from quarkmind.cli.common.deployment_options import Kafka, Redis
from quarkmind.cli.common.options import ApiBase, Home, Json, Model
from quarkmind.cli.game.options import Coach, Commentary, Discord, Player


def watch(
    folder: Annotated[
        Path | None, Argument(help="By default, where the game keeps your replays.")
    ] = None,
    player: Player = None,
    coach: Coach = None,
    reports: Annotated[
        Path | None,
        Option("--reports", metavar="DIR", help="Write each review there as a web page."),
    ] = None,
    discord: Discord = False,
    commentary: Commentary = False,
    home: Home = None,
    kafka: Kafka = None,
    redis: Redis = None,
    model: Model = None,
    api_base: ApiBase = None,
    as_json: Json = False,
) -> None:
    """Review each new replay as soon as the game has written it."""
    from quarkmind.cli.game.review import Reviewer, ReviewPrinter
    from quarkmind.cli.game.watch import Watcher
    from quarkmind.runtime.deployment_settings import DeploymentSettings
    from quarkmind.sinks.discord.review_webhook import ReviewWebhook
    from quarkmind.streams.sources.sc2.replay.folder import usual_folder

    settings = DeploymentSettings.with_flags(
        home=home, kafka=kafka, redis=redis, model=model, api_base=api_base
    )
    Watcher(
        folder or usual_folder(),
        settings.model_copy(update={"home": settings.lasting_home}),
        Reviewer(ReviewPrinter(as_json), player, coach, commentary),
        reports,
        ReviewWebhook() if discord else None,
    ).run()
