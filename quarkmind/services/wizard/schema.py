"""A JSON Schema in which each field is described by its docstring."""

import ast
import inspect
from functools import cache
from itertools import pairwise

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core.core_schema import ModelSchema

from quarkmind.model.character import Character
from quarkmind.model.record import Section


@cache
def character_schema() -> JsonSchemaValue:
    return Character.model_json_schema(schema_generator=_Described)


class _Described(GenerateJsonSchema):
    """Pydantic can do this too, but only as a class is made, which would slow every command."""

    def model_schema(self, schema: ModelSchema) -> JsonSchemaValue:
        made = super().model_schema(schema)
        for kind in schema["cls"].__mro__:
            for name, text in _docstrings(kind).items() if issubclass(kind, Section) else ():
                if name in made["properties"]:
                    made["properties"][name].setdefault("description", text)
        return made


def _docstrings(kind: type) -> dict[str, str]:
    (definition,) = ast.parse(inspect.getsource(kind)).body
    found = {}
    for pair in pairwise(ast.iter_child_nodes(definition)):
        match pair:
            case ast.AnnAssign(target=ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                found[name] = inspect.cleandoc(text)
    return found
