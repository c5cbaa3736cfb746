"""`quarkmind coach`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option, Typer

from quarkmind.cli.deployment_options import Kafka, Redis
from quarkmind.cli.game.live import live
from quarkmind.cli.game.options import Coach, Commentary, Player
from quarkmind.cli.options import ApiBase, Home, Json, Model

if TYPE_CHECKING:
    from quarkmind.sinks.review_webhook import ReviewWebhook

app = Typer(help="Review StarCraft II games, or be coached in one.", no_args_is_help=True)

Discord = Annotated[
    bool,
    Option("--discord", help="Post each review to the webhook in QUARKMIND_DISCORD_WEBHOOK."),
]
KnownPlayer = Annotated[
    str | None, Option("--player", metavar="NAME", help="One player. By default, all on record.")
]


@app.command()
def replay(
    games: Annotated[list[Path], Argument(metavar="GAME...", help="Replays, or folders of them.")],
    player: Player = None,
    coach: Coach = None,
    report: Annotated[
        Path | None,
        Option("--report", metavar="FILE.html", help="Write the latest game as a web page."),
    ] = None,
    discord: Discord = False,
    commentary: Commentary = False,
    home: Home = None,
    model: Model = None,
    api_base: ApiBase = None,
    as_json: Json = False,
) -> None:
    """Review games: what the coach would have said, and whether you did it."""
    from quarkmind.app.game.reviews import LocalDesk
    from quarkmind.app.settings import Settings
    from quarkmind.cli.game.batch import Batch
    from quarkmind.cli.game.review import Reviewer, ReviewPrinter, post_review
    from quarkmind.cli.output import replaying
    from quarkmind.cli.screen import notify
    from quarkmind.sinks.report.page import check_destination, write_report
    from quarkmind.streams.sc2_replay.hindsight import look_back

    settings = Settings.with_flags(home=home, model=model, api_base=api_base)
    if report:
        check_destination(report)
    webhook = _webhook() if discord else None
    batch, printer, latest = Batch(games), ReviewPrinter(as_json), None
    with replaying(settings, printer) as session:
        for latest in batch.reviews(
            LocalDesk(session), Reviewer(printer, player, coach, commentary)
        ):
            if webhook:
                post_review(webhook, latest.log)
        if settings.model and not as_json:
            printer.screen.heading("Model", printer.take_model_summary())
        if report and latest and latest.log.review:
            write_report(report, latest.log, look_back(latest.recording, latest.log.review))
            notify(f"Report: {report}")
    if batch.failed:
        raise Exit(2)


@app.command()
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
    from quarkmind.app.deployed.settings import DeploymentSettings
    from quarkmind.cli.game.review import Reviewer, ReviewPrinter
    from quarkmind.cli.game.watch import Watcher
    from quarkmind.streams.sc2_replay.folder import usual_folder

    settings = DeploymentSettings.with_flags(
        home=home, kafka=kafka, redis=redis, model=model, api_base=api_base
    )
    Watcher(
        folder or usual_folder(),
        settings.model_copy(update={"home": settings.lasting_home}),
        Reviewer(ReviewPrinter(as_json), player, coach, commentary),
        reports,
        _webhook() if discord else None,
    ).run()


app.command()(live)


@app.command()
def drills(
    player: KnownPlayer = None,
    home: Home = None,
    kafka: Kafka = None,
    redis: Redis = None,
    as_json: Json = False,
) -> None:
    """Show the drills that your next game will be held to."""
    from quarkmind.app.deployed.settings import DeploymentSettings
    from quarkmind.cli.game.records import show_drills

    show_drills(DeploymentSettings.with_flags(home=home, kafka=kafka, redis=redis), player, as_json)


@app.command()
def trust(
    player: KnownPlayer = None,
    home: Home = None,
    kafka: Kafka = None,
    redis: Redis = None,
    as_json: Json = False,
) -> None:
    """Show each coach's record with you, and why the last one was picked."""
    from quarkmind.app.deployed.settings import DeploymentSettings
    from quarkmind.cli.game.records import show_trust

    show_trust(DeploymentSettings.with_flags(home=home, kafka=kafka, redis=redis), player, as_json)


def _webhook() -> "ReviewWebhook":
    from quarkmind.sinks.review_webhook import ReviewWebhook

    return ReviewWebhook()
