"""Briefings, prompts and their checks, through the game processor on virtual time."""

from itertools import pairwise
from random import Random

import pytest

from quarkmind.model.game.clock import game_time, loops, seconds
from quarkmind.model.game.findings import CAUSES
from quarkmind.model.game.frame import Player
from quarkmind.model.game.ladder import CLIENT, ChosenBuild, ClockReading, Entrant, MatchFound
from quarkmind.model.game.measures import MEASURES
from quarkmind.model.game.review import Cause, Drill, PastGame
from quarkmind.model.record import DAY, HOUR, SECOND
from quarkmind.model.table import StoredRow
from quarkmind.model.topic import Envelope
from quarkmind.operators.game.ladder.checks import FEWEST_GAMES, MOST_OBSERVATIONS
from quarkmind.operators.game.review.tables import DrillSheet
from quarkmind.operators.game.review.targets import EXERCISES
from quarkmind.streams.sources.sc2.replay.frames import envelopes, game_id
from quarkmind.streams.sources.sc2.replay.sides import build_order
from tests.support.game.account import KEY, Account
from tests.support.game.script import sample_script, stage

NOW = 1_800_000_000_000
ADA, RIVAL = Entrant(name="Ada", race="Protoss"), Entrant(name="Rival", race="Terran")


def past(days, result, name="Rival", race="Terran", cause=None, opening="", account="1"):
    game = PastGame(
        game=f"past-{days}",
        began=NOW - days * DAY,
        loops=loops(600),
        race="Protoss",
        matchup=f"Pv{race[0]}",
        starting_workers=12,
        result=result,
        coach="mentor",
        measures={},
        map="Alcyone LE",
        opponents=(Player(number=2, name=name, race=race, handle=account, team=1),),
        opponent_opening=opening,
        cause=cause and Cause(kind=cause[0], loop=loops(cause[1]), text=""),
    )
    return StoredRow("game.history", KEY, game.game, game.to_json())


def drills(*measures, game="setter"):
    usual = {"at": 0, "game": game, "loop": 0, "race": "Protoss", "starting_workers": 12}
    usual |= {"coach": "mentor", "target": 60, "last": None, "chance": 0.3}
    open_drills = [
        Drill(**usual, id=name, measure=name, by=MEASURES[name].by, text=f"Target for {name}")
        for name in measures
    ]
    sheet = DrillSheet(game=game, began=0, given=0, verdicts=(), drills=tuple(open_drills))
    return StoredRow("game.drills", KEY, "Protoss", sheet.to_json())


class Ladder:
    """One ladder game. The player hears each prompt, unless `heard` is off."""

    def __init__(self, account, began=NOW, player=ADA, opponent=RIVAL, heard=True, **wishes):
        self.account, self.at, self.second, self._heard = account, began, 0, heard
        self.id = f"ladder-{began}"
        found = MatchFound(at=began, game=self.id, loop=0, player=player, opponent=opponent)
        account.send(Envelope(CLIENT, KEY, found.but(**wishes)))
        self.briefing = account.values("sc2.match_briefings")[-1]
        self.lines = {line.label: line.text for line in self.briefing.lines}

    def until(self, second, step=1):
        while self.second < second:
            self.second += step
            self.at += step * SECOND
            heard = tuple(prompt.id for prompt in self.prompts[-1:] if self._heard)
            reading = ClockReading(at=self.at, game=self.id, loop=loops(self.second), heard=heard)
            self.account.send(Envelope(CLIENT, KEY, reading))
        return self

    @property
    def prompts(self):
        return [one for one in self.account.values("sc2.prompts") if one.game == self.id]

    @property
    def said(self):
        return [(game_time(prompt.loop + 1), prompt.text) for prompt in self.prompts]


def recording(began, late=lambda name: 0):
    """The sample game, with each type started so many seconds later."""
    script = sample_script()
    starts = {n: [at + loops(late(n)) for at in times] for n, times in script.starts.items()}
    player, opponent = script.player.but(handle=KEY), script.opponent.but(name="Rival")
    return stage(script.but(began=began, starts=starts, player=player, opponent=opponent))


def review(account, game):
    return account.send(*envelopes(game, game.players[0]))


@pytest.fixture(scope="module")
def build():
    game = recording(0)
    steps = build_order(game, game.players[0])
    name = game_id(game, game.players[0])
    return ChosenBuild(game=name, title="Blink", race="Protoss", against="Terran", steps=steps)


def test_the_briefing_has_the_opponent_the_matchup_and_the_drills():
    rows = [
        past(3, "loss", cause=("raid", 290), opening="Hellions"),
        past(4, "win", name="Other", cause=("fight", 400)),
        past(5, "loss", name="Other", cause=("raid", 350)),
        past(6, "loss", name="Other", cause=("fight", 500)),
        past(7, "loss", name="Other", race="Zerg", cause=("all_in", 100)),
        past(8, "win", opening="proxy Barracks"),
        past(9, "win", opening="proxy Barracks"),
        drills("workers"),
    ]
    game = Ladder(Account(rows=rows))
    raid = CAUSES["raid"]
    assert game.lines == {
        "Record": f"2–1 against this name. You lost 3 days ago on Alcyone LE, to {raid}.",
        "Opening": "Hellions. Before that: proxy Barracks (twice).",
        "PvT": f"3–3 in your last 6. 2 of the losses came down to {raid}, between 4:50 and 5:50.",
        "Drills": "Target for workers",
    }
    assert game.briefing.text.startswith("Rival, Terran. You are 2 and 1. Last time they opened")
    assert game.until(300, step=10).prompts == []


def test_it_claims_no_more_than_a_name_and_a_race_can_tell():
    rows = [past(3, "win", opening="Hellions"), past(4, "loss", account="2", cause=("left", 70))]
    account = Account(rows=rows)
    lines = Ladder(account, opponent=RIVAL.but(race="Zerg")).lines
    assert "2 accounts have used it" in lines["Record"]
    assert lines.keys() == {"Record", "Opening"} and "Hellions" not in lines["Opening"]
    lines = Ladder(account, opponent=RIVAL.but(race=None)).lines
    assert (lines["Opening"], lines["PvX"]) == ("Hellions (as Terran).", "1–1 in your last 2.")
    assert "PvT" not in Ladder(account, opponent=RIVAL.but(human=False)).lines
    barcode = Ladder(account, opponent=RIVAL.but(name="IlIlIIlllIII"))
    assert "No game" in barcode.lines["Record"] and barcode.briefing.text.startswith("A barcode")


def test_a_build_is_called_just_ahead_of_its_times(build):
    other = build.but(title="Other", against="Zerg", steps=())
    game = Ladder(Account(), builds=(other, build), coach="instructor").until(420)
    assert game.lines["Prompts"] == 'Instructor will call your build from "Blink".'
    assert game.said[:3] == [
        ("0:13", "Start Pylon at 14."),
        ("0:35", "Start Gateway at 16."),
        ("0:45", "Start Assimilator at 17."),
    ]
    called = " ".join(text for _, text in game.said)
    assert (called.count("Stalker"), called.count("Probe"), called.count("Pylon")) == (1, 0, 2)
    assert "three Gateways" in called and "Blink" in called


def test_prompts_are_paced_and_none_comes_late(build):
    account = Account(rows=[drills("workers", "injects", "army", "seconds_blocked")])
    game = Ladder(account, builds=(build,), drill_prompts=True).until(480)
    times = [prompt.loop for prompt in game.prompts]
    assert min(later - earlier for earlier, later in pairwise(times)) >= loops(4.9)
    reminders = [prompt.loop for prompt in game.prompts if prompt.kind == "drill"]
    assert len(reminders) > 4
    assert all(seconds(c - a) >= 60 for a, c in zip(reminders, reminders[2:], strict=False))
    jumped = Ladder(account, NOW + HOUR, builds=(build,), drill_prompts=True).until(120, step=120)
    assert jumped.prompts == []


@pytest.mark.parametrize("measure", [*EXERCISES, "seconds_blocked", "average_bank"])
def test_every_drill_has_reminders_before_its_time(measure):
    game = Ladder(Account(rows=[drills(measure)]), drill_prompts=True).until(480, step=10)
    assert len(game.prompts) >= 2 and not any("{" in prompt.text for prompt in game.prompts)
    assert game.prompts[-1].loop < (MEASURES[measure].by or loops(480))


def test_reminders_come_where_the_last_game_went_wrong():
    played = recording(NOW - HOUR)
    timings = review(Account(), played).runner.store.stored(["game.timings"])
    sheet = drills("workers", game=game_id(played, played.players[0]))
    game = Ladder(Account(rows=[*timings, sheet]), drill_prompts=True, coach="commander")
    assert game.until(300).said == [
        ("2:39", "Start Probes at every base! Last game they stopped at 2:38.")
    ]


def test_with_random_or_another_race_it_says_why_there_are_no_prompts(build):
    for race, why in ((None, "Random"), ("Zerg", "no Zerg drills or build")):
        game = Ladder(Account(), player=ADA.but(race=race), builds=(build,), drill_prompts=True)
        assert why in game.lines["Prompts"] and game.until(20).prompts == []


def test_a_pause_and_a_restart_change_nothing(build, tmp_path):
    straight = Ladder(Account(), builds=(build,)).until(120)
    game = Ladder(Account(tmp_path), builds=(build,)).until(34)
    before = game.said
    game.account.runner.store.close()
    game.account, game.at = Account(tmp_path), game.at + 300 * SECOND
    assert before + game.until(120).said == straight.said
    # A replay is dated from its end, so the pause moves its start.
    review(game.account, recording(NOW + 300 * SECOND))
    assert len(game.account.values("sc2.prompt_reports")) == 1


def merit(account):
    trust = account.rows("trust").get("coaching/rally")
    return trust and trust.evidence["coaching-effectiveness"]


def test_heard_prompts_are_checked_once_against_their_own_replay(build):
    account = Account()
    Ladder(account, builds=(build,), coach="rally").until(100)
    review(account, recording(NOW - HOUR))
    assert account.values("sc2.prompt_reports") == []
    played = recording(NOW + 3 * SECOND, late=lambda name: 30 * (name == "Nexus"))
    review(review(account, played), played)
    (report,) = account.values("sc2.prompt_reports")
    lines = {line.label: line.text for line in report.lines}
    assert lines["Build"] == "6 of 7 steps on time."
    assert lines["First misses"] == "Nexus at 1:25, 30 s late."
    assert "Not counted for Rally yet" in lines["Trust"] and merit(account) is None


def test_prompts_that_never_reached_the_player_are_not_checked(build):
    account = Account()
    assert Ladder(account, builds=(build,), heard=False).until(60).prompts
    assert review(account, recording(NOW)).values("sc2.prompt_reports") == []


@pytest.mark.parametrize(
    ("before", "prompted", "trusted"),
    [(45, 0, True), (45, 45, False), (0, 0, False)],
    ids=["follows", "ignores", "would have anyway"],
)
def test_trust_grows_only_by_what_the_prompts_changed(build, before, prompted, trusted):
    account, random = Account(), Random(1)

    def habit(sloppiness):
        return lambda name: 0 if name in ("Probe", "Pylon") else random.uniform(0, sloppiness)

    for number in range(FEWEST_GAMES):
        review(account, recording(NOW - (number + 1) * HOUR, habit(before)))
    for began in (NOW, NOW + HOUR, NOW + 2 * HOUR):
        Ladder(account, began, builds=(build,), coach="rally").until(330, step=5)
        review(account, recording(began, habit(prompted)))
    evidence = merit(account)
    assert evidence.observations == pytest.approx(3 * MOST_OBSERVATIONS, rel=0.01)
    assert evidence.mean > 0.75 if trusted else evidence.mean <= 0.5
