"""A player's record: `coach stats`, and the summary of a folder."""

from dataclasses import replace

import pytest

from quarkmind.model.game.clock import loops
from quarkmind.model.record import DAY
from tests.support.cli import quarkmind
from tests.support.game.mirror import RAID, mirror
from tests.support.game.replay_writer import sample_game, write_replay

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    """From 2 January 1970: two PvP losses, a PvT win, and a win over the computer."""
    folder, (me, rival) = tmp_path_factory.mktemp("games"), sample_game().players
    games = [
        replace(mirror(clashes=[RAID], began=DAY), players=(me, rival)),
        replace(mirror({"Nexus": [loops(30)]}, clashes=[RAID], began=2 * DAY), players=(me, rival)),
        sample_game(began=3 * DAY),
        replace(sample_game(began=4 * DAY), players=(me, rival.but(human=False))),
    ]
    for number, game in enumerate(games):
        write_replay(folder / f"{number}.SC2Replay", game)
    home = ("--home", folder / "home")
    return folder, home, quarkmind("coach", "replay", folder, "--player", 1, *home)


def test_a_folder_prints_a_line_for_each_game_and_a_summary(played):
    folder, _, run = played
    lines = [" ".join(line.split()) for line in run.stdout.splitlines()]
    assert lines[0] == (
        "1970-01-02 PvP Defeat at 7:30 vs Rival: a raid on your workers (an unguarded base) "
        "[0.SC2Replay]"
    )
    assert lines[3] == "1970-01-05 PvT Victory at 8:10 vs Rival (practice) [3.SC2Replay]"
    assert "Sample in these games 1–2 33%" in lines and len(lines) < 30
    assert "Drills for your next Protoss game" in lines
    assert quarkmind("coach", "replay", folder, "--full").stdout.count("Your measures") == 4


@pytest.mark.parametrize(
    ("flags", "wins", "losses"),
    [
        ((), 1, 2),
        (("--practice",), 1, 0),
        (("--matchup", "pvp"), 0, 2),
        (("--matchup", "vT"), 1, 0),
        (("--matchup", "ZvX"), 0, 0),
        (("--since", "1970-01-03"), 1, 1),
        (("--since", "1970/1/3", "--until", "1970.01.03"), 0, 1),
    ],
)
def test_the_record_is_of_games_against_people_and_can_be_filtered(played, flags, wins, losses):
    (stats,) = quarkmind("coach", "stats", *played[1], *flags, "--json").values("game.stats")
    assert (stats["overall"]["wins"], stats["overall"]["losses"]) == (wins, losses)
    lengths = [len(trend["values"]) for trend in stats["trends"] if trend["measure"] == "workers"]
    assert sum(lengths) == wins + losses


def test_the_record_is_given_by_each_sides_opening(played):
    shown = " ".join(quarkmind("coach", "stats", *played[1], "--matchup", "PvP").stdout.split())
    assert "Sample's record, PvP 0–2" in shown
    assert "By your opening Nexus first 0–1 0% a Gateway expand 0–1" in shown
    assert "By their opening a Gateway expand 0–2" in shown


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (("--matchup", "PvQ"), "Write one as PvT"),
        (("--since", "03/04/2026"), "year first"),
        (("--since", "2026-03-02", "--until", "2026-03-01"), "is after"),
    ],
)
def test_a_filter_that_cannot_be_read_is_refused(played, flags, cause):
    quarkmind("coach", "stats", *played[1], *flags).refused(flags[0], cause)
