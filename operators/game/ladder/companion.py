"""A briefing as a ladder game loads, prompts by its clock, and a check afterwards."""

from collections.abc import Iterator
from typing import cast

from quarkmind.model.game.clock import milliseconds
from quarkmind.model.game.frame import CoachName
from quarkmind.model.game.ladder import MatchBriefing, MatchFound
from quarkmind.operators.game.coach.pacing import Pacing
from quarkmind.operators.game.ladder.briefing import briefing
from quarkmind.operators.game.ladder.builds import build_cues, choose_build
from quarkmind.operators.game.ladder.reminders import drill_cues
from quarkmind.operators.game.ladder.tables import Cue, LadderTables, Match
from quarkmind.operators.game.lifecycle import Games
from quarkmind.operators.game.playbook.knowledge import PLAYBOOK
from quarkmind.operators.game.review.tables import ReviewTables, sheet_name
from quarkmind.operators.game.selection import COACHING, TrustTables, select
from quarkmind.operators.stage import Operator, on, stage

MATCHES_KEPT = 20
"""Whose replays have not been reviewed."""


@stage(emits=MatchBriefing)
def brief_match(
    ladder: LadderTables, played: Games, reviews: ReviewTables, trusted: TrustTables
) -> Operator:
    """Brief the player, pick the match's coach, and plan the prompts that were asked for.

    Keyed by player. Keeps a row for each match with prompts, until its replay is reviewed.
    """
    matches, timings = ladder.matches, ladder.timings
    history, drills, trust = played.history, reviews.drills, trusted.trust
    pacing = Pacing.of(ladder.prompt_cooldowns, ladder.prompt_rates)

    def brief(found: MatchFound) -> Iterator[MatchBriefing]:
        race = found.player.race
        sheet = drills.get(sheet_name(race, not found.opponent.human)) if race else None
        drawn = select(COACHING, list(PLAYBOOK.coaches), trust, found.game, found.at)
        coach = found.coach or cast(CoachName, drawn.agent)
        cues: list[Cue] = []
        planned = []
        if build := choose_build(found.builds, race, found.opponent.race):
            cues += build_cues(build, coach)
            planned.append(f'call your build from "{build.title}"')
        if found.drill_prompts and sheet and sheet.drills:
            cues += drill_cues(sheet, timings.get(sheet.game), coach)
            planned.append("remind you of the drills")
        if cues:
            prompts = f"{coach.title()} will {' and '.join(planned)}."
            if found.game not in matches:
                open_match(found, coach, cues)
        else:
            prompts = _why_no_prompts(found)
        yield briefing(found, history.values(), sheet.drills if sheet else (), prompts)

    def open_match(found: MatchFound, coach: CoachName, cues: list[Cue]) -> None:
        pacing.cooldowns.table.clear()  # a player is in one game at a time
        pacing.rate.table.clear()
        for _, name in sorted((m.began, name) for name, m in matches.items())[:-MATCHES_KEPT]:
            del matches[name]
        matches[found.game] = Match(
            opponent=found.opponent.name,
            coach=coach,
            began=found.at - milliseconds(found.loop),
            loop=found.loop,
            cues=tuple(sorted(cues, key=lambda cue: cue.loop)),
        )

    return on(MatchFound, brief)


def _why_no_prompts(found: MatchFound) -> str:
    if not (found.drill_prompts or found.builds):
        return ""
    if found.player.race is None:
        return "None: the game does not tell which race Random gave you."
    asked = ["drills"] * found.drill_prompts + ["build"] * bool(found.builds)
    return f"None: you have no {found.player.race} {' or '.join(asked)}."
