import json
from math import exp
from random import Random

import pytest

from quarkmind.model.game.clock import LOOPS_PER_MINUTE as MINUTE_MARK
from quarkmind.model.game.clock import loops
from quarkmind.model.game.measures import MEASURES
from quarkmind.model.game.review import Cause, Cost
from quarkmind.model.game.stats import stats_of
from quarkmind.model.record import HOUR, MINUTE
from quarkmind.model.table import StoredRow
from quarkmind.operators.game.playbook.knowledge import PLAYBOOK
from quarkmind.operators.game.review.choice import choose_targets
from quarkmind.operators.game.review.exercises import EXERCISES
from quarkmind.operators.game.review.leagues import shipped_tables
from quarkmind.operators.game.review.targets import tracks_skill
from quarkmind.operators.game.selection import COACHING
from quarkmind.streams.sources.sc2.replay.frames import envelopes
from tests.support.game.account import BLOCKED, KEY, PLAYER, Account
from tests.support.game.mirror import SCRIPT, clash, mirror


def review(account, hour, workers, read_at=None, minutes=6, bank=100, **setup):
    """A game played at this hour, and by default reviewed half an hour later."""
    account.records.clear()
    setup.setdefault("reviewed_at", read_at * HOUR if read_at else hour * HOUR + 30 * MINUTE)
    game = account.game(f"game{hour}", began=hour * HOUR, **setup)
    for minute in sorted({min(mark, minutes) for mark in (5, 6)}):
        game.at(minute * MINUTE_MARK, workers=workers, minerals=bank)
    return game.at(minutes * MINUTE_MARK, result="loss").values("sc2.reviews")[0]


def verdicts(found):
    """On the drill for workers."""
    return [(d.text, d.status, d.actual) for d in found.verdicts if d.measure == "workers"]


def merit(account):
    rows = account.rows("trust")
    return {name.split("/")[1]: row.on(COACHING.merit, 0) for name, row in rows.items()}


@pytest.fixture
def account():
    return Account()


def targets(found):
    return {drill.measure: drill.target for drill in found.drills}


@pytest.mark.parametrize(("played", "target"), [((30, 36, 24), 33), ((24, 24, 34), 37)])
def test_a_target_is_a_step_past_both_the_last_game_and_the_usual_level(account, played, target):
    for hour, workers in enumerate(played):
        found = review(account, hour, workers)
    assert targets(found)["workers"] == target


@pytest.mark.parametrize(("race", "drilled"), [("Terran", False), ("Zerg", True)])
def test_no_target_is_past_what_the_race_can_reach(account, race, drilled):
    # With 18 workers at the start, a game is further along than those of the tables.
    assert ("workers" in targets(review(account, 1, 51, player=PLAYER.but(race=race)))) == drilled


def test_only_what_tracks_skill_is_drilled():
    drilled = {measure for measure in EXERCISES if tracks_skill(measure)}
    assert {"spending_quotient", "workers", "scouting", "worst_raid", "screens"} <= drilled
    assert {"control_groups", "worst_rush", "worst_attack", "lost_unseen", "lost_to_air"} <= drilled
    assert not {"seconds_blocked", "first_scout", "apm"} & drilled
    for race, table in shipped_tables().races.items():
        assert {m for m in drilled if race in MEASURES[m].races} <= table.best.keys()


def test_a_drill_that_the_released_version_stored_is_still_judged_and_credited(account):
    drill = {"at": 0, "game": "old", "loop": 9000, "id": "old-seconds_blocked", "race": "Terran"}
    drill |= {"starting_workers": 18, "coach": "rally", "measure": "seconds_blocked", "target": 0}
    drill |= {"by": 8064, "text": "No supply block before 6:00", "last": 21, "chance": 0.3}
    sheet = {"game": "old", "began": 0, "given": 1, "verdicts": [], "drills": [drill]}
    account.runner.store.commit(
        [StoredRow("game.drills", KEY, "Terran", json.dumps(sheet).encode())]
    )
    game = account.game("next", began=HOUR).at(160, **BLOCKED).at(320, supply_used=28)
    (found,) = game.at(9 * MINUTE_MARK, result="win").values("sc2.reviews")
    assert [(d.text, d.status, d.actual) for d in found.verdicts] == [(drill["text"], "missed", 7)]
    assert list(merit(account)) == ["rally"]


@pytest.mark.parametrize(("workers", "status"), [(33, "met"), (32, "missed")])
def test_the_next_game_judges_a_drill_and_credits_the_coach_who_set_it(account, workers, status):
    review(account, 0, 30, coach="mentor")
    found = review(account, 1, workers, coach="rally")
    assert verdicts(found) == [("33 workers by 5:00", status, workers)]
    assert list(merit(account)) == ["mentor"]
    assert (merit(account)["mentor"].mean > 0.5) == (status == "met")


@pytest.mark.parametrize("first", [{"read_at": 5}, {"reviewed_at": None}])
def test_a_game_played_before_the_drill_was_given_says_nothing_about_it(account, first):
    review(account, 0, 30, **first)
    assert verdicts(review(account, 1, 40, read_at=5)) == []
    assert merit(account) == {}


def test_another_race_or_an_older_game_leaves_the_drills_open(account):
    given = review(account, 5, 30).drills
    assert verdicts(review(account, 6, 40, player=PLAYER.but(race="Zerg"))) == []
    assert review(account, 1, 40, read_at=7).drills == given
    assert verdicts(review(account, 8, 40)) == [("33 workers by 5:00", "met", 40)]


def test_a_game_that_ends_too_soon_is_no_evidence(account):
    review(account, 0, 30)
    assert verdicts(review(account, 1, 20, minutes=3)) == [("33 workers by 5:00", "unplayed", None)]
    assert merit(account) == {}


def test_reviewing_a_game_twice_shows_the_same_and_counts_once(account):
    review(account, 0, 30)
    first, trust = review(account, 1, 40), merit(account)
    again = review(account, 1, 40, read_at=9)
    assert (again.verdicts, again.drills, merit(account)) == (first.verdicts, first.drills, trust)


def lasting_rows(account):
    tables = ("trust", "chances", "briefings", "drills", "past_drills", "history")
    return {table: account.rows(table) for table in tables}


def test_any_game_reviewed_again_has_its_own_verdicts_and_changes_nothing(account):
    played = list(enumerate((30, 40, 28, 35)))
    first = [review(account, hour, workers) for hour, workers in played]
    stored = lasting_rows(account)
    again = [review(account, hour, workers, read_at=9) for hour, workers in played]
    assert [bool(found.verdicts) for found in first] == [False, True, True, True]
    assert [(r.verdicts, r.own_drills) for r in again] == [(r.verdicts, r.drills) for r in first]
    assert [r.replaced and r.replaced.by_game_of for r in again] == [3 * HOUR] * 3 + [None]
    assert {found.drills for found in again} == {first[-1].drills}
    assert lasting_rows(account) == stored


def test_the_replay_of_a_game_coached_live_is_that_game(account):
    review(account, 0, 30)
    live, stored = review(account, 1, 40, heard=True), lasting_rows(account)
    account.records.clear()
    replay = account.game("its-replay", began=HOUR + 5000).at(5 * MINUTE_MARK, workers=40)
    (found,) = replay.at(6 * MINUTE_MARK, result="loss").values("sc2.reviews")
    assert live.verdicts and (found.verdicts, found.coach) == (live.verdicts, live.coach)
    assert [game.game for game in found.trend] == ["game0", "its-replay"]
    assert lasting_rows(account) == stored


def test_an_older_game_is_placed_by_when_it_was_played(account):
    review(account, 5, 30)
    review(account, 6, 30, player=PLAYER.but(race="Zerg"))
    place = review(account, 1, 40, read_at=7).place
    assert (place.earlier, place.later, [g.game for g in place.following]) == (0, 2, ["game5"])
    assert account.rows("briefings")["latest"].game == "game6"


def test_a_game_that_has_left_a_full_history_is_not_learned_from_again(account, monkeypatch):
    for module in ("lifecycle", "review.review", "review.drills"):
        monkeypatch.setattr(f"quarkmind.operators.game.{module}.GAMES_KEPT", 2)
    assert not any(review(account, hour, 30).repeat for hour in range(5))
    stored = lasting_rows(account)
    assert review(account, 0, 30, read_at=9).repeat and lasting_rows(account) == stored
    assert sorted(stored["past_drills"]) == ["game2", "game3"]


def after_a_loss(measures, theirs=(), cost=None, minute=6, focus=None, **cause):
    """The targets of a game with these measures, lost to a slide."""
    found = review(Account(), 0, 30)
    loop = minute * MINUTE_MARK
    price = Cost(title="", detail="", resources=1, loop=0, shows_in="Bank", kind=cost)
    found = found.but(
        scorecard=found.scorecard.but(measures=measures),
        trend=(found.trend[-1].but(measures=measures),),
        opponent_measures=dict(theirs),
        cause=Cause(kind="fight", loop=loop, end=loop, text="", **cause) if cause else None,
        costs=(price,) if cost else (),
    )
    return choose_targets(found, focus and found.drills[0].but(measure=focus[0], target=focus[1]))


@pytest.mark.parametrize(
    ("cost", "measure"),
    [
        ("blocks", "supply"),
        ("worker_gaps", "workers"),
        ("bank", "spending_quotient"),
        ("workers_lost", "worst_raid"),
        ("fight", "worst_fight"),
    ],
)
def test_the_top_cost_has_a_drill_after_the_causes(cost, measure):
    measures = {"supply": 70, "workers": 30, "spending_quotient": 60, "scouting": 0}
    measures |= {"worst_raid": 9, "worst_fight": 2000}
    first, second, _ = after_a_loss(measures, cost=cost, root="unscouted")
    assert (first.measure, first.follows_cause) == ("scouting", True)
    assert (second.measure, second.follows_cost) == (measure, True)


@pytest.mark.parametrize(("cost", "measure"), [("blocks", "supply"), ("bank", "spending_quotient")])
def test_a_player_past_the_league_above_still_drills_the_top_cost(cost, measure):
    measures = {"supply": 125, "spending_quotient": 95}
    (target,) = after_a_loss(measures, cost=cost)
    assert (target.measure, target.follows_cost) == (measure, True)
    assert target.shortfall < 0 and target.value > measures[measure]


@pytest.mark.parametrize(
    ("minute", "theirs", "remedy"),
    [
        (4, 30, "workers"),
        (7, 25, "workers_late"),
        (11, 30, "workers_late"),
        (15, 30, "most_workers"),
    ],
)
def test_a_slide_is_drilled_at_a_time_when_the_player_was_behind(minute, theirs, remedy):
    measures = {"workers": 25, "workers_late": 40, "most_workers": 45}
    others = {"workers": theirs, "workers_late": 55, "most_workers": 70}
    first = after_a_loss(measures, others, minute=minute, root="workers")[0]
    assert (first.measure, first.follows_cause) == (remedy, True)


def test_one_drill_serves_a_cause_and_a_cost_that_are_the_same():
    measures = {"workers": 25, "workers_late": 40, "supply": 60}
    first, *others = after_a_loss(measures, cost="worker_gaps", root="workers")
    assert (first.measure, first.follows_cause, first.follows_cost) == ("workers", True, True)
    assert "workers" not in {target.family for target in others}


def test_no_drill_is_set_at_a_time_that_the_game_did_not_reach(account):
    drills = review(account, 0, 20, minutes=5, bank=900).drills
    assert drills and all(drill.by <= 5 * MINUTE_MARK and drill.last for drill in drills)


@pytest.mark.parametrize(
    ("own", "cause", "first"),
    [
        (25, {}, "workers"),
        (29, {}, "workers"),
        (40, {}, "spending_quotient"),
        (25, {"root": "unspent"}, "workers"),
        (27, {"root": "unspent"}, "spending_overall"),
    ],
    ids=[
        "missed",
        "met, but short of the league",
        "met",
        "behind in it when the game turned",
        "outranked",
    ],
)
def test_the_focus_stays_until_it_is_met_or_a_loss_outranks_it(own, cause, first):
    measures, theirs = (
        {"workers": own, "spending_quotient": 20, "spending_overall": 20},
        {"workers": 26},
    )
    chosen = after_a_loss(measures, theirs, focus=("workers", 29), **cause)[0]
    assert chosen.measure == first and (
        first != "workers" or own < chosen.value <= max(29, own + 3)
    )


def test_a_game_that_could_not_test_the_focus_leaves_it(account):
    given, kept = review(account, 0, 20, bank=900).drills, review(account, 1, 20, minutes=2).drills
    assert [d.text for d in kept] == [d.text for d in given] and given[1:] and kept[0].held == 1


def test_a_threat_that_never_came_does_not_meet_its_drill(account):
    def play(hour, **game):
        sent = envelopes(mirror(began=hour * HOUR, **game), SCRIPT.player, reviewed_at=hour * HOUR)
        return account.send(*sent).values("sc2.reviews")[-1]

    hit = clash("5:00", {"Probe": 18}, by="DarkTemplar", at_home=True)
    play(1, enemy={"DarkTemplar": [loops(250)]}, clashes=[hit])
    unseen = play(2, result="win").verdicts[0]
    assert (unseen.measure, unseen.status) == ("lost_unseen", "unplayed")


@pytest.mark.parametrize(
    "practice", [{"opponents": (PLAYER.but(number=2, human=False),)}, {"resumed": True}]
)
def test_practice_stays_out_of_the_drills_trend_and_trust_of_real_games(account, practice):
    review(account, 0, 30)
    before = account.rows("drills")["Terran"], account.rows("chances")
    review(account, 1, 40, bank=900, **practice)
    again = review(account, 2, 45, bank=900, **practice)
    assert again.verdicts and "practice" in again.notes[0] and merit(account) == {}
    assert (account.rows("drills")["Terran"], account.rows("chances")) == before
    found = review(account, 3, 40)
    assert [game.game for game in found.trend] == ["game0", "game3"]
    assert verdicts(found) == [("33 workers by 5:00", "met", 40)]


def _bank_for(quotient, income=800):
    return int(exp(0.00137 * income / 1.4 + (240 - quotient) / 35))


def ladder(account, seed, games, heeded=None):
    """A player whose form varies, and who works on a drill only if `heeded` set it."""
    random, found, coaches = Random(seed), None, []
    for hour in range(1000 * seed, 1000 * seed + games):
        workers, bank = round(random.gauss(34, 3)), round(random.gauss(800, 120))
        if found and found.coach == heeded and random.random() < 0.9:
            workers = targets(found).get("workers", workers)
            quotient = targets(found).get("spending_quotient")
            bank = _bank_for(quotient) if quotient else bank
        found = review(account, hour, workers, bank=bank)
        coaches.append(found.coach)
    return coaches


@pytest.mark.parametrize("seed", range(3))
def test_a_ladder_player_who_ignores_drills_trusts_no_coach(account, seed):
    ladder(account, seed, games=80)
    assert set(merit(account)) == set(PLAYBOOK.coaches)
    assert max(evidence.mean for evidence in merit(account).values()) < 0.15


@pytest.mark.parametrize(("seed", "heeded"), list(enumerate(PLAYBOOK.coaches)))
def test_a_ladder_player_who_works_for_one_coach_gets_that_coach(account, seed, heeded):
    assert ladder(account, seed, games=50, heeded=heeded)[20:].count(heeded) >= 0.8 * 30


def test_a_team_game_neither_sets_nor_judges_drills(account):
    review(account, 0, 30)
    team = review(account, 1, 40, allies=(PLAYER.but(number=2),))
    assert (team.verdicts, team.drills, team.standing) == ((), (), None)
    assert "team game" in team.notes[0]
    assert [status for _, status, _ in verdicts(review(account, 2, 40))] == ["met"]


def test_team_games_stay_out_of_the_trends_and_targets_of_one_on_one(account):
    team = {"allies": (PLAYER.but(number=2),), "player": PLAYER.but(mmr=2000)}
    solo = {"player": PLAYER.but(mmr=3000)}
    review(account, 0, 24, **solo)
    for hour in (1, 2, 3):
        review(account, hour, 36, **team)
    found = review(account, 4, 25, **solo)
    assert [game.game for game in found.trend] == ["game0", "game4"]
    alone = Account()
    review(alone, 0, 24, **solo)
    assert targets(found) == targets(review(alone, 4, 25, **solo))
    review(account, 5, 36, **team)
    stats = stats_of(account.rows("history").values())
    assert [trend.values for trend in stats.trends if trend.measure == "workers"] == [(24, 25)]
    assert list(stats.mmr.values()) == [(3000, 3000)]


def test_a_game_in_ruins_sets_no_trivial_target(account):
    assert targets(review(account, 0, 0))["workers"] > 24
