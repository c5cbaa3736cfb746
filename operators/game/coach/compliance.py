"""Holds the player to each piece of advice, and counts how that went."""

from collections.abc import Iterator
from typing import get_args

from reactivex import compose

from quarkmind.model.durable import Panes
from quarkmind.model.game.advice import WINDOW, Compliance, Domain, Outcome, Verdict
from quarkmind.model.game.clock import milliseconds
from quarkmind.model.game.frame import Frame
from quarkmind.model.record import Record
from quarkmind.model.table import Table
from quarkmind.operators.durable.aggregate import aggregate
from quarkmind.operators.durable.folding import Window
from quarkmind.operators.durable.shapes import Session
from quarkmind.operators.game.analysis import Ended, FrameAnalysis, Game, gated, runs
from quarkmind.operators.game.asking import StopWaiting
from quarkmind.operators.game.coach.tables import CoachTables, Commitment, Option
from quarkmind.operators.game.lifecycle import row_name
from quarkmind.operators.stage import Kinds, Operator, on, stage

_DOMAINS: tuple[Domain, ...] = get_args(Domain)
_TALLIED: Kinds[Outcome | Ended] = (Outcome, Ended)


class Proposal(Record):
    """Advice that is about to be given. The first option is the playbook's choice."""

    analysis: FrameAnalysis
    options: tuple[Option, ...]


@stage(emits=(Outcome, StopWaiting, FrameAnalysis, Ended))
def check_compliance(tables: CoachTables) -> Operator:
    """Resolve open commitments against each frame, before any new advice is considered.

    Keyed by player, on the game clock. A commitment is a window that opens on the frame of its
    advice, and sums the starts of one type.
    """
    commitments = tables.commitments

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


@stage(emits=(Outcome, StopWaiting, Proposal))
def commit(tables: CoachTables) -> Operator:
    """Open a commitment for each proposal. Only a crisis ever finds its domain taken.

    Keyed by player. Keeps one commitment per game and domain.
    """
    commitments = tables.commitments

    def open_for(proposal: Proposal) -> Iterator[Record]:
        game, (chosen, *others) = proposal.analysis.game, proposal.options
        name = row_name(game.id, chosen.advice.domain)
        if earlier := commitments.get(name):
            verdict: Verdict = "superseded" if earlier.chosen.advice.check else "neutral"
            yield from _resolve(commitments, name, game, verdict)
        frame = proposal.analysis.frame
        commitments[name] = Commitment(
            chosen=chosen, others=tuple(others), known_types=(*frame.units, *frame.buildings)
        )
        yield proposal

    return on(Proposal, open_for)


@stage(emits=Compliance)
def tally_compliance(tables: CoachTables) -> Operator:
    """Sum each game's outcomes in a window that its end closes.

    Keyed by player. Keeps one row per game.
    """
    tallies = tables.compliance

    def publish(window: Window[Outcome | Ended, Compliance]) -> Iterator[Record]:
        if isinstance(ended := window.record, Ended) and runs("compliance", ended.game.setup):
            yield window.value.but(at=ended.at, loop=ended.game.loop)

    return compose(
        aggregate(
            _TALLIED,
            tallies,
            Session(),
            by=lambda record: record.game.id if isinstance(record, Ended) else record.game,
            zero=_empty_tally,
            add=_tallied,
            full=lambda _, record: isinstance(record, Ended),
            row=Panes,
        ),
        on(Window, publish),
    )


def _empty_tally(first: Outcome | Ended) -> Compliance:
    if isinstance(first, Outcome):
        return Compliance(at=0, game=first.game, loop=0, coach=first.coach, heard=first.heard)
    game = first.game
    return Compliance(at=0, game=game.id, loop=0, coach=game.coach, heard=game.setup.heard)


def _tallied(tally: Compliance, record: Outcome | Ended) -> Compliance:
    if isinstance(record, Ended):
        return tally
    checked = record.outcome in ("endorsed", "challenged")
    return tally.but(
        expected=round(tally.expected + record.chance * checked, 4),
        **{record.outcome: getattr(tally, record.outcome) + 1},
    )


def _open(commitments: Table[Commitment], game: Game) -> list[str]:
    return [name for domain in _DOMAINS if (name := row_name(game.id, domain)) in commitments]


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
