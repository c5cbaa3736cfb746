"""What the status line makes of the bots' check-ins."""

import pytest

from quarkmind.model.record import DAY, MINUTE
from quarkmind.services.backend.protocol import CONNECTING, RUNNING, CheckIn
from quarkmind.services.operate.status_notes import bot_notes

LIVE, DEAD = CheckIn(RUNNING, 0), CheckIn(RUNNING, MINUTE)


@pytest.mark.parametrize(
    ("by_shards", "levels"),
    [
        ({"[0]": LIVE, "[1]": LIVE}, ["ok"]),
        ({"[0]": LIVE, "[1]": DEAD}, ["ok", "down"]),
        ({"None": DEAD, "[0]": LIVE}, ["ok"]),
        ({"None": LIVE, "[0]": DEAD}, ["ok"]),
        ({"[0, 1]": DEAD, "[0]": LIVE, "[1]": LIVE}, ["ok"]),
        ({"[0, 1]": DEAD, "[0]": LIVE}, ["down", "ok"]),
        ({"None": CheckIn(CONNECTING, 0)}, ["down"]),
        ({"None": CheckIn(RUNNING, 8 * DAY)}, []),
    ],
)
def test_a_silent_process_is_a_fault_unless_others_run_its_shards(by_shards, levels):
    check_ins = {f"bot/Ada/{shards}": last for shards, last in by_shards.items()}
    assert [note.level for note in bot_notes(check_ins, may_be_alive=True)] == levels
