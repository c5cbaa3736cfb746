"""Lets a model choose among the playbook's options and word its choice, then checks the result."""

import json
import re
from collections.abc import Iterator

from pydantic import BaseModel, JsonValue

from quarkmind.model.game.advice import Commitment, Option, Question
from quarkmind.model.game.catalog import TYPES, label
from quarkmind.model.game.clock import game_time, loops, milliseconds
from quarkmind.model.game.moments import Intel, Tier
from quarkmind.model.game.tables import GameTables
from quarkmind.model.llm import STOCK, ModelRequest, Priority, PromptPart
from quarkmind.model.record import Record
from quarkmind.model.table import Table
from quarkmind.operators.flow.answers import MalformedAnswer, read_answer
from quarkmind.operators.flow.stage import Operator, after, on
from quarkmind.operators.flow.templates import template
from quarkmind.operators.game.asking import Answer, Ask
from quarkmind.operators.game.compliance import Proposal
from quarkmind.operators.game.phrases import listed, number, some
from quarkmind.operators.game.playbook import PLAYBOOK

PURPOSE = "coach"
DEADLINE: dict[Tier, int] = {"crisis": loops(2), "strategic": loops(5), "economic": loops(5)}
LONGEST_LINE = 160

_SYSTEM = template(__package__, "coach_system.j2")
_SITUATION = template(__package__, "coach_situation.j2")
_LETTERS = "ABC"
_TYPE_CALLED = {
    called.casefold(): item.name for item in TYPES.values() for called in (item.label, item.plural)
}
_TYPE_NAME = re.compile(rf"\b({'|'.join(sorted(_TYPE_CALLED, key=len, reverse=True))})\b")
_FIGURE = re.compile(r"\d+(?:,\d{3})*")
_SPELLED = {number(count): count for count in range(2, 11)}
_PLAIN = re.compile(r"[\w ,.!?:;'’\"()/+%–—-]+")


class _Wording(BaseModel):
    option: str
    text: str


def request_wording(tables: GameTables) -> Operator:
    """Turn each proposal into a question for the model. It keeps nothing."""

    def request(proposal: Proposal) -> Iterator[Record]:
        game, frame = proposal.look.game, proposal.look.frame
        options = dict(zip(_LETTERS, proposal.options, strict=False))
        advice, chronicle = proposal.options[0].advice, tables.chronicles.get(game.id)
        situation = _SITUATION.render(
            time=game_time(frame.loop),
            setup=game.setup,
            frame=frame,
            units=listed(frame.units, most=8),
            buildings=listed(frame.buildings, most=12),
            enemies=[
                label(name, 2) for name in sorted((tables.intel.get(game.id) or Intel()).seen)
            ],
            lately=chronicle.last_arc if chronicle else "",
            options={
                letter: (_task(option), option.advice.text) for letter, option in options.items()
            },
        )
        system = _SYSTEM.render(coach=PLAYBOOK.coaches[game.coach], longest=LONGEST_LINE)
        patience = DEADLINE[advice.tier]
        yield Ask(
            loop=frame.loop,
            question=Question(game=game.id, purpose=PURPOSE, due=frame.loop + patience),
            request=ModelRequest(
                at=frame.at,
                id=advice.id,
                purpose=PURPOSE,
                priority=Priority.CRISIS if advice.tier == "crisis" else Priority.ANSWER,
                asker="game",
                account="coach",
                prompt=(
                    PromptPart(role="system", content=system),
                    PromptPart(role="user", content=situation),
                ),
                answer_schema=_schema(list(options)),
                max_tokens=100,
                stock=json.dumps({"option": _LETTERS[0], "text": advice.text}),
                expires=frame.at + milliseconds(patience) if game.setup.live else None,
            ),
        )

    return on(Proposal, request)


def deliver_advice(commitments: Table[Commitment]) -> Operator:
    """Publish the model's advice if it is sound, and else the playbook's.

    Keyed by player. It settles the commitment on the option that went out.
    """

    def deliver(answer: Answer) -> Iterator[Record]:
        for name, commitment in commitments.items():
            if commitment.chosen.advice.id == answer.id:
                chosen = _from_model(answer, commitment) or commitment.chosen
                commitments[name] = Commitment(chosen=chosen, started=commitment.started)
                yield chosen.advice

    return after(Answer, deliver)


def _from_model(answer: Answer, commitment: Commitment) -> Option | None:
    if answer.reply is None or answer.reply.failure or answer.reply.model == STOCK:
        return None
    try:
        wording = read_answer(answer.reply.text, _Wording)
    except MalformedAnswer:
        return None
    options = dict(zip(_LETTERS, (commitment.chosen, *commitment.others), strict=False))
    option, text = options.get(wording.option), " ".join(wording.text.split())
    if option is None or not _is_sound(text, option, commitment.known_types):
        return None
    return option.but(advice=option.advice.but(text=text, worded_by="model"))


def _is_sound(text: str, option: Option, known_types: tuple[str, ...]) -> bool:
    """It asks for what will be checked, and brings in no type or figure of its own."""
    line, check = option.advice.text, option.advice.check
    if len(text) > LONGEST_LINE or "//" in text or not _PLAIN.fullmatch(text):
        return False
    named, figures = _types_in(text), _figures_in(text)
    allowed_types, allowed_figures = {*known_types, *_types_in(line)}, _figures_in(line)
    if check:
        if check.subject not in named or (check.count > 1 and check.count not in figures):
            return False
        allowed_types.add(check.subject)
        allowed_figures.add(check.count)
    return named <= allowed_types and figures <= allowed_figures


def _figures_in(text: str) -> set[int]:
    spelled = {_SPELLED[word] for word in re.findall(r"\w+", text.casefold()) if word in _SPELLED}
    return spelled | {int(digits.replace(",", "")) for digits in _FIGURE.findall(text)}


def _types_in(text: str) -> set[str]:
    return {_TYPE_CALLED[called] for called in _TYPE_NAME.findall(text.casefold())}


def _task(option: Option) -> str:
    check = option.advice.check
    return f"Start {some(check.subject, check.count)}." if check else ""


def _schema(letters: list[str]) -> dict[str, JsonValue]:
    return {
        "type": "object",
        "properties": {
            "option": {"type": "string", "enum": [*letters]},
            "text": {"type": "string", "maxLength": LONGEST_LINE},
        },
        "required": ["option", "text"],
        "additionalProperties": False,
    }
