"""A draft of a character: the few choices from which a whole file follows."""

import json
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, Field, JsonValue, StringConstraints

from quarkmind.model.character import DEFAULT_TERMS, Character, NeedRates, Restraint
from quarkmind.operators.prompting import object_schema, template
from quarkmind.services.wizard.schema import character_schema

Talk = Literal["quiet", "balanced", "chatty"]
_Term = Literal["Ti", "Te", "Fi", "Fe", "Si", "Se", "Ni", "Ne"]
_Text = StringConstraints(strip_whitespace=True, min_length=1, max_length=4000)
_Interest = Annotated[
    str,
    BeforeValidator(lambda text: " ".join(str(text).split())),
    Field(pattern=r"^[^\x00-\x1f]{1,80}$"),
]

_FILE = template(__package__, "file.toml.j2")
_TEMPERS: dict[Talk, tuple[NeedRates, Restraint]] = {
    "quiet": (
        NeedRates(social=70, social_drain=0.15, expression_build=0.05),
        Restraint(unprompted_gap_seconds=3600, backoff_seconds=3600, busy_messages=2),
    ),
    "balanced": (NeedRates(), Restraint()),
    "chatty": (
        NeedRates(social_drain=0.8, expression_build=0.4),
        Restraint(unprompted_gap_seconds=240, backoff_seconds=420),
    ),
}


class Draft(BaseModel):
    voice: Annotated[str, _Text]
    interests: list[_Interest] = Field(max_length=20)
    dominant: _Term
    auxiliary: _Term
    talk: Talk
    replies: list[Annotated[str, _Text, Field(max_length=500)]] = Field(min_length=1, max_length=8)


def draft_schema() -> dict[str, JsonValue]:
    def texts(fewest: int, most: int, longest: int) -> JsonValue:
        text: JsonValue = {"type": "string", "minLength": 2, "maxLength": longest}
        return {"type": "array", "items": text, "minItems": fewest, "maxItems": most}

    term: JsonValue = {"type": "string", "enum": [*DEFAULT_TERMS]}
    return object_schema(
        {
            "voice": {"type": "string", "minLength": 20, "maxLength": 500},
            "interests": texts(1, 6, 30),
            "dominant": term,
            "auxiliary": term,
            "talk": {"type": "string", "enum": [*_TEMPERS]},
            "replies": texts(2, 3, 120),
        }
    )


def to_character(name: str, draft: Draft) -> Character:
    needs, restraint = _TEMPERS[draft.talk]
    # Small models often name one term twice.
    auxiliary = next(term for term in (draft.auxiliary, "Fe", "Ne") if term != draft.dominant)
    interests = list(dict.fromkeys(interest.lower() for interest in draft.interests))
    return Character.model_validate(
        {
            "name": name,
            "voice": draft.voice,
            "interests": interests,
            "disposition": {"dominant": draft.dominant, "auxiliary": auxiliary},
            "needs": needs,
            "restraint": restraint,
            "stock": {"replies": draft.replies}
            | (
                {"openers": [f"Anyone up for talking about {x}?" for x in interests]}
                if interests
                else {}
            ),
        }
    )


def to_toml(character: Character) -> str:
    usual, fields = Character(name=character.name), character_schema()["properties"]
    text = _FILE.render(
        c=character, usual=usual, fields=fields, terms=DEFAULT_TERMS, toml=toml_value
    )
    return text + "\n"


def toml_value(value: object) -> str:
    """JSON's strings and lists are TOML's too, once DEL is escaped. A text keeps its lines."""
    if isinstance(value, str) and "\n" in value:
        return '"""\n' + "\n".join(toml_value(line)[1:-1] for line in value.split("\n")) + '"""'
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
