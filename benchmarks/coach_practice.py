"""The closed loop on the practice model: does coaching help, and does the agent win and learn?

python -m benchmarks.coach_practice [GAMES]
"""

import sys
import time
from collections import Counter
from dataclasses import replace
from math import sqrt
from statistics import mean, stdev

from quarkmind.model.game.clock import LOOPS_PER_MINUTE
from quarkmind.operators.game.agent.strategy import STRATEGIES
from quarkmind.operators.game.selection import COACHING, TrustTables
from quarkmind.practice.players import OPPONENTS
from quarkmind.runtime.embedded.replay import Replay
from quarkmind.runtime.embedded.runner import EmbeddedRunner
from quarkmind.services.game.practice import Fixture, Practice
from quarkmind.stores.sqlite.store import SqliteStore
from quarkmind.streams.game import GAME
from quarkmind.streams.pool import with_pool

SIX_MINUTES = 6 * LOOPS_PER_MINUTE


class Series:
    """Games on one store, so that trust carries on. It keeps the last game's records."""

    def __init__(self):
        self._practice, self.records = Practice(), []
        self.runner = EmbeddedRunner(with_pool(GAME), SqliteStore(None), self._hear)
        self._replay = Replay(self.runner)

    def _hear(self, envelopes):
        self._practice.hear(envelopes)
        self.records += envelopes

    def play(self, fixture):
        self.records = []
        self._practice.play(self._replay, fixture)
        assert not self.values("dead.letters"), self.values("dead.letters")[0].cause
        return self.values("sc2.frames")

    def values(self, topic):
        return [envelope.value for envelope in self.records if envelope.topic.name == topic]


def interval(values):
    """The mean, and half the width of its 95% interval."""
    return mean(values), 1.96 * stdev(values) / sqrt(len(values))


def coached(games, heed, limit=10 * LOOPS_PER_MINUTE, first=1):
    """Each seed unadvised and then advised: seconds blocked and workers at 6:00, and trust."""
    series, blocked, workers = Series(), ([], []), ([], [])
    for seed in range(first, first + games):
        fixture = Fixture("coach", seed, "turtle", coach="instructor", heed=heed, limit=limit)
        for heard in (False, True):
            frames = series.play(replace(fixture, heard=heard))
            (review,) = series.values("sc2.reviews")
            blocked[heard].append(review.scorecard.measures["seconds_blocked"])
            workers[heard].append(next(f for f in frames if f.loop >= SIX_MINUTES).workers)
    trust = series.runner.tables(TrustTables, "practice-student").trust[COACHING.row("instructor")]
    return blocked, workers, trust.evidence[COACHING.merit]


def gain(pair):
    return interval([advised - unadvised for unadvised, advised in zip(*pair, strict=True)])


def campaign(games, first=1, **fixed):
    """The strategy and the result of each game."""
    series, played = Series(), []
    for seed in range(first, first + games):
        result = series.play(Fixture("ai", seed, **fixed))[-1].result
        played.append((series.values("sc2.routes")[0].strategy, result))
    return played


def wins(played):
    return sum(result == "win" for _, result in played)


def report_coaching(games):
    print(f"Coaching, {games} seeds, each unadvised and advised; 95% intervals")
    for heed in (0.0, 0.3, 0.7):
        blocked, workers, trust = coached(games, heed)
        print(f"  heeds {heed}: trust {trust.mean:.2f} from {trust.observations:.0f} outcomes")
        for name, pair in (("seconds blocked", blocked), ("workers", workers)):
            change = "{:+.1f} ± {:.1f}".format(*gain(pair))
            print(f"    {name} at 6:00: {mean(pair[0]):.1f} to {mean(pair[1]):.1f}, {change}")


def report_agent(games):
    began = time.perf_counter()
    print(f"Agent: won {wins(campaign(games))} of {games}", end=", ")
    print(f"{(time.perf_counter() - began) / games:.2f} s a game")
    print(f"Idle agent: won {wins(campaign(games, heard=False))} of {games}")
    for opponent in OPPONENTS:
        won = {s: wins(campaign(10, opponent=opponent, strategy=s)) for s in STRATEGIES}
        print(f"  wins in 10 against {opponent}: {won}")
    late = campaign(games, opponent="rush")[games // 2 :]
    print(
        f"Router against rush, second half: {dict(Counter(s for s, _ in late))}, won {wins(late)}"
    )


if __name__ == "__main__":
    for report in (report_coaching, report_agent):
        report(int(sys.argv[1]) if sys.argv[1:] else 50)
