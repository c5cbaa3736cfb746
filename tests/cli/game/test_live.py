"""`coach live`, against a loopback client that speaks the game's protocol."""

import asyncio
import json
import signal
import subprocess
import sys
import threading

import pytest

pytest.importorskip("sc2")

from quarkmind.model.errors import InputError, QuarkMindError
from quarkmind.model.game.topics import ADVICE
from quarkmind.model.topic import Envelope
from quarkmind.practice.game import practice_setup
from quarkmind.services.game.live import STALE_AFTER, LiveGame
from quarkmind.sinks.sc2.commands import UnitCommander
from quarkmind.streams.sources.sc2.live.client import Refused, open_client
from quarkmind.streams.sources.sc2.live.lobby import Lobby, join
from tests.support.cli import COMMAND, environment, quarkmind
from tests.support.game.account import BLOCKED, Account
from tests.support.game.fake_client import DATA, IDS, FakeClient, serving, unit
from tests.support.needs import ROOT
from tests.support.provider import free_port


@pytest.fixture
def flags(tmp_path):
    (map_file := tmp_path / "Loopback.SC2Map").touch()
    return ["coach", "live", "--map", map_file, "--home", tmp_path / "home"]


def follow(client, *words):
    with serving(client) as port:
        return quarkmind(*words, "--port", port)


def printed(stdout, topic):
    return [r["value"] for r in map(json.loads, stdout.splitlines()) if r["topic"] == topic]


def blocked_from(loop, then=None):
    """From this loop the player is blocked for good, and soon after `then` happens."""

    def meddle(response):
        seen = response.observation
        if seen.game_loop >= loop:
            seen.player_common.minerals = 450
            seen.player_common.food_used = seen.player_common.food_cap
        return then(response) if then and seen.game_loop >= loop + 96 else None

    return meddle


def test_frames_match_the_game_and_the_coach_never_acts(flags):
    client = FakeClient(opponent="rush")
    run = follow(client, *flags, "--json")
    frames = run.values("sc2.frames")
    for frame in frames:
        truth = client.truth[frame["loop"]]
        for field in ("units", "buildings", "supply_used", "minerals", "result"):
            assert frame[field] == getattr(truth, field), (frame["loop"], field)
    calm = [frame for frame in frames if frame["loop"] < 3500]
    for field in ("started", "pending"):
        assert [f[field] for f in calm] == [getattr(client.truth[f["loop"]], field) for f in calm]
    assert "base_under_attack" in {moment["kind"] for moment in run.values("sc2.moments")}
    assert len(run.values("sc2.advice")) == len(run.values("sc2.outcomes")) > 2
    assert not {"action", "query"} & set(client.requests)
    assert not run.values("sc2.actions") + run.values("dead.letters")


def test_workers_killed_by_a_dark_templar_are_a_crisis_and_warnings_end_nothing(flags):
    killed = set()

    def raid(response):
        seen = response.observation.raw_data
        seen.units.add(**unit("CommandCenter", 776, y=60))  # somewhere for them to run to
        if response.observation.game_loop >= 160:
            workers = [one for one in seen.units if one.unit_type == IDS["SCV"]]
            if len(killed) < 8:
                seen.event.dead_units.append(victim := workers[len(killed)].tag)
                killed.add(victim)
            for one in (one for one in workers if one.tag in killed):
                seen.units.remove(one)
            seen.units.add(**unit("DarkTemplar", 777, alliance="Enemy", display_type="Hidden"))

    client = FakeClient(limit=900, meddle=raid)
    client.warnings = ["Something minor is amiss"]
    run = follow(client, *flags, "--json")
    frames = run.values("sc2.frames")
    assert [loss["type"] for frame in frames for loss in frame["losses"]] == ["SCV"] * 8
    assert {name for frame in frames for name in frame["attackers"]} == {"DarkTemplar"}
    assert "crisis" in {advice["tier"] for advice in run.values("sc2.advice")}
    assert run.values("sc2.results")[0]["result"] == "tie"


def asking(client, talk):
    async def connected(port):
        async with open_client(port) as connection:
            return await talk(connection)

    with serving(client) as port:
        return asyncio.run(connected(port))


def test_an_error_with_no_result_is_a_refusal():
    with pytest.raises(Refused, match="refused observation: Not valid in this state"):
        asking(FakeClient(), lambda client: client.ask(observation={}))


def starting(client, typed):
    lobby = Lobby(typed, "Terran", "Zerg", "Easy")
    asking(client, lambda connection: join(connection, lobby, "handle", "Ada"))
    return client.started_on


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        *((typed, "Site Delta LE") for typed in ("Site Delta LE", "site delta", "SiteDeltaLE")),
        ("simple64.SC2Map", "Melee\\Simple64.SC2Map"),
    ],
)
def test_a_map_that_the_game_has_is_started_by_name(typed, meant):
    assert starting(FakeClient(), typed) == meant


@pytest.mark.parametrize("typed", ["Alcione", None])
def test_for_another_name_or_none_its_maps_are_offered(typed):
    with pytest.raises(InputError, match=r"It has Alcyone LE, .*queue for a ladder match"):
        starting(FakeClient(), typed)


def test_maps_are_listed():
    listed = follow(FakeClient(), "coach", "live", "--list-maps").stdout
    assert listed.splitlines() == ["Alcyone LE", "Site Delta LE", "Simple64"]


def test_the_agent_wins_through_the_same_adapter(flags):
    client = FakeClient("ai", limit=26000)
    run = follow(client, *flags, "--mode", "ai", "--strategy", "economic_expansion")
    assert "Victory at" in run.stdout, run.stderr
    assert client.game.own.started.keys() >= {"Refinery", "FactoryTechLab", "SiegeTank"}


def test_coach_mode_gets_no_hands():
    with pytest.raises(QuarkMindError, match="only the agent"):
        UnitCommander(None, practice_setup("coach", "rush"), None, DATA)


def test_a_closed_socket_ends_open_advice_neutral(flags):
    run = follow(FakeClient(meddle=blocked_from(64, lambda _: "hang up")), *flags, "--json")
    run.refused("closed its connection at 0:05")
    assert [one["outcome"] for one in printed(run.stdout, "sc2.outcomes")] == ["neutral"]
    assert printed(run.stdout, "sc2.results")[0]["result"] == "unknown"


def test_so_does_the_end_of_the_game_and_an_unknown_type_is_named(flags):
    def end(response):
        response.observation.raw_data.units.add(**unit(99999, 777))
        response.player_result.add(player_id=1, result="Defeat")

    run = follow(FakeClient(meddle=blocked_from(64, end)), *flags)
    assert run.status == 0
    for words in ("Supply Depot", "neutral: the game ended first", "Type99999", "Defeat at 0:07"):
        assert words in run.stdout


def test_so_does_ctrl_c(flags):
    under_way = threading.Event()
    client = FakeClient(meddle=blocked_from(64, lambda _: under_way.set()), pace=0.2)
    with serving(client) as port:
        words = [*COMMAND, *map(str, flags), "--port", str(port), "--json"]
        with subprocess.Popen(words, stdout=subprocess.PIPE, env=environment()) as process:
            assert under_way.wait(60)
            process.send_signal(signal.SIGINT)
            stdout, _ = process.communicate(timeout=60)
    assert process.returncode == 0
    assert [one["outcome"] for one in printed(stdout, "sc2.outcomes")] == ["neutral"]


def test_it_starts_an_installed_game_on_one_of_its_maps(tmp_path):
    (tmp_path / "Maps" / "Ladder").mkdir(parents=True)
    (tmp_path / "Maps" / "Ladder" / "Loopback.SC2Map").touch()
    (executable := tmp_path / "Versions" / "Base93333" / "SC2_x64").parent.mkdir(parents=True)
    executable.write_text(
        f'#!/bin/sh\ncd "{ROOT}"; exec "{sys.executable}" -m tests.support.game.fake_client "$@"'
    )
    executable.chmod(0o755)
    words, install = (
        ("coach", "live", "--home", tmp_path),
        {"SC2PATH": str(tmp_path), "SC2PF": "Linux"},
    )
    assert "Tie at 0:28" in quarkmind(*words, "--map", "Loopback", **install).stdout
    quarkmind(*words, "--map", "Nowhere", **install).refused("Nowhere", "no such map")


def test_what_is_missing_is_named(flags, tmp_path):
    quarkmind(*flags, SC2PATH=str(tmp_path)).refused("not installed", "SC2PATH")
    quarkmind(*flags, "--port", free_port()).refused("--port", "no game answers")
    quarkmind(*flags, "--voice", "none.onnx").refused("none.onnx")
    (wrong := tmp_path / "notes.txt").touch()
    follow(FakeClient(), *flags, "--map", wrong).refused("InvalidMapPath")


@pytest.mark.parametrize(("age", "shown"), [(STALE_AFTER, 1), (STALE_AFTER + 1, 0)])
def test_stale_advice_is_dropped(age, shown):
    game, heard = LiveGame(lambda envelopes: heard.extend(envelopes)), []
    match = Account().game(game.name).at(100, **BLOCKED).at(100 + age)
    game.last = match.values("sc2.frames")[-1]
    game.hear([Envelope(ADVICE, "key", match.advice[0])])
    assert len(heard) == shown
