"""Lets a model choose among the playbook's options and word its choice, then checks the result."""

from collections.abc import Iterator

from pydantic import BaseModel
from reactivex import operators as ops

from quarkmind.model.game.advice import Advice
from quarkmind.model.game.catalog import label
from quarkmind.model.game.clock import game_time
from quarkmind.model.record import Record
from quarkmind.operators.game.asking import Answer, Ask, question
from quarkmind.operators.game.claims import (
    LONGEST_LINE,
    figures_in,
    is_plain,
    line_schema,
    types_in,
)
from quarkmind.operators.game.coach.compliance import Proposal
from quarkmind.operators.game.coach.tables import CoachTables, Commitment, Option
from quarkmind.operators.game.perception.tables import PerceptionTables
from quarkmind.operators.game.phrases import listed, some
from quarkmind.operators.game.playbook.knowledge import PLAYBOOK
from quarkmind.operators.game.position import Position
from quarkmind.operators.game.selection import COACHING
from quarkmind.operators.prompting import object_schema, template
from quarkmind.operators.stage import Operator, before, branch, stage

PURPOSE = "coach"

_SYSTEM = template(__package__, "coach_system.j2")
_SITUATION = template(__package__, "coach_situation.j2")
_LETTERS = "ABC"


class _Wording(BaseModel):
    option: str
    text: str


@stage(emits=Ask)
def request_wording(tables: PerceptionTables) -> Operator:
    """Turn each proposal into a question for the model. It keeps nothing."""
    summaries = tables.summaries

    def request(proposal: Proposal) -> Ask:
        game, frame = proposal.analysis.game, proposal.analysis.frame
        options = dict(zip(_LETTERS, proposal.options, strict=False))
        advice, summary = proposal.options[0].advice, summaries.get(game.id)
        situation = _SITUATION.render(
            time=game_time(frame.loop),
            setup=game.setup,
            words=Position(game.setup.player.race, frame).words,
            units=listed(frame.units, most=8),
            buildings=listed(frame.buildings, most=12),
            enemies=[label(name, 2) for name in sorted(proposal.analysis.intel.seen)],
            lately=summary.last_arc if summary else "",
            options={
                letter: (_task(option), option.advice.text) for letter, option in options.items()
            },
        )
        system = _SYSTEM.render(coach=PLAYBOOK.coaches[game.coach], longest=LONGEST_LINE)
        return question(
            proposal.analysis,
            advice.id,
            purpose=PURPOSE,
            speaker=COACHING.row(game.coach),
            tier=advice.tier,
            prompt=(system, situation),
            schema=object_schema(
                {
                    "option": {"type": "string", "enum": [*options]},
                    "text": line_schema(LONGEST_LINE),
                }
            ),
            stock={"option": _LETTERS[0], "text": advice.text},
        )

    return branch(Proposal, ops.map(request))


@stage(emits=Advice)
def deliver_advice(tables: CoachTables) -> Operator:
    """Publish the model's advice if it is sound, and else the playbook's.

    Keyed by player. It settles the commitment on the option that went out.
    """
    commitments = tables.commitments

    def deliver(answer: Answer) -> Iterator[Record]:
        for name, commitment in commitments.items():
            if commitment.chosen.advice.id == answer.question.id:
                chosen = _from_model(answer, commitment) or commitment.chosen
                commitments[name] = Commitment(chosen=chosen, started=commitment.started)
                yield chosen.advice

    return before(Answer, deliver)


def _from_model(answer: Answer, commitment: Commitment) -> Option | None:
    if (wording := answer.read(_Wording)) is None:
        return None
    options = dict(zip(_LETTERS, (commitment.chosen, *commitment.others), strict=False))
    option, text = options.get(wording.option), " ".join(wording.text.split())
    if option is None or not _is_sound(text, option, commitment.known_types):
        return None
    return option.but(advice=option.advice.but(text=text, worded_by="model"))


def _is_sound(text: str, option: Option, known_types: tuple[str, ...]) -> bool:
    """It asks for what will be checked, and brings in no type or figure of its own."""
    line, check = option.advice.text, option.advice.check
    if not is_plain(text):
        return False
    named, figures = types_in(text), figures_in(text)
    allowed_types, allowed_figures = {*known_types, *types_in(line)}, figures_in(line)
    if check:
        if check.subject not in named or (check.count > 1 and check.count not in figures):
            return False
        allowed_types.add(check.subject)
        allowed_figures.add(check.count)
    return named <= allowed_types and figures <= allowed_figures


def _task(option: Option) -> str:
    check = option.advice.check
    return f"Start {some(check.subject, check.count)}." if check else ""
