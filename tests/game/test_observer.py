"""The game's observations become frames, whatever its units are up to."""

import pytest

pytest.importorskip("sc2")

from quarkmind.streams.sources.sc2.live.observer import Observer
from tests.game.fake_client import DATA, observation, unit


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


def test_a_death_is_a_loss_only_with_an_enemy_near(observe):
    base, enemy = unit("Nexus", 1), unit("Roach", 9, x=95, alliance="Enemy")
    observe(base, unit("HighTemplar", 2), unit("Zealot", 3, x=90), enemy)
    frame = observe(base, dead=[2, 3, 9])
    assert [(c.type, c.at_home) for c in frame.losses + frame.kills] == [
        ("Zealot", False),
        ("Roach", False),
    ]
    assert frame.attackers == ("Roach",)
