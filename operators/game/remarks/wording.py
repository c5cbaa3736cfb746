"""Lets a model word an advisory or a comment, and holds it to the facts of the draft."""

from collections.abc import Iterator

from pydantic import BaseModel
from reactivex import operators as ops

from quarkmind.model.game.advice import Advisory, Commentary
from quarkmind.model.game.clock import game_time
from quarkmind.model.record import Record
from quarkmind.operators.game.analysis import FrameAnalysis
from quarkmind.operators.game.asking import Answer, Ask, question
from quarkmind.operators.game.claims import LONGEST_REMARK, covers, keeps_to, line_schema
from quarkmind.operators.prompting import object_schema, template
from quarkmind.operators.stage import Operator, before, branch, stage

_SYSTEM = template(__package__, "remark_system.j2")
_FACTS = template(__package__, "remark_facts.j2")


class RemarkDraft(Record):
    """A speaker has been chosen, and has something to say."""

    analysis: FrameAnalysis
    draft: Advisory | Commentary
    speaker: str
    """Its row in the trust table."""
    manner: str
    before: tuple[str, ...] = ()
    """The last lines of the same kind of remark, which it should not repeat."""


class _Wording(BaseModel):
    text: str


@stage(emits=(Ask, Commentary))
def request_remark() -> Operator:
    """Turn each cue into a question for the model, unless nobody listens. It keeps nothing."""

    def request(cue: RemarkDraft) -> Ask | Commentary:
        draft = cue.draft
        if isinstance(draft, Advisory):
            job, purpose, tier = "advise the player of", f"{draft.role}_advisory", draft.role
        elif cue.analysis.game.setup.narrated:
            job, purpose, tier = "commentate on", f"{draft.kind}_commentary", None
        else:
            return draft
        system = _SYSTEM.render(
            job=job, manner=cue.manner, longest=LONGEST_REMARK, advisory=bool(tier)
        )
        facts = _FACTS.render(
            time=game_time(draft.loop),
            setup=cue.analysis.game.setup,
            before=cue.before,
            line=draft.text,
        )
        return question(
            cue.analysis,
            draft.id,
            purpose=purpose,
            speaker=cue.speaker,
            tier=tier,
            prompt=(system, facts),
            schema=object_schema({"text": line_schema(LONGEST_REMARK)}),
            stock={"text": draft.text},
            draft=draft,
        )

    return branch(RemarkDraft, ops.map(request))


@stage(emits=(Advisory, Commentary))
def deliver_remark() -> Operator:
    """Publish the model's wording if it adds nothing, and else the draft. It keeps nothing."""

    def deliver(answer: Answer) -> Iterator[Record]:
        if draft := answer.question.draft:
            wording = answer.read(_Wording)
            text = " ".join(wording.text.split()) if wording else ""
            yield draft.but(text=text, worded_by="model") if _is_sound(text, draft) else draft

    return before(Answer, deliver)


def _is_sound(text: str, draft: Advisory | Commentary) -> bool:
    """An advisory keeps its risk, and what only a replay knows stays marked as such."""
    if isinstance(draft, Advisory):
        needed: tuple[str, ...] = ("risk",) if draft.risk else ("",)
    else:
        needed = ("hindsight", "fog", "replay") if draft.hindsight else ("",)
    faithful = keeps_to(text, draft.text) and covers(text, draft.text)
    return faithful and any(word in text.casefold() for word in needed)
