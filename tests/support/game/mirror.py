"""Made-up games between two Protoss, which differ only in what a test gives."""

from quarkmind.model.game.clock import loops
from quarkmind.streams.sources.sc2.replay.frames import envelopes
from tests.support.game.account import Account
from tests.support.game.script import Clash, sample_script, stage

SCRIPT = sample_script()


def every(seconds, first, last, count=1):
    return [loops(second) for second in range(first, last, seconds) for _ in range(count)]


STEADY = {
    "Probe": every(12, 0, 160) + every(12, 160, 400, 2),
    "Pylon": every(40, 18, 400),
    "Gateway": [loops(40), loops(200)],
    "Nexus": [loops(85)],
    "Stalker": every(20, 130, 400),
}
ONE_BASE = STEADY | {"Probe": every(12, 0, 120), "Nexus": [], "Stalker": every(9, 130, 400)}


def mirror(own=(), enemy=(), clashes=(), bank=100, began=0, result="loss"):
    """Two Protoss who play the same steady game for 7:30, but for what is given."""
    script = SCRIPT.but(
        opponent=SCRIPT.opponent.but(race="Protoss", human=True),
        starts=STEADY | dict(own),
        opponent_starts=STEADY | dict(enemy),
        clashes=[Clash.model_validate(clash) for clash in clashes],
        bank=[(0, 50, 0), (loops(120), 100, 0), (loops(450), bank, 0)],
        opponent_bank=(100, 0),
        length=loops(450),
        result=result,
        began=began,
    )
    return stage(script)


def reviewed(recording, number=1, account=None):
    account = account or Account()
    return account.send(*envelopes(recording, recording.players[number - 1])).values("sc2.reviews")[
        -1
    ]


def clash(at, lost, killed=(), by="Stalker", at_home=False, **more):
    return {"at": at, "lost": lost, "killed": dict(killed), "by": by, "at_home": at_home, **more}


RAID = clash("4:30", {"Probe": 15}, {"Stalker": 1}, at_home=True)
MOPPING_UP = clash("7:00", {"Stalker": 11, "Probe": 20}, at_home=True)
