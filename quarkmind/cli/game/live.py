"""`quarkmind coach live`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from quarkmind.cli.common.options import ApiBase, Home, Json, Model
from quarkmind.cli.common.store_options import Kafka, Redis
from quarkmind.cli.game.options import Coach, Commentary, Strategy, VoiceFile, check_mode

if TYPE_CHECKING:
    from quarkmind.model.game.review import Briefing

RaceName = Literal["Terran", "Protoss", "Zerg"]
Difficulty = Literal["VeryEasy", "Easy", "Medium", "MediumHard", "Hard", "Harder", "VeryHard"]

_AGENT = ("agent", "Agent")  # its record is kept apart from any person's


def live(
    map_name: Annotated[
        str | None,
        Option(
            "--map", metavar="NAME_OR_FILE", help="A ladder map that you have played, or a file."
        ),
    ] = None,
    list_maps: Annotated[
        bool, Option("--list-maps", help="Ask the game which maps it has, and stop.")
    ] = False,
    port: Annotated[
        int | None,
        Option(min=1, max=65535, help="Of a client that is running on this machine already."),
    ] = None,
    mode: Annotated[Literal["coach", "ai"], Option(help="You play, or the agent does.")] = "coach",
    race: Annotated[RaceName, Option(case_sensitive=False)] = "Terran",
    opponent: Annotated[RaceName, Option(case_sensitive=False)] = "Zerg",
    difficulty: Annotated[Difficulty, Option(case_sensitive=False)] = "Medium",
    player: Annotated[
        str | None,
        Option(metavar="NAME_OR_HANDLE", help="Whose record. By default, the last one coached."),
    ] = None,
    coach: Coach = None,
    strategy: Strategy = None,
    voice: VoiceFile = None,
    commentary: Commentary = False,
    home: Home = None,
    kafka: Kafka = None,
    redis: Redis = None,
    model: Model = None,
    api_base: ApiBase = None,
    as_json: Json = False,
) -> None:
    """Be coached in a local game against the computer, or let the agent play it."""
    from importlib.util import find_spec

    from quarkmind.model.errors import InputError, QuarkMindError, needs_extra

    check_mode(mode, strategy, coach)
    if find_spec("sc2") is None:
        raise QuarkMindError(f"a live game {needs_extra('live')}")
    if list_maps:
        _list_maps(port)
        return
    if map_name is None and port is None:
        raise InputError(
            "--map",
            'name a ladder map that you have played, as in --map "Site Delta LE". '
            "--list-maps shows those that the game has",
        )
    if mode == "ai" and race != "Terran":
        raise InputError(f"--race {race}", "the agent plays only Terran")

    from quarkmind.cli.common.output import Printer, say_if_no_model
    from quarkmind.cli.game.ticker import Ticker
    from quarkmind.model.game.advice import Advice
    from quarkmind.model.topic import Envelope
    from quarkmind.runtime.deployment_settings import DeploymentSettings
    from quarkmind.runtime.supervision import run_together, run_until_stopped
    from quarkmind.services.game.links import open_link
    from quarkmind.services.game.live import LiveGame
    from quarkmind.services.game.players import latest_briefings
    from quarkmind.sinks.voice import Voice
    from quarkmind.streams.sources.sc2.live.client import open_client
    from quarkmind.streams.sources.sc2.live.lobby import Joined, Lobby, join

    flags = {"home": home, "kafka": kafka, "redis": redis, "model": model, "api_base": api_base}
    settings = DeploymentSettings.with_flags(**flags)
    lobby = Lobby(map_name, race, opponent, difficulty)
    printer, speaker = Printer(as_json), Voice(voice) if voice else None
    printer.view = Ticker(printer.screen, commentary)

    def speak(envelopes: Sequence[Envelope]) -> None:
        for record in (envelope.value for envelope in envelopes):
            if speaker and isinstance(record, Advice):
                speaker.say(record.text, urgent=record.tier == "crisis")

    async def follow() -> None:
        game = LiveGame(printer)
        async with open_link(settings, game.hear) as link:
            has_tables = settings.redis or not settings.deployed
            known = await latest_briefings(link.backend, None) if has_tables else {}
            account = _AGENT if mode == "ai" else _account([*known.values()], player)
            async with open_client(port) as client:
                joined = await join(client, lobby, *account)
                if mode == "ai" and joined.setup.player.race != "Terran":
                    raise InputError("--mode ai", "the agent plays only Terran")
                setup = joined.setup.but(
                    mode=mode, coach=coach, strategy=strategy, narrated=commentary
                )
                if not settings.deployed:
                    say_if_no_model(settings)
                playing = game.run(client, Joined(setup, joined.info, joined.data), link)
                await run_together(*([speaker.run()] if speaker else []), playing)

    printer.also.append(speak)
    run_until_stopped(follow())


def _list_maps(port: int | None) -> None:
    from quarkmind.cli.common.screen import Screen, notify
    from quarkmind.runtime.supervision import run_until_stopped
    from quarkmind.streams.sources.sc2.live.client import open_client
    from quarkmind.streams.sources.sc2.live.lobby import HOW_TO_GET_MAPS, available_maps

    async def show() -> None:
        async with open_client(port) as client:
            names = await available_maps(client)
        screen = Screen()
        for name in names:
            screen.line(name)
        screen.flush()
        notify(HOW_TO_GET_MAPS)

    run_until_stopped(show())


def _account(known: Sequence["Briefing"], wanted: str | None) -> tuple[str, str]:
    """A handle and a name. The API tells neither, so they come from the replays on record."""
    for briefing in sorted(known, key=lambda briefing: -briefing.at):
        player = briefing.setup.player
        named = wanted is None or wanted.casefold() in (
            player.handle.casefold(),
            player.name.casefold(),
        )
        if named and not briefing.setup.practice:
            return player.handle, player.name
    return wanted or "local", wanted or "You"
