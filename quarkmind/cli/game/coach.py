"""`quarkmind coach`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

from quarkmind.cli.common.options import ApiBase, Home, Json, Model
from quarkmind.cli.common.store_options import Kafka, Redis
from quarkmind.cli.game.live import live
from quarkmind.cli.game.options import Coach, Commentary, Discord, Player, Reports
from quarkmind.cli.game.watch_command import watch

app = Typer(help="Review StarCraft II games, or be coached in one.", no_args_is_help=True)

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
    against: Annotated[
        Path | None, Option(metavar="GAME", help="Hold your build to this replay's.")
    ] = None,
    against_player: Annotated[
        str | None,
        Option(metavar="NUMBER_OR_NAME", help="Whose build. By default, that of your race."),
    ] = None,
    full: Annotated[
        bool, Option("--full", help="Print a folder's reviews whole, and not a line for each.")
    ] = False,
    reports: Reports = None,
    discord: Discord = False,
    commentary: Commentary = False,
    home: Home = None,
    model: Model = None,
    api_base: ApiBase = None,
    as_json: Json = False,
) -> None:
    """Review games: why you won or lost, your build and measures, and what to drill."""
    from quarkmind.cli.common.output import replaying
    from quarkmind.cli.common.screen import notify
    from quarkmind.cli.game.batch import Batch
    from quarkmind.cli.game.review import Reviewer, ReviewPrinter, post_review
    from quarkmind.cli.game.summary import Summary
    from quarkmind.model.errors import InputError
    from quarkmind.runtime.settings import Settings
    from quarkmind.services.game.reviews import ReviewRunner, player_histories
    from quarkmind.sinks.reports.pages import check_destination
    from quarkmind.sinks.reports.review.page import ReportFolder, write_report
    from quarkmind.streams.game import GAME
    from quarkmind.streams.pool import with_pool
    from quarkmind.streams.sources.sc2.replay.hindsight import look_back
    from quarkmind.streams.sources.sc2.replay.reference import ReferenceGame

    settings = Settings.with_flags(home=home, model=model, api_base=api_base)
    if report:
        check_destination(report)
    folder = ReportFolder(reports) if reports else None
    webhook = None
    if discord:  # its HTTP client is slow to import
        from quarkmind.sinks.discord.review_webhook import ReviewWebhook

        webhook = ReviewWebhook()
    if against_player and not against:
        raise InputError("--against-player", "name the replay too, with --against")
    reference = ReferenceGame(against, against_player) if against else None
    batch, printer, latest = Batch(games), ReviewPrinter(as_json), None
    whole = full or as_json or commentary or against or not batch.is_folder
    summary = None if whole else Summary(printer.screen)
    reviewer = Reviewer(printer, player, coach, commentary, reference, summary)
    with replaying(settings, printer, only=with_pool(GAME)) as session:
        runner = ReviewRunner(settings, printer, session)
        for latest in batch.reviews(runner, reviewer):
            if folder and latest.log.review:
                folder.write_review(latest.log, look_back(latest.recording, latest.log.review))
            if webhook:
                post_review(webhook, latest.log)
        if summary:
            summary.close()
        if settings.model and not as_json:
            printer.screen.heading("Model", printer.take_model_summary())
        if report and latest and latest.log.review:
            write_report(report, latest.log, look_back(latest.recording, latest.log.review))
            notify(f"Report: {report}")
        if folder:
            notify(f"Index: {folder.write_index(player_histories(runner))}")
    if batch.failed:
        raise Exit(2)


app.command()(watch)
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
    from quarkmind.cli.game.records import show_drills
    from quarkmind.runtime.deployment_settings import DeploymentSettings

    show_drills(DeploymentSettings.with_flags(home=home, kafka=kafka, redis=redis), player, as_json)


@app.command()
def stats(
    player: KnownPlayer = None,
    matchup: Annotated[
        str | None, Option(metavar="PvT", help="Only this matchup. X is any race, as in XvZ.")
    ] = None,
    since: Annotated[
        str | None, Option(metavar="DATE", help="Only games from this day on, such as 2026-03-01.")
    ] = None,
    until: Annotated[str | None, Option(metavar="DATE", help="Only games up to this day.")] = None,
    practice: Annotated[
        bool, Option("--practice", help="Count games against the computer, in place of people.")
    ] = False,
    home: Home = None,
    kafka: Kafka = None,
    redis: Redis = None,
    as_json: Json = False,
) -> None:
    """Show your record, why you lost lately, and the trend of each measure."""
    from quarkmind.cli.game.stats import selection, show_stats
    from quarkmind.runtime.deployment_settings import DeploymentSettings

    wanted = selection(matchup, since, until, practice)
    store = DeploymentSettings.with_flags(home=home, kafka=kafka, redis=redis)
    show_stats(store, player, wanted, as_json)


@app.command()
def trust(
    player: KnownPlayer = None,
    home: Home = None,
    kafka: Kafka = None,
    redis: Redis = None,
    as_json: Json = False,
) -> None:
    """Show each coach's record with you, and why the last one was picked."""
    from quarkmind.cli.game.records import show_trust
    from quarkmind.runtime.deployment_settings import DeploymentSettings

    show_trust(DeploymentSettings.with_flags(home=home, kafka=kafka, redis=redis), player, as_json)
