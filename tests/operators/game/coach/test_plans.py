"""Every plan and every line, on positions drawn at random."""

from random import Random

from quarkmind.model.game.catalog import TYPES
from quarkmind.model.game.frame import Casualty, Frame, Setup
from quarkmind.model.game.moments import Fight
from quarkmind.operators.game.analysis import FrameAnalysis, Game, Intel, Losses
from quarkmind.operators.game.claims import LONGEST_LINE
from quarkmind.operators.game.coach.coaching import PLANS, playbook_line
from quarkmind.operators.game.coach.orders import Case
from quarkmind.operators.game.playbook.knowledge import PLAYBOOK
from quarkmind.operators.game.position import Position
from tests.support.game.account import PLAYER

ENEMIES = sorted(PLAYBOOK.enemy_tech)


def any_case(random):
    race, enemy = random.choice(list(PLAYBOOK.races)), random.choice(ENEMIES)
    own = [item for item in TYPES.values() if item.race == race and random.random() < 0.5]
    units = {item.name: random.randint(1, 15) for item in own if not item.is_building}
    cap, worker = random.randrange(20, 201, 4), Position(race, None).worker.name
    frame = Frame(
        at=0,
        game="g",
        loop=9000,
        workers=random.randint(0, 70),
        supply_used=cap - random.choice((0, 2, 15, 15)),
        supply_cap=cap,
        minerals=random.choice((0, 150, 600, 2000)),
        gas=random.choice((0, 150, 1000)),
        mineral_income=random.randint(0, 3000),
        units=units,
        buildings={item.name: random.randint(1, 3) for item in own if item.is_building},
        started=units,
        larvae=random.randint(0, 12),
        losses=(Casualty(type=worker, at_home=True),),
        last_scouted=random.choice((0, 900)),
    )
    at_home = random.choice((0, 1000))
    fight = Fight(start=0, end=9000, army_before=900, lost={worker: 9}, value_at_home=at_home)
    raid = fight.but(last_worker_lost=9000, raiders={enemy: 9}, lost_to={enemy: 450})
    intel = Intel(
        fights=random.choice(((fight,), (raid,), (), ())),
        seen={enemy: random.choice((0, 9000))},
        posture=random.choice(("building", "defending")),
    )
    setup = Setup(player=PLAYER.but(race=race), map="", patch=())
    game = Game(id="g", setup=setup, began=0, loop=0, unknown=random.choice(((), ("Goliath",))))
    tolls = (Losses(lost=300, killed=50),) * 3
    analysis = FrameAnalysis(game=game, frame=frame, intel=intel, recent_losses=tolls)
    subject = random.choice((enemy, "shrunk"))
    return Case(analysis, Position(race, frame), subject)


def test_every_order_is_within_reach_and_every_coach_can_say_it():
    random, played = Random(0), set()
    for case in (any_case(random) for _ in range(1000)):
        frame, race = case.position.frame, case.position.race
        for name, play in PLAYBOOK.plays.items():
            for order in list(PLANS[play.plan](case))[:1]:
                played.add(name)
                if (item := order.item) and not item.morph_of:
                    assert item.race == race and order.count > 0
                    assert order.minerals <= frame.minerals and item.gas * order.count <= frame.gas
                    assert item.supply * order.count <= frame.supply_cap - frame.supply_used
                for coach, lines in play.say.items():
                    game = case.analysis.game.but(coach=coach)
                    for turn in range(len(lines)):
                        line = playbook_line(
                            FrameAnalysis(game=game, frame=frame), play, order, turn
                        )
                        assert (
                            not line[0].islower() and "{" not in line and len(line) <= LONGEST_LINE
                        )
    assert played == set(PLAYBOOK.plays)
