"""What is set up before any command runs: a `.env` file, and a plug-in."""

import importlib
import os
from pathlib import Path


def prepare_environment() -> None:
    if (path := Path(".env")).is_file():
        _load_variables(path)
    if name := os.environ.get("QUARKMIND_PLUGIN"):
        _load_plugin(name)


def _load_variables(path: Path) -> None:
    from dotenv import load_dotenv

    try:
        load_dotenv(path, encoding="utf-8-sig", interpolate=False)  # a key may hold a $
    except (ValueError, OSError):
        from quarkmind.model.errors import InputError

        raise InputError(path, "it cannot be read as UTF-8 text") from None


def _load_plugin(name: str) -> None:
    from quarkmind.model.errors import InputError

    try:
        setup = importlib.import_module(name).setup
    except (ImportError, AttributeError) as error:
        raise InputError("QUARKMIND_PLUGIN", str(error)) from None
    setup()
