"""The game's observations become frames, whatever its units are up to."""

import pytest

pytest.importorskip("sc2")

from quarkmind.streams.sources.sc2.live.observer import Observer
from tests.support.game.fake_client import DATA, observation, unit


@pytest.fixture
def observe():
    observer = Observer("g", DATA)
    return lambda *units, dead=(): observer.frame(observation(0, units, dead), at=0)


def test_only_what_is_real_finished_and_ours_counts(observe):
    frame = observe(
        unit("SiegeTankSieged", 1),
        unit("Barracks", 2, build_progress=0.4),
        unit("Barracks", 3, display_type="Placeholder"),
        unit("Marine", 4, is_hallucination=True),
        unit("MULE", 5),
        unit("Marine", 6, alliance="Ally"),
        unit("Roach", 7, alliance="Enemy"),
        unit("Hatchery", 8, alliance="Enemy", display_type="Snapshot"),
    )
    assert (frame.units, frame.buildings, frame.pending) == ({"SiegeTank": 1}, {}, {"Barracks": 1})
    assert frame.sighted == {"Roach": 1}


def test_a_unit_in_a_transport_is_neither_lost_nor_made_again(observe):
    frames = [observe(unit("Marine", 1)), observe(), observe(unit("Marine", 1))]
    assert [(f.units, f.started, f.losses) for f in frames] == [
        ({"Marine": 1}, {"Marine": 1}, ())
    ] * 3


def test_an_order_is_one_start_and_a_queue_is_none(observe):
    queued = unit("Barracks", 1, making=[("Marine", 0.1), ("Marine", 0)])
    assert observe(queued).started["Marine"] == 1
    assert observe(unit("Barracks", 1), unit("Marine", 2)).started["Marine"] == 1
    observe(queued, unit("Marine", 2))
    observe(unit("Barracks", 1), unit("Marine", 2))  # cancelled
    assert observe(queued, unit("Marine", 2)).started["Marine"] == 3


def test_a_building_starts_when_it_is_placed(observe):
    builder = unit("SCV", 1, making=[("SupplyDepot", 0)])
    walking, placed = (
        observe(builder),
        observe(builder, unit("SupplyDepot", 2, build_progress=0.1)),
    )
    assert walking.pending == placed.pending == {"SupplyDepot": 1}
    assert [(f.started.get("SupplyDepot"), f.promised) for f in (walking, placed)] == [
        (None, 100),
        (1, 0),
    ]


def test_zerg_morphs_are_starts_and_no_losses(observe):
    observe(unit("Drone", 1, making=[("SpawningPool", 0)]), unit("Larva", 2))
    pool, enemy = unit("SpawningPool", 3, build_progress=0.1), unit("Marine", 9, alliance="Enemy")
    frame = observe(pool, unit("Egg", 2, making=[("Zergling", 0.1)]))
    assert (frame.units, frame.larvae) == ({}, 0)
    assert frame.pending == {"SpawningPool": 1, "Zergling": 2}
    frame = observe(pool, unit("Zergling", 4), unit("Zergling", 5), enemy, dead=[1, 2])
    assert (frame.started["Zergling"], frame.losses) == (2, ())


def casualties(frame):
    return [(one.type, one.at_home) for one in frame.losses + frame.kills]


def test_a_death_is_a_loss_though_no_killer_is_in_sight(observe):
    base = unit("CommandCenter", 1)
    observe(base, unit("SCV", 2), unit("Marine", 3, x=90))
    frame = observe(base, unit("Overlord", 9, alliance="Enemy"), dead=[2, 3])
    assert casualties(frame) == [("SCV", True), ("Marine", False)]
    assert frame.attackers == ()


@pytest.mark.parametrize(("shown", "sighted"), [("Hidden", {"Lurker": 1}), ("Snapshot", {})])
def test_a_shimmer_or_a_glimpse_names_the_attacker(observe, shown, sighted):
    enemy = unit("Lurker", 9, alliance="Enemy", display_type=shown)
    observe(unit("SCV", 2), enemy)
    frame = observe(enemy, unit(0, 0, alliance="Enemy", is_blip=True), dead=[2])
    assert (frame.attackers, frame.sighted) == (("Lurker",), sighted)


@pytest.mark.parametrize(
    ("used", "made"),
    [
        (["HighTemplar", "DarkTemplar"], "Archon"),
        (["Zergling"], "BanelingCocoon"),
        (["Drone"], "Hatchery"),
    ],
)
@pytest.mark.parametrize("reported", ["at once", "later"])
def test_what_a_morph_uses_up_is_no_loss_even_in_a_fight(observe, used, made, reported):
    tags, enemy = list(range(1, len(used) + 1)), unit("Roach", 9, alliance="Enemy")
    observe(*map(unit, used, tags), unit(used[0], 7, x=90), enemy)
    new = unit(made, 5, x=32, build_progress=0.1)
    first = observe(new, enemy, dead=[7, *(tags if reported == "at once" else [])])
    second = observe(new, enemy, dead=tags if reported == "later" else [])
    assert casualties(first) + casualties(second) == [(used[0], False)]
    assert second.units == {}


@pytest.mark.parametrize(("health", "lost"), [(300, 0), (40, 1)])
@pytest.mark.parametrize(("name", "progress"), [("Barracks", 0.5), ("Bunker", 1)])
def test_a_cancelled_or_salvaged_building_is_lost_only_under_fire(
    observe, name, progress, health, lost
):
    observe(unit(name, 1, build_progress=progress, health=200))
    observe(unit(name, 1, build_progress=progress, health=health))
    assert len(observe(dead=[1]).losses) == lost


def test_passengers_die_where_their_transport_does(observe):
    base = unit("CommandCenter", 1)
    observe(base, unit("Medivac", 2), unit("Marine", 3))
    observe(base, unit("Medivac", 2, x=120, passengers=[{"tag": 3}]))
    assert casualties(observe(base, dead=[2, 3])) == [("Medivac", False), ("Marine", False)]


def test_an_enemy_that_dies_in_sight_is_one_kill(observe):
    observe(unit("Roach", 9, alliance="Enemy"))
    assert [casualties(observe(dead=[9])) for _ in range(2)] == [[("Roach", False)], []]


def test_scouting_is_seeing_an_enemy_building_and_not_remembering_it():
    observer = Observer("g", DATA)

    def last_scouted(loop, shown):
        base = unit("Hatchery", 9, alliance="Enemy", display_type=shown)
        return observer.frame(observation(loop, [base]), at=0).last_scouted

    shown = ["Snapshot", "Visible", "Snapshot"]
    assert list(map(last_scouted, (100, 200, 300), shown)) == [0, 200, 200]
