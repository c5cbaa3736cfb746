"""Checks heard prompts against the replay, and credits the coach net of chance."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from quarkmind.model.game.catalog import fold
from quarkmind.model.game.clock import loops
from quarkmind.model.game.hindsight import BUILD_KEPT_FOR
from quarkmind.model.game.ladder import Prompt, PromptReport, Target, TargetResult
from quarkmind.model.game.review import Review
from quarkmind.model.record import MINUTE, Record
from quarkmind.operators.game.ladder.report import report_lines
from quarkmind.operators.game.ladder.tables import LadderTables, Match, Timings
from quarkmind.operators.game.selection import COACHING, TrustTables, credit
from quarkmind.operators.stage import Operator, on, stage

FEWEST_GAMES = 5
"""Without prompts, from which to tell how often a target is met by chance."""
GAMES_KEPT = 30
"""Without prompts, for each race."""
MOST_OBSERVATIONS = 5
"""What one game's targets count for together: a player who falls behind misses many at once."""

_CLOCKS_DIFFER = MINUTE
_UNFINISHED = loops(45)  # a replay shows a unit's start only if the unit came out


@stage(emits=(PromptReport, Review))
def check_prompts(ladder: LadderTables, trusted: TrustTables) -> Operator:
    """Judge the prompts of the match that a reviewed replay records.

    Keyed by player. Keeps the timings of recent games: those without prompts give the chance rates.
    """
    matches, timings, trust = ladder.matches, ladder.timings, trusted.trust

    def check(review: Review) -> Iterator[Record]:
        setup = review.setup
        if review.build and not setup.practice and setup.mode == "coach":
            heard = [prompt for match in take_matches(review) for prompt in _heard(match)]
            played = _timings(review, prompted=bool(heard) or setup.heard)
            if heard:
                yield report(review, played, heard)
            if heard or not review.repeat:
                keep(review.game, played)
        yield review

    def take_matches(review: Review) -> list[Match]:
        """There are several if the watch was restarted during the game."""
        began, against = review.trend[-1].began, [one.name for one in review.setup.opponents]
        return [
            matches.pop(name)
            for name, match in list(matches.items())
            if against == [match.opponent] and abs(match.began - began) <= _CLOCKS_DIFFER
        ]

    def report(review: Review, played: Timings, heard: Sequence[Prompt]) -> PromptReport:
        earlier = {
            name: past
            for name, past in timings.items()
            if past.race == played.race and not past.prompted and name != review.game
        }
        results, counted = [], []
        for prompt in heard:
            baseline = [past for name, past in earlier.items() if name != prompt.source]
            for target in prompt.targets:
                met, before = _met(target, played), _unprompted(target, baseline, played.matchup)
                results.append(result := _result(prompt, target, met, before))
                if met is not None and result.chance is not None:
                    counted.append((COACHING.row(prompt.coach), met, result.chance))
        for row, met, chance in counted:
            weight = min(1, MOST_OBSERVATIONS / len(counted))
            credit(trust, row, COACHING.merit, met, review.at, chance=chance, weight=weight)
        coach = heard[0].coach
        return PromptReport(
            at=review.at,
            game=review.game,
            loop=review.loop,
            coach=coach,
            results=tuple(results),
            lines=tuple(report_lines(results, played, coach, FEWEST_GAMES)),
        )

    def keep(game: str, played: Timings) -> None:
        timings[game] = played
        alike = (played.race, played.prompted)
        rows = sorted(
            (t.began, name) for name, t in timings.items() if (t.race, t.prompted) == alike
        )
        # Of games with prompts, only the latest is of use: it times the next drill prompts.
        for _, name in rows[: -1 if played.prompted else -GAMES_KEPT]:
            del timings[name]

    return on(Review, check)


def _heard(match: Match) -> list[Prompt]:
    return [prompt for prompt in match.said if prompt.id in match.heard]


def _timings(review: Review, prompted: bool) -> Timings:
    starts = defaultdict(list)
    for step in review.build:
        starts[fold(step.name)].append(step.loop)
    return Timings(
        began=review.trend[-1].began,
        loops=min(review.loop, BUILD_KEPT_FOR + _UNFINISHED),
        race=review.setup.player.race,
        matchup=review.setup.matchup,
        prompted=prompted,
        starts={name: tuple(times) for name, times in starts.items()},
        blocks=tuple((b.start, b.end) for b in review.scorecard.blocks if not b.planned),
    )


def _met(target: Target, game: Timings) -> bool | None:
    """None if the game ended too soon to tell, whatever had been started by then."""
    if game.loops < target.until + _UNFINISHED:
        return None
    starts = game.starts_of(target.name)
    return sum(target.since <= loop <= target.until for loop in starts) >= target.count


def _unprompted(target: Target, games: Sequence[Timings], matchup: str) -> list[bool]:
    """Whether each earlier game met it: those of this matchup, or else all, if there are enough."""
    for sample in ([game for game in games if game.matchup == matchup], games):
        known = [met for game in sample if (met := _met(target, game)) is not None]
        if len(known) >= FEWEST_GAMES:
            return known
    return []


def _result(prompt: Prompt, target: Target, met: bool | None, before: list[bool]) -> TargetResult:
    return TargetResult(
        prompt=prompt.id,
        kind=prompt.kind,
        target=target,
        outcome="neutral" if met is None else "endorsed" if met else "challenged",
        usual=round(sum(before) / len(before), 4) if before else None,
        chance=round((sum(before) + 1) / (len(before) + 1), 4) if before else None,
    )
