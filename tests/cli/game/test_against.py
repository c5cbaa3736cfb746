"""`coach replay --against`: a build held to a reference game's."""

from dataclasses import replace

import pytest

from quarkmind.model.game.clock import loops
from tests.support.cli import quarkmind
from tests.support.game.mirror import every, mirror
from tests.support.game.replay_writer import sample_game, write_replay
from tests.support.needs import real_data

pytestmark = pytest.mark.slow


def written(path, game):
    named = zip(game.players, sample_game(opponent="[b]Pro").players, strict=True)
    players = tuple(one.but(name=like.name, handle=like.handle) for one, like in named)
    return write_replay(path, replace(game, players=players))


@pytest.fixture
def reference(tmp_path):
    """Of two Protoss, the second won."""
    return written(tmp_path / "pro.SC2Replay", mirror({"Nexus": [loops(200)]}))


def test_it_says_where_a_build_first_fell_behind_and_by_how_much(tmp_path, reference):
    late = {"Nexus": [loops(125)], "Gateway": [loops(45)], "Probe": every(12, 0, 400)}
    game = written(tmp_path / "mine.SC2Replay", mirror(late))
    command = ("coach", "replay", game, "--player", 1, "--against", reference)
    shown = " ".join(quarkmind(*command, "--report", tmp_path / "page.html").stdout.split())
    verdict = "You first fell behind at 1:25: your first Nexus was 40 s late, at 2:05."
    assert f"Against [b]Pro's build pro, PvP {verdict}" in shown
    assert "3:20 second Gateway not started" in shown and "5:00 36 / 48" in shown
    assert verdict in (tmp_path / "page.html").read_text()
    (review,) = quarkmind(*command, "--json").values("sc2.reviews")
    assert [lag["name"] for lag in review["against"]["lags"]] == ["Nexus", "Probe", "Gateway"]


def test_a_side_can_be_named(reference):
    run = quarkmind("coach", "replay", reference, "--against", reference, "--against-player", 1)
    assert "You kept up with every step." in run.stdout


def test_a_reference_that_cannot_be_compared_is_refused_by_its_cause(tmp_path, reference):
    game = write_replay(tmp_path / "mine.SC2Replay", sample_game())
    command = ("coach", "replay", game, "--against")
    quarkmind(*command, reference, "--player", 2).refused("pro.SC2Replay", "no Terran build")
    quarkmind(*command, tmp_path / "gone.SC2Replay").refused("gone.SC2Replay", "no such file")
    tie = written(tmp_path / "tie.SC2Replay", mirror(result="tie"))
    quarkmind(*command, tie).refused("whose build is meant", "--against-player")
    quarkmind(*command, real_data("sc2/d05.SC2Replay")).refused("8 workers and yours with 12")
