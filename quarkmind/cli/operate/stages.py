"""What `tap` prints of a processor's stages."""

import sys
from collections.abc import Sequence
from contextlib import aclosing

from quarkmind.cli.common.screen import Screen, notify, record_line
from quarkmind.model.tracing import Move, StageTap
from quarkmind.model.wording import plural
from quarkmind.services.backend.entries import decode, spell_time, summarise
from quarkmind.services.backend.protocol import Backend
from quarkmind.services.operate.conditions import Condition
from quarkmind.services.operate.stage_taps import follow_stages


async def print_stages(
    backend: Backend,
    tap: StageTap,
    seconds: float,
    count: int | None,
    conditions: Sequence[Condition],
    as_json: bool,
) -> None:
    screen, shown, begun = None if as_json else Screen(), 0, False
    async with aclosing(follow_stages(backend, tap, seconds)) as traces:
        async for trace in traces:
            if not begun:
                notify(f"Tapping {tap.processor} for {tap.key}, for {seconds:g} s from now.")
                begun = True
            if trace.left_out:
                notify(
                    f"Left out {plural(trace.left_out, 'step')}, as they came too fast.", "yellow"
                )
            for move in trace.moves:
                if shown != count and all(holds(decode(move.to_json())) for holds in conditions):
                    _print(screen, f"{tap.processor}/{move.stage}", tap.key, trace.at, move)
                    shown += 1
            if shown == count:
                return
    notify(f"The tap has ended, after {plural(shown, 'step')}.")


def _print(screen: Screen | None, name: str, key: str, at: int, move: Move) -> None:
    if not screen:
        sys.stdout.buffer.write(record_line(name, key, at, move.to_json()))
        sys.stdout.buffer.flush()
        return
    operator = f" ({move.operator})" if move.operator else ""
    screen.line((f"{spell_time(at, 'Z')} ", "dim"), (name, "cyan"), operator)
    lines = [("took", move.took.type, move.took.value)]
    lines += [("emitted", one.type, one.value) for one in move.emitted]
    for row in move.wrote:
        lines.append(
            ("deleted" if row.value is None else "wrote", f"{row.table}[{row.name}]", row.value)
        )
    for verb, what, value in lines:
        screen.line((f"    {verb:<8}", "dim"), (f"{what}  ", "yellow"), summarise(value))
    if move.passed:
        screen.line(("    passed it on", "dim"))
    if move.error:
        screen.line(("    raised  ", "dim"), (move.error, "red"))
    screen.flush()
