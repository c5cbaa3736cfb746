"""Rules that advice must keep, held on real games of all three races."""

from collections import Counter
from dataclasses import replace
from functools import cache
from itertools import groupby

import pytest
import sc2reader

from quarkmind.model.game.catalog import TYPES, fold
from quarkmind.model.game.clock import LOOPS_PER_MINUTE
from quarkmind.streams.sources.sc2.replay.frames import envelopes
from quarkmind.streams.sources.sc2.replay.tracker import Appeared, Died, Researched, Stats
from tests.support.game.account import Account, real_recording
from tests.support.needs import real_data

SIDES = [(f"d0{game}", number) for game in range(1, 10) for number in (1, 2)]
WORKERS = {"Terran": "SCV", "Protoss": "Probe", "Zerg": "Drone"}
EARLIER_FORMS = {
    "OrbitalCommand": ["CommandCenter"],
    "PlanetaryFortress": ["CommandCenter"],
    "Lair": ["Hatchery"],
    "Hive": ["Hatchery", "Lair"],
    "GreaterSpire": ["Spire"],
}

pytestmark = pytest.mark.parametrize(("name", "number"), SIDES)


def run(recording, number):
    return Account().send(*envelopes(recording, recording.players[number - 1]))


@cache
def coached(name, number):
    return run(real_recording(name), number)


@cache
def read_by_sc2reader(name):
    return sc2reader.load_replay(str(real_data(f"sc2/{name}.SC2Replay")), load_level=3)


def checked(name, number):
    account = coached(name, number)
    frames = {frame.loop: frame for frame in account.values("sc2.frames")}
    return [(a.check, frames[a.loop]) for a in account.values("sc2.advice") if a.check]


def test_advice_is_for_the_players_race_with_its_tech_and_producer_standing(name, number):
    race = real_recording(name).players[number - 1].race
    for check, frame in checked(name, number):
        item = TYPES[check.subject]
        owned = {*frame.units, *frame.buildings}
        owned |= {earlier for later in owned for earlier in EARLIER_FORMS.get(later, ())}
        maker = "Hatchery" if item.producer == "Larva" else item.producer or item.morph_of
        assert item.race == race
        assert {*item.needs, maker or WORKERS[race]} <= owned
        assert not item.supply or frame.supply_used + check.count * item.supply <= frame.supply_cap


def test_every_piece_of_advice_has_one_outcome_that_the_frames_bear_out(name, number):
    account = coached(name, number)
    advice, frames = {a.id: a for a in account.values("sc2.advice")}, account.values("sc2.frames")
    outcomes = account.values("sc2.outcomes")
    assert sorted(outcome.advice for outcome in outcomes) == sorted(advice)
    assert len(advice) == len(account.values("sc2.advice"))
    for outcome in outcomes:
        given = advice[outcome.advice]
        if outcome.outcome in ("endorsed", "challenged"):
            inside = [f for f in frames if 0 <= f.loop - given.loop <= given.check.window]
            first, last = (inside[end].started.get(given.check.subject, 0) for end in (0, -1))
            assert (last - first >= given.check.count) == (outcome.outcome == "endorsed")


def test_at_most_two_pieces_a_minute_outside_crises(name, number):
    loops = [a.loop for a in coached(name, number).values("sc2.advice") if a.tier != "crisis"]
    assert all(b - a > LOOPS_PER_MINUTE for a, b in zip(loops, loops[2:], strict=False))


def test_no_supply_is_asked_for_at_200(name, number):
    for check, frame in checked(name, number):
        assert check.subject not in ("SupplyDepot", "Pylon", "Overlord") or frame.supply_cap < 200


def test_advice_is_unchanged_without_the_enemies_that_were_never_seen(name, number):
    recording = real_recording(name)
    deaths = [event for event in recording.events if type(event) is Died and event.killing_player]
    met = {tag for death in deaths for tag in (death.tag, death.killer)}
    born = (event for event in recording.events if type(event) is Appeared)
    unseen = {event.tag for event in born if event.owner != number} - met

    def known(event):
        if type(event) in (Stats, Researched):
            return event.player == number
        return event.tag not in unseen

    fogged = replace(recording, events=list(filter(known, recording.events)))
    assert len(unseen) > 20
    assert run(fogged, number).values("sc2.advice") == coached(name, number).values("sc2.advice")


def test_supply_blocks_match_a_count_from_the_statistics_events(name, number):
    events = read_by_sc2reader(name).tracker_events
    stats = [e for e in events if e.name == "PlayerStatsEvent" and e.pid == number]
    runs = groupby(stats, key=lambda e: e.food_used >= e.food_made < 200)
    starts = [next(run).frame for blocked, run in runs if blocked]
    account = coached(name, number)
    blocks = account.values("sc2.reviews")[0].scorecard.blocks
    told = [m.loop for m in account.values("sc2.moments") if m.kind == "supply_block"]
    for block, start in zip(blocks, starts, strict=True):
        assert block.start < start <= block.end
        assert any(start <= loop <= block.end for loop in told) != block.planned
    assert min(told, default=LOOPS_PER_MINUTE) >= LOOPS_PER_MINUTE


def test_morphs_and_cancelled_buildings_are_not_losses(name, number):
    def counted(kind):
        return kind in ("Drone", "Probe", "SCV", "Zergling", "Nexus", "Extractor", "SporeCrawler")

    replay = read_by_sc2reader(name)
    me = replay.player[number]
    killed = Counter(
        fold(event.unit.name)
        for event in replay.tracker_events
        if event.name == "UnitDiedEvent" and event.unit.owner is me
        if event.killing_player and event.killing_player.team is not me.team
    )
    frames = coached(name, number).values("sc2.frames")
    lost = Counter(casualty.type for frame in frames for casualty in frame.losses)
    for kind in filter(counted, {*killed, *lost}):
        cocooned = killed["BanelingCocoon"] if kind == "Zergling" else 0
        assert lost[kind] == killed[kind] + cocooned, kind
