"""A loopback stand-in for the game's client. It speaks the real protobuf messages.

Behind it runs the practice model, whose counts it shows as units with tags, places and orders.
"""

import asyncio
import sys
import threading
from collections import Counter, defaultdict
from contextlib import contextmanager
from itertools import count

from aiohttp import web
from s2clientprotocol import data_pb2, error_pb2, raw_pb2
from s2clientprotocol import sc2api_pb2 as api
from sc2.dicts.unit_train_build_abilities import TRAIN_INFO
from sc2.ids.ability_id import AbilityId
from sc2.ids.unit_typeid import UnitTypeId

from quarkmind.model.game.catalog import TYPES
from quarkmind.practice.field import ROAD
from quarkmind.practice.game import PracticeGame, practice_setup

NAMES = [*(n for n in TYPES if n.upper() in UnitTypeId.__members__), "Egg", "Larva", "MULE"]
NAMES += ["MineralField", "VespeneGeyser", "SiegeTankSieged", "BanelingCocoon"]
IDS = {name: UnitTypeId[name.upper()].value for name in NAMES}
_TRAINED = {t.name: row["ability"].value for rows in TRAIN_INFO.values() for t, row in rows.items()}
ABILITIES = {name: _TRAINED[name.upper()] for name in NAMES if name.upper() in _TRAINED}
ABILITIES |= {"FactoryTechLab": AbilityId.BUILD_TECHLAB_FACTORY.value}
ABILITIES |= {"Zealot": AbilityId.GATEWAYTRAIN_ZEALOT.value}
_MAKES = {ability: name for name, ability in ABILITIES.items()}
_VALID_IN = {
    "create_game": (api.launched, api.ended),
    "join_game": (api.init_game,),
    "action": (api.in_game,),
} | dict.fromkeys(("game_info", "observation", "data", "query"), (api.in_game, api.ended))

DATA = api.ResponseData(
    units=[
        {
            "unit_id": IDS[name],
            "name": name,
            "ability_id": ABILITIES.get(name, 0),
            "mineral_cost": TYPES[name].minerals if name in TYPES else 50 * (name == "MULE"),
            "attributes": [data_pb2.Structure] * (name in TYPES and TYPES[name].is_building),
            "has_minerals": name == "MineralField",
            "has_vespene": name == "VespeneGeyser",
        }
        for name in NAMES
    ]
)


def unit(name, tag, x=30.5, y=30.5, alliance="Self", making=(), **more):
    orders = [{"ability_id": ABILITIES[what], "progress": done} for what, done in making]
    usual = {"display_type": "Visible", "build_progress": 1, "orders": orders}
    identity = {"unit_type": IDS.get(name, name), "tag": tag, "alliance": alliance}
    return identity | {"pos": {"x": x, "y": y}} | usual | more


def observation(loop, units, dead=(), result=None, income=0, **common):
    return api.ResponseObservation(
        observation={
            "game_loop": loop,
            "player_common": {"player_id": 1} | common,
            "raw_data": {"units": units, "event": {"dead_units": dead}},
            "score": {"score_details": {"collection_rate_minerals": income}},
        },
        player_result=[{"player_id": 1, "result": result}] if result else [],
    )


def _x(step):
    return 30.5 + 4 * step


RESOURCES = [
    *(unit("MineralField", 9000 + n, 23, 27 + 30 * (n // 8) + n % 8, "Neutral") for n in range(32)),
    unit("VespeneGeyser", 9100, 30.5, 23.5, "Neutral"),
]


class FakeClient:
    """`meddle` sees each observation before it is sent, and may return "hang up"."""

    cached = ("Site Delta LE", "Alcyone LE")
    files = ("Melee\\Simple64.SC2Map",)
    warnings = ()
    """Sent beside every result."""
    options = started_on = None

    def __init__(self, mode="coach", opponent="macro", limit=9000, meddle=None, pace=0.0):
        self.game = PracticeGame("truth", 0, practice_setup(mode, opponent), 1, 0, limit)
        self.status, self.requests, self.truth = api.launched, [], {}
        self._meddle, self._pace = meddle or (lambda _: None), pace
        self._tags, self._new_tags = defaultdict(list), count(1)

    async def serve(self, request):
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        async for message in socket:
            asked = api.Request.FromString(message.data)
            self.requests.append(name := asked.WhichOneof("request"))
            if self.status not in _VALID_IN.get(name, [self.status]):
                refusal = api.Response(status=self.status, error=["Not valid in this state"])
                await socket.send_bytes(refusal.SerializeToString())
                continue
            answer = getattr(self, f"_{name}")(getattr(asked, name))
            if name == "observation":
                await asyncio.sleep(self._pace)
                if self._meddle(answer) == "hang up":
                    break
                self._hide_what_was_not_asked_for(answer.observation.raw_data.units)
            response = api.Response(status=self.status, error=self.warnings, **{name: answer})
            await socket.send_bytes(response.SerializeToString())
        return socket

    def _hide_what_was_not_asked_for(self, units):
        for one in [one for one in units if one.display_type == raw_pb2.Hidden]:
            burrowed, asked = one.is_burrowed, self.options
            if not (asked.show_burrowed_shadows if burrowed else asked.show_cloaked):
                units.remove(one)

    def _available_maps(self, _):
        return {"battlenet_map_names": self.cached, "local_map_paths": self.files}

    def _ping(self, _):
        return {"game_version": "5.0.14.93333"}

    def _create_game(self, request):
        if request.HasField("battlenet_map_name"):
            if request.battlenet_map_name not in self.cached:
                return {"error": "InvalidMapName"}
        elif not request.local_map.map_path.endswith(".SC2Map"):
            return {"error": "InvalidMapPath"}
        assert request.realtime
        self.started_on = request.battlenet_map_name or request.local_map.map_path
        self.status = api.init_game
        return {}

    def _join_game(self, request):
        assert request.options.raw
        self.status, self.options = api.in_game, request.options
        return {"player_id": 1}

    def _data(self, _):
        return DATA

    def _game_info(self, _):
        players = [
            {"player_id": 1, "type": "Participant", "race_actual": "Terran"},
            {"player_id": 2, "type": "Computer", "race_requested": "Terran"},
        ]
        start = {"start_locations": [{"x": _x(ROAD), "y": 30.5}]}
        return {"map_name": "Loopback LE", "player_info": players, "start_raw": start}

    def _query(self, request):
        return {"placements": [{"result": error_pb2.Success} for _ in request.placements]}

    def _action(self, request):
        own, workers = self.game.own, set(self._tags["Self", "SCV"])
        for command in (action.action_raw.unit_command for action in request.actions):
            if name := _MAKES.get(command.ability_id):
                item = TYPES[name]
                maker = item.producer or (item.needs[0] if item.role == "addon" else "SCV")
                assert set(command.unit_tags) <= set(self._tags["Self", maker])
                assert bool(command.WhichOneof("target")) == (maker == "SCV")
                own.start(name, self.game.loop)
            elif command.HasField("target_world_space_pos"):
                far = command.target_world_space_pos.x > _x(ROAD / 2)
                if workers & set(command.unit_tags):
                    own.scout = 0
                else:
                    own.goal = ROAD * far
        return {}

    def _observation(self, request):
        game = self.game
        if request.game_loop > game.loop and not game.frame.result:
            game.step()
        frame = self.truth[game.loop] = game.frame
        dead = []
        units = [*self._units("Self", game.own, dead), *self._units("Enemy", game.enemy, dead)]
        self.status = api.ended if frame.result else self.status
        return observation(
            frame.loop,
            units + RESOURCES,
            dead,
            {"win": "Victory", "loss": "Defeat", "tie": "Tie"}.get(frame.result),
            frame.mineral_income,
            minerals=frame.minerals,
            vespene=frame.gas,
            food_used=int(frame.supply_used),
            food_cap=int(frame.supply_cap),
            food_workers=frame.workers,
        )

    def _units(self, alliance, side, dead):
        ours, places = alliance == "Self", defaultdict(list)
        for name, number in (side.buildings + Counter(SCV=side.workers)).items():
            places[name] += [(0, 1)] * number
        for at, squad in sorted(side.squads.items()):
            for name in squad.elements():
                places[name].append((at, 1))
        orders = defaultdict(list)
        for _, item in side.works:
            if item.is_building:
                places[item.name].append((0, 0.5))
            else:
                orders[item.producer].append((item.name, 0.5))
        for name in {*places, *(n for owner, n in self._tags if owner == alliance)}:
            tags, spots = self._tags[alliance, name], places[name]
            dead += tags[len(spots) :]
            tags[:] = tags[: len(spots)] + [next(self._new_tags) for _ in spots[len(tags) :]]
            for n, (tag, (at, done)) in enumerate(zip(tags, spots, strict=True)):
                if ours or n < self.game.frame.sighted.get(name, 0):
                    x, making = _x(at if ours else ROAD - at), orders[name][n : n + 1] * ours
                    yield unit(name, tag, x, 30.5, alliance, making, build_progress=done)


def _application(client):
    app = web.Application()
    app.router.add_get("/sc2api", client.serve)
    return app


@contextmanager
def serving(client):
    """Yields the port."""
    with asyncio.Runner() as runner:
        site = web.AppRunner(_application(client), shutdown_timeout=0.1)
        runner.run(site.setup())
        runner.run(web.TCPSite(site, "127.0.0.1", 0).start())
        loop = runner.get_loop()
        (thread := threading.Thread(target=loop.run_forever)).start()
        try:
            yield site.addresses[0][1]
        finally:
            loop.call_soon_threadsafe(loop.stop)
            thread.join()
            runner.run(site.cleanup())


if __name__ == "__main__":  # as the game's executable
    host, port = (sys.argv[sys.argv.index(flag) + 1] for flag in ("-listen", "-port"))
    web.run_app(_application(FakeClient(limit=640)), host=host, port=int(port))
