"""Characters, from TOML files."""

import difflib
import os
import tomllib
from collections.abc import Sequence
from pathlib import Path

from pydantic import BaseModel, ValidationError

from quarkmind.model.character import Character, is_address
from quarkmind.model.errors import InputError, describe_invalid
from quarkmind.streams.sources.files.opening import read_text

BUNDLED = Path(__file__).parent / "characters"
DEFAULT_CHARACTER = "pip"
LARGEST_FILE = 100_000
_LISTS = ("knowledge", "knowledge_channels", "learn_from", "help_in")  # one entry needs no brackets


def read_characters(given: Sequence[Path]) -> list[Character]:
    """Read files, folders of them, or bundled characters by name. With none given, the default."""
    cast: dict[str, Character] = {}
    for path in character_paths(given):
        character = read_character(path)
        if cast.setdefault(character.key, character) is not character:
            raise InputError(path, f"name: another file is also the character {character.key}")
    if not cast:
        raise InputError(", ".join(map(str, given)), "the folder holds no .toml file")
    return list(cast.values())


def character_paths(given: Sequence[Path]) -> list[Path]:
    paths = []
    for path in given or [BUNDLED / f"{DEFAULT_CHARACTER}.toml"]:
        bundled = BUNDLED / f"{str(path).lower()}.toml"
        if path.is_dir():
            found = sorted(p for p in path.iterdir() if p.suffix.lower() == ".toml")
            paths += [p for p in found if not p.name.startswith(".")]
        else:
            paths.append(bundled if not path.exists() and bundled.is_file() else path)
    return paths


def read_character(path: Path) -> Character:
    try:
        fields = tomllib.loads(read_text(path, LARGEST_FILE))
    except tomllib.TOMLDecodeError as error:
        raise InputError(path, f"not valid TOML: {error}") from None
    except RecursionError:
        raise InputError(path, "not a character file: it is nested too deeply") from None
    try:
        character = Character.model_validate(_with_plain_names(fields, Character))
    except ValidationError as error:
        raise InputError(path, _explain(error)) from None
    return _with_whole_paths(character, path.absolute().parent)


def _with_whole_paths(character: Character, folder: Path) -> Character:
    """The file's paths are relative to it. `embeddings` is a path if it looks like or is one."""

    def whole(written: str) -> str:
        return os.path.normpath(folder / os.path.expanduser(written.replace("\\", "/")))  # noqa: PTH111

    model = character.embeddings
    if model and (model.startswith((".", "~")) or os.path.isdir(whole(model))):  # noqa: PTH112
        model = whole(model)
    knowledge = tuple(one if is_address(one) else whole(one) for one in character.knowledge)
    return character.but(knowledge=knowledge, embeddings=model)


def _with_plain_names(fields: dict[str, object], section: type[BaseModel]) -> dict[str, object]:
    """Accept `Allow-Bots` for `allow_bots`, unless the file has both."""
    plain = {}
    for written, value in fields.items():
        name = written.strip().lower().replace("-", "_").replace(" ", "_")
        if name not in section.model_fields or (name != written and name in fields):
            name = written
        if name in _LISTS and section is Character and isinstance(value, str | int):
            value = [value]
        inner = _sections(section).get(name)
        plain[name] = (
            _with_plain_names(value, inner) if inner and isinstance(value, dict) else value
        )
    return plain


def _explain(error: ValidationError) -> str:
    problems = error.errors()
    if all(problem["loc"] != ("format",) for problem in problems):
        for problem in problems:
            if problem["type"] == "extra_forbidden":
                return _unknown_field(*map(str, problem["loc"]))
    return describe_invalid(error, most=1 if len(problems) > 3 else 3)


def _unknown_field(*location: str) -> str:
    places = {name: f"{name}, above the first [section]" for name in Character.model_fields}
    for title, section in _sections(Character).items():
        places[title] = f"[{title}]"
        places |= {name: f"{name}, in [{title}]" for name in section.model_fields}
    nearest = difflib.get_close_matches(location[-1].lower(), places, n=1, cutoff=0.5)
    hint = f"; did you mean {places[nearest[0]]}?" if nearest else ""
    return f"{'.'.join(location)}: no such field{hint}"


def _sections(model: type[BaseModel]) -> dict[str, type[BaseModel]]:
    kinds = {name: field.annotation for name, field in model.model_fields.items()}
    return {n: k for n, k in kinds.items() if type(k) is type(BaseModel) and k is not None}
