"""Plays frames through the game processor, on virtual time."""

from collections import Counter
from functools import cache

from quarkmind.model.game.clock import milliseconds
from quarkmind.model.game.frame import Casualty, Frame, Player, Setup
from quarkmind.model.game.topics import FRAMES, GAME_REPLIES
from quarkmind.model.topic import Envelope
from quarkmind.runtime.embedded.replay import Replay
from quarkmind.runtime.embedded.runner import EmbeddedRunner
from quarkmind.stores.sqlite.store import SqliteStore
from quarkmind.streams.game import GAME
from quarkmind.streams.pool import with_pool
from quarkmind.streams.sources.sc2.replay.file import read_recording
from quarkmind.streams.sources.sc2.replay.frames import envelopes
from tests.support.game.script import sample_script, stage
from tests.support.needs import real_data

KEY = "1-S2-1-1"
PLAYER = Player(number=1, name="Ada", race="Terran", handle=KEY, team=0)
BASE = {"OrbitalCommand": 1, "SupplyDepot": 3, "Barracks": 2, "Refinery": 1}
BLOCKED = {"supply_used": 39, "minerals": 300}


class Account:
    """One player's account on a runner. With `answering` off, requests are left unanswered."""

    def __init__(self, home=None, answering=True, rows=(), game=GAME):
        self.records = []
        processors = with_pool(game) if answering else (game,)
        (store := SqliteStore(home)).commit(rows)
        self.runner = EmbeddedRunner(processors, store, self.records.extend)
        self._replay = Replay(self.runner) if answering else None

    def send(self, *sent):
        if self._replay:
            self._replay.run(sent)
        else:
            for envelope in sent:
                self.runner.send(envelope)
                self.runner.drain()
            self.runner.commit()
        assert not self.values("dead.letters")
        return self

    def values(self, topic):
        return [envelope.value for envelope in self.records if envelope.topic.name == topic]

    def rows(self, table):
        row_type = GAME.row_types[f"game.{table}"]
        stored = self.runner.store.stored([f"game.{table}"])
        return {row.name: row_type.model_validate_json(row.payload) for row in stored}

    def game(self, name="g", began=0, under_way=False, **setup):
        return Match(self, name, began, None if under_way else setup)


class Match:
    """A Terran with nothing to be told, until a frame says otherwise. Changes last."""

    def __init__(self, account, name, began, setup):
        self.account = account
        self._began = began
        self._frame = Frame(
            at=began,
            game=name,
            loop=0,
            workers=18,
            supply_used=28,
            supply_cap=39,
            minerals=100,
            gas=0,
            mineral_income=800,
            units={"SCV": 18, "Marine": 6},
            buildings=BASE,
            started={"SCV": 18, "Marine": 6, "SupplyDepot": 3},
            pending={"SCV": 1},
        )
        defaults = {"player": PLAYER, "map": "Test", "patch": (5, 0, 14, 0)}
        if setup is not None:
            self.at(0, setup=Setup(**defaults | setup))

    def at(self, loop, start=(), lose=(), kill=(), home=False, **changes):
        passing = {
            name: changes.pop(name) for name in ("setup", "enemies", "attackers") if name in changes
        }
        started = dict(Counter(self._frame.started) + Counter(dict(start)))
        at = self._began + milliseconds(loop)
        self._frame = self._frame.but(**{"at": at, "loop": loop, "started": started} | changes)
        for field, fallen in (("losses", lose), ("kills", kill)):
            names = Counter(dict(fallen)).elements()
            passing[field] = tuple(Casualty(type=name, at_home=home) for name in names)
        self.account.send(Envelope(FRAMES, KEY, self._frame.but(**passing)))
        return self

    def reply(self, text="", **fields):
        request = self.values("llm.requests")[-1]
        reply = GAME_REPLIES.holds.to(request, model="a-model", text=text, **fields)
        self.account.send(Envelope(GAME_REPLIES, KEY, reply))
        return self

    def values(self, topic):
        found = self.account.values(topic)
        return [v for v in found if getattr(v, "game", self._frame.game) == self._frame.game]

    @property
    def advice(self):
        return self.values("sc2.advice")

    @property
    def outcomes(self):
        return [(outcome.loop, outcome.outcome) for outcome in self.values("sc2.outcomes")]

    @property
    def kinds(self):
        return [moment.kind for moment in self.values("sc2.moments")]


def losing_fight(game, loop):
    """Away from home, over three steps of the toll. It costs 750 and kills 150."""
    for step in range(3):
        game.at(loop + 32 * step, lose={"Marine": 5}, kill={"Marine": 1})
    return game


@cache
def sample_frames():
    script = sample_script()
    return tuple(envelopes(stage(script), script.player))


@cache
def real_recording(name):
    return read_recording(real_data(f"sc2/{name}.SC2Replay"))
