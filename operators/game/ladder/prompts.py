"""Says each planned prompt when the game clock reaches it, at a pace that a player can take."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from quarkmind.model.game.clock import LOOPS_PER_MINUTE, loops, milliseconds
from quarkmind.model.game.ladder import ClockReading, Prompt, PromptKind
from quarkmind.operators.game.coach.pacing import Pacing
from quarkmind.operators.game.ladder.builds import ONE_CALL
from quarkmind.operators.game.ladder.tables import Cue, LadderTables, Match
from quarkmind.operators.stage import Operator, on, stage

_WAITS: Mapping[PromptKind, int] = {"build": loops(5), "drill": loops(35)}
"""How long after its time a prompt that has had no turn is dropped."""
_CLEAR_OF_CALLS = loops(5)


@stage(emits=Prompt)
def prompt_by_clock(tables: LadderTables) -> Operator:
    """Turn readings of the game clock into the prompts that are due.

    Keyed by player, on the game clock, so a pause holds everything. Keeps, per match, the cues
    still to come and the prompts that were said and heard.
    """
    matches = tables.matches
    pacing = Pacing.of(tables.prompt_cooldowns, tables.prompt_rates)
    # A build was asked for step by step, so its calls get a larger allowance of their own.
    paces = {"drill": pacing, "build": replace(pacing, per_minute=LOOPS_PER_MINUTE // ONE_CALL)}

    def read(reading: ClockReading) -> Iterator[Prompt]:
        loop, match = reading.loop, matches.get(reading.game)
        if match is None:
            return
        match = match.but(heard=tuple(dict.fromkeys((*match.heard, *reading.heard))))
        if loop <= match.loop:
            matches[reading.game] = match
            return
        cues = tuple(cue for cue in match.cues if loop <= cue.loop + _WAITS[cue.kind])
        match = match.but(loop=loop, began=reading.at - milliseconds(loop), cues=cues)
        cue = next((cue for cue in cues if cue.loop <= loop and has_turn(cue, match)), None)
        if cue is None:
            matches[reading.game] = match
            return
        paces[cue.kind].record(cue.kind, loop, "economic", cue.kind)
        prompt, left = _prompt(cue, match, reading), tuple(c for c in cues if c is not cue)
        matches[reading.game] = match.but(cues=left, said=(*match.said, prompt))
        yield prompt

    def has_turn(cue: Cue, match: Match) -> bool:
        calls = [c.loop for c in match.cues if c.kind == "build"]
        calls += [p.loop for p in match.said if p.kind == "build"]
        pace, loop, pressing = paces[cue.kind], match.loop, cue.kind == "build"
        return (
            (pressing or all(abs(call - loop) >= _CLEAR_OF_CALLS for call in calls))
            and pace.may_speak(cue.kind, loop, "economic")
            and pace.may_raise(cue.kind, loop, cue.kind, rest=0, pressing=pressing)
        )

    return on(ClockReading, read)


def _prompt(cue: Cue, match: Match, reading: ClockReading) -> Prompt:
    """A build's times are fixed. A reminder's window opens when it is said."""
    delay = reading.loop - cue.loop if cue.kind == "drill" else 0
    return Prompt(
        at=reading.at,
        game=reading.game,
        loop=reading.loop,
        id=f"{reading.game}-{reading.loop}",
        coach=match.coach,
        kind=cue.kind,
        text=cue.text,
        targets=tuple(t.but(since=t.since + delay, until=t.until + delay) for t in cue.targets),
        source=cue.source,
    )
