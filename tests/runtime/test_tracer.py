"""What a stage tap sees, and that it changes nothing."""

from quarkmind.model.tracing import StageTap
from quarkmind.runtime.engine import Engine
from quarkmind.runtime.stage_taps import OpenTap, StageTaps
from quarkmind.streams.chat import CHAT
from tests.support.traffic import join, message

SENT = [join("a"), *(message("a", n, mentions=["ada"] * (n % 7 == 0)) for n in range(1, 120))]


def run(tapped):
    taps = StageTaps()
    engine, stages = Engine(CHAT, taps=taps), [stage.name for stage in CHAT.stages]
    tap = OpenTap(StageTap(id="0" * 16, processor="chat", stages=stages, key="a"))
    engine.state.load("a", [])
    outputs = []
    for number, envelope in enumerate(SENT):
        taps.open = {"tap": tap} if number in tapped else {}
        outputs += (output.payload for output in engine.process(envelope))
    return (outputs, engine.state.take_changes()), tap


def test_a_tap_changes_no_output_and_no_row_and_is_bounded():
    (plain, _), (tapped, tap) = run(()), run(range(5, 100))
    assert tapped == plain
    assert sum(len(trace.moves) for trace in tap.traces) <= 500
    assert tap.left_out > 500


def test_a_write_belongs_to_the_stage_that_made_it():
    _, tap = run([3])
    writers = {(m.stage, row.table) for t in tap.traces for m in t.moves for row in m.wrote}
    assert {stage for stage, table in writers if table == "chat.history"} == {"classify_attention"}
    assert {stage for stage, table in writers if table == "chat.clock"} == {"keep_time"}
