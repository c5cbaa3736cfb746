"""One practice game, seen from the first player's side as the frames that a real game gives."""

from collections import Counter
from random import Random

from quarkmind.model.game.advice import Action
from quarkmind.model.game.catalog import NEWEST_PATCH, TYPES, army_of, count_role
from quarkmind.model.game.clock import LOOPS_PER_MINUTE, milliseconds
from quarkmind.model.game.frame import Casualty, Frame, Mode, Player, Result, Setup
from quarkmind.practice import field
from quarkmind.practice.players import OPPONENTS, STUDENT, Scripted
from quarkmind.practice.side import STEP, Side

LONGEST_GAME = 20 * LOOPS_PER_MINUTE


def practice_setup(mode: Mode, opponent: str) -> Setup:
    name = "Agent" if mode == "ai" else "Student"
    handle = f"practice-{name.lower()}"
    return Setup(
        player=Player(number=1, name=name, race="Terran", handle=handle, team=1, human=False),
        opponents=(
            Player(number=2, name=opponent, race="Terran", handle=opponent, team=2, human=False),
        ),
        map="The practice model",
        patch=NEWEST_PATCH,
        mode=mode,
        practice=True,
        heard=True,
    )


class PracticeGame:
    """A side loses with its last base. At the time limit the game is a tie."""

    def __init__(
        self, name: str, began: int, setup: Setup, seed: int, heed: float, limit: int = LONGEST_GAME
    ) -> None:
        self._name, self._began, self._limit = name, began, limit
        self._random = Random(f"{seed}/field")
        self.own, self.enemy = Side(), Side()
        habits = OPPONENTS[setup.opponents[0].name]
        self._opponent = Scripted(self.enemy, habits, Random(f"{seed}/opponent"))
        student = Scripted(self.own, STUDENT, Random(f"{seed}/student"), heed)
        self.student = student if setup.mode == "coach" else None
        self.loop = self._last_scouted = 0
        self.frame = self._look((), ()).but(setup=setup)

    def carry_out(self, action: Action) -> None:
        if action.item:
            self.own.start(action.item, self.loop, action.count)
        elif action.kind == "scout":
            self.own.scout = 0
        elif action.to:
            self.own.goal = field.PLACES[action.to]

    def step(self) -> None:
        own, enemy = self.own, self.enemy
        for player in filter(None, (self.student, self._opponent)):
            player.act(self.loop)
        self.loop += STEP
        for side, other in ((own, enemy), (enemy, own)):
            side.work(self.loop)
            field.march(side, other)
        dealt, taken = field.firepower(own, enemy), field.firepower(enemy, own)
        losses = tuple(field.suffer(own, enemy, taken, self._random))
        at_home = field.threat_from(enemy) > 0
        kills = tuple(
            kill.but(at_home=at_home and not kill.at_home)
            for kill in field.suffer(enemy, own, dealt, self._random)
        )
        self.frame = self._look(losses, kills)

    def _look(self, losses: tuple[Casualty, ...], kills: tuple[Casualty, ...]) -> Frame:
        own, sighted = self.own, field.in_sight(self.own, self.enemy)
        minerals, gas = own.income
        base = TYPES["CommandCenter"]
        if own.scout is not None or count_role(sighted, "base"):
            self._last_scouted = self.loop
        return Frame(
            at=self._began + milliseconds(self.loop),
            game=self._name,
            loop=self.loop,
            workers=own.workers,
            supply_used=own.supply_used,
            supply_cap=own.supply_cap,
            minerals=int(own.minerals),
            gas=int(own.gas),
            mineral_income=round(minerals),
            gas_income=round(gas),
            units=own.army + Counter(SCV=own.workers),
            buildings=+own.buildings,
            started=own.started,
            pending=Counter(item.name for _, item in own.works),
            research_known=False,  # the model has no upgrades
            next_base=min((due for due, item in own.works if item is base), default=None),
            losses=losses,
            kills=kills,
            enemies=tuple(sorted({*sighted, *(kill.type for kill in kills)})),
            attackers=tuple(sorted(army_of(sighted))) if losses else (),
            sighted=sighted,
            threat=field.threat_from(self.enemy),
            last_scouted=self._last_scouted,
            result=self._result(),
        )

    def _result(self) -> Result | None:
        if self.own.bases and self.enemy.bases:
            return "tie" if self.loop >= self._limit else None
        return "win" if self.own.bases else "loss" if self.enemy.bases else "tie"
