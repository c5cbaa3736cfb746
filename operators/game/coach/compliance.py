"""Holds the player to each piece of advice, and counts how that went."""

from collections.abc import Iterator
from typing import get_args

from reactivex import compose

from quarkmind.model.game.advice import (
    WINDOW,
    Commitment,
    Compliance,
    Domain,
    Option,
    Outcome,
    Verdict,
)
from quarkmind.model.game.clock import milliseconds
from quarkmind.model.game.frame import Frame
from quarkmind.model.game.review import Game
from quarkmind.model.record import Record
from quarkmind.model.table import Table
from quarkmind.operators.game.asking import StopWaiting
from quarkmind.operators.game.lifecycle import Ended, FrameAnalysis
from quarkmind.operators.game.modes import gated
from quarkmind.operators.stage import Operator, after, on

_DOMAINS: tuple[Domain, ...] = get_args(Domain)


class Proposal(Record):
    """Advice that is about to be given. The first option is the playbook's choice."""

    analysis: FrameAnalysis
    options: tuple[Option, ...]


def slot(game: str, domain: Domain) -> str:
    return f"{game}/{domain}"


def check_compliance(commitments: Table[Commitment]) -> Operator:
    """Resolve open commitments against each frame, before any new advice is considered.

    Keyed by player, on the game clock. A commitment is a window that opens on the frame of its
    advice, and sums the starts of one type.
    """

    def check(analysis: FrameAnalysis) -> Iterator[Record]:
        for name in _open(commitments, analysis.game) if commitments else ():
            verdict, started = _judge(commitments[name].chosen, analysis.frame)
            if verdict:
                yield from _resolve(commitments, name, analysis.game, verdict, started)
            elif started and started != commitments[name].started:
                commitments[name] = commitments[name].but(started=started)
        yield analysis

    def close(ended: Ended) -> Iterator[Record]:
        for name in _open(commitments, ended.game):
            yield from _resolve(commitments, name, ended.game, "neutral")
        yield ended

    return compose(gated("compliance", FrameAnalysis, check), gated("compliance", Ended, close))


def commit(commitments: Table[Commitment]) -> Operator:
    """Open a commitment for each proposal. Only a crisis ever finds its domain taken.

    Keyed by player. Keeps one commitment per game and domain.
    """

    def open_for(proposal: Proposal) -> Iterator[Record]:
        game, (chosen, *others) = proposal.analysis.game, proposal.options
        name = slot(game.id, chosen.advice.domain)
        if earlier := commitments.get(name):
            verdict: Verdict = "superseded" if earlier.chosen.advice.check else "neutral"
            yield from _resolve(commitments, name, game, verdict)
        frame = proposal.analysis.frame
        commitments[name] = Commitment(
            chosen=chosen, others=tuple(others), known_types=(*frame.units, *frame.buildings)
        )
        yield proposal

    return on(Proposal, open_for)


def tally_compliance(compliance: Table[Compliance]) -> Operator:
    """Sum each game's outcomes, and publish the sum when it ends.

    Keyed by player. Keeps one row per game.
    """

    def add(outcome: Outcome) -> None:
        tally = compliance.get(outcome.game) or Compliance(
            at=0, game=outcome.game, loop=0, coach=outcome.coach, heard=outcome.heard
        )
        checked = outcome.outcome in ("endorsed", "challenged")
        compliance[outcome.game] = tally.but(
            expected=round(tally.expected + outcome.chance * checked, 4),
            **{outcome.outcome: getattr(tally, outcome.outcome) + 1},
        )

    def publish(ended: Ended) -> Iterator[Record]:
        game = ended.game
        tally = compliance.get(game.id) or Compliance(
            at=0, game=game.id, loop=0, coach=game.coach, heard=game.setup.heard
        )
        yield tally.but(at=ended.at, loop=game.loop)
        yield ended

    return compose(after(Outcome, add), gated("compliance", Ended, publish))


def _open(commitments: Table[Commitment], game: Game) -> list[str]:
    return [name for domain in _DOMAINS if (name := slot(game.id, domain)) in commitments]


def _judge(option: Option, frame: Frame) -> tuple[Verdict | None, int | None]:
    """The verdict, if it is in, and the starts so far, if this frame is inside the window."""
    check, age = option.advice.check, frame.loop - option.advice.loop
    if check is None:  # it holds its domain for a while all the same, so that it can sink in
        return ("neutral" if age >= WINDOW or not frame.playing else None), 0
    if age > check.window:
        return ("challenged" if frame.playing else "neutral"), None
    started = frame.started.get(check.subject, 0) - option.baseline
    if started >= check.count:
        return "endorsed", started
    if not frame.playing:
        return "neutral", started
    return ("challenged" if age == check.window else None), started


def _resolve(
    commitments: Table[Commitment],
    name: str,
    game: Game,
    verdict: Verdict,
    started: int | None = None,
) -> Iterator[Record]:
    commitment = commitments[name]
    advice = commitment.chosen.advice
    yield StopWaiting(id=advice.id, loop=game.loop)  # advice goes out before its outcome
    del commitments[name]
    yield Outcome(
        at=game.began + milliseconds(game.loop),
        game=game.id,
        loop=game.loop,
        advice=advice.id,
        outcome=verdict,
        coach=advice.coach,
        play=advice.play,
        started=commitment.started if started is None else started,
        chance=commitment.chosen.chance,
        heard=game.setup.heard,
    )
