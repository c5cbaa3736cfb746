"""Loads a builder's own processors, and reports a mistake at their line."""

import ast
import importlib
import sys
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType

from pydantic import ValidationError

from quarkmind.model.errors import InputError, QuarkMindError, WiringError, describe_invalid
from quarkmind.runtime.blame import users_line
from quarkmind.streams.installed import PROCESSORS, install
from quarkmind.streams.processor import Processor

_LOADED: dict[Path | str, list[str]] = {}


def load_plugin(given: str) -> list[str]:
    """Install the processors of a file or a module, once, and return their names.

    If it has a `setup`, that installs them. Otherwise they are those that it assigns to a name.
    """
    is_file = given.lower().endswith(".py") or Path(given).name != given
    path = Path(given).resolve() if is_file else None
    if (path or given) not in _LOADED:
        _LOADED[path or given] = _load(given, path)
    return _LOADED[path or given]


def _load(given: str, path: Path | None) -> list[str]:
    before, module, variable = set(PROCESSORS), None, ""
    try:
        module = _from_file(given, path) if path else _from_name(given)
        if hasattr(module, "setup"):
            module.setup()
        else:
            for variable, processor in _processors_in(module).items():  # noqa: B007
                if processor not in before:
                    install(processor)
    except Exception as error:
        raise _explained(error, given, module, variable) from None
    names = [one.name for one in PROCESSORS if one not in before and one.name != "pool"]
    if not (names or hasattr(module, "setup")):
        raise InputError(given, "it has no processor. Assign one to a name: MINE = Processor(...)")
    return names


def _from_file(given: str, path: Path) -> ModuleType:
    if not path.is_file():
        raise InputError(given, "no such file")
    # Under its own name where that is free, so that the files beside it can import it.
    taken = "." in path.stem or path.stem in sys.modules or find_spec(path.stem)
    name = f"plugin_{path.stem}" if taken else path.stem
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = str(path)
    sys.path.append(str(path.parent))
    exec(compile(path.read_bytes(), path, "exec"), vars(module))
    return module


def _from_name(name: str) -> ModuleType:
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        if not f"{name}.".startswith(f"{error.name}."):
            raise
        raise InputError("QUARKMIND_PLUGIN", f"{error}. Give a FILE.py, or a module") from None


def _processors_in(module: ModuleType) -> dict[str, Processor]:
    """By their variables. Where `with_operator` has made one of another, the later stands."""
    found: dict[str, tuple[str, Processor]] = {}
    for variable, one in vars(module).items():
        if type(one) is Processor:
            if one.name in found and found[one.name][1].reads != one.reads:
                raise WiringError(f"two processors are named {one.name}", variable)
            found[one.name] = variable, one
    return dict(found.values())


def _explained(
    error: Exception, given: str, module: ModuleType | None, variable: str
) -> QuarkMindError:
    if isinstance(error, SyntaxError) and error.filename and error.lineno:
        return InputError(f"{Path(error.filename).name}, line {error.lineno}", error.msg)
    where = users_line(error)
    if isinstance(error, InputError) and not where:
        return error
    cause = describe_invalid(error) if isinstance(error, ValidationError) else str(error)
    if not isinstance(error, QuarkMindError):
        cause = f"{type(error).__name__}: {cause}"
    if module and module.__file__:
        culprit = error.culprit if isinstance(error, WiringError) else ""
        path = Path(module.__file__)
        where = _defined_at(path, culprit) or where or _defined_at(path, variable)
    return InputError(where or given, cause)


def _defined_at(path: Path, name: str) -> str:
    """Where a file defines a function, a class, a field or a variable."""
    for node in ast.walk(ast.parse(path.read_bytes())):
        match node:
            case (
                ast.FunctionDef(name=found)
                | ast.ClassDef(name=found)
                | ast.Name(id=found, ctx=ast.Store())
            ) if found == name:
                return f"{path.name}, line {node.lineno}"
    return ""
