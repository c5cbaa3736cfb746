"""The interview behind `character new`."""

import json
import re
import sys
import tomllib
from pathlib import Path

from pydantic import ValidationError

from quarkmind.cli.chat.wizard_places import (
    NO_SOURCE,
    ask_about_places,
    lacks_sources,
    with_knowledge,
)
from quarkmind.cli.common.screen import Screen, notify, printable
from quarkmind.model.character import Character
from quarkmind.model.errors import InputError, QuarkMindError, describe_invalid
from quarkmind.runtime.models import model_pool
from quarkmind.runtime.settings import Settings
from quarkmind.services.wizard.draft import to_character, to_toml
from quarkmind.services.wizard.drafting import draft_character, sample_answers
from quarkmind.services.wizard.limits import stated_limits, with_limits
from quarkmind.sinks.llm.pool import ModelPool
from quarkmind.stores.sqlite.ledger import SqliteLedger
from quarkmind.stores.sqlite.store import SqliteStore

LONGEST_DESCRIPTION = 3500

_QUESTIONS = {  # each answer becomes a sentence of the description
    "Who is it, in a few words? (a retired sea captain)": "{}",
    "What does it love talking about? (ships, storms and tea)": "Loves {}",
    "What is it like? (warm, blunt, curious, methodical, bold...)": "Its manner is {}",
    "How much should it speak up unasked? (quiet, balanced or chatty)": "In a group it is {}",
}


def run_wizard(
    settings: Settings,
    name: str | None,
    description: str | None,
    out: Path | None,
    knowledge: list[str],
    force: bool,
    as_json: bool,
) -> None:
    """Given a name, a description and a file, it asks nothing."""
    asks = None in (name, description, out)
    if out and out.exists() and not (force or asks):
        raise InputError(out, "the file exists. Give --force to overwrite it")
    models = model_pool(settings, SqliteLedger(SqliteStore(None)))
    if settings.model is None:
        notify("No model is set: drafting from your words' keywords. Choose one with --model.")

    name = _checked_name(_ask_until("Its name?") if name is None else name)
    wishes = _interview() if description is None else [description.strip()]
    screen = Screen(stderr=as_json)
    while True:
        character = _draft(models, name, wishes)
        if asks or not as_json:
            _preview(screen, character, sample_answers(models, character) if asks else [])
        if not (asks and (change := _ask("What should change? (Enter to keep it)"))):
            break
        wishes.append(change)

    if asks:
        out, force = _choose_file(out, name, force)
    assert out is not None
    character = with_knowledge(character, knowledge, out)
    if asks:
        character = ask_about_places(character, out)
    elif lacks_sources(character):
        raise InputError("--knowledge", f"{NO_SOURCE}. Give a file, a folder, a site or a #channel")
    write_character(out, to_toml(character), force)
    if as_json:
        print(json.dumps({"file": str(out), "character": character.model_dump(mode="json")}))
    else:
        print(printable(f"Wrote {out}. Try it: quarkmind chat talk --character {out}"))


def _checked_name(name: str) -> str:
    try:
        return Character(name=name).name
    except ValidationError:
        raise InputError("--name", "a name is one line of 1 to 80 characters") from None


def _interview() -> list[str]:
    if description := _ask("Describe it in your own words, or press Enter for four questions."):
        return [description]
    first, *others = _QUESTIONS
    answers = [_ask_until(first), *map(_ask, others)]
    forms = _QUESTIONS.values()
    return [form.format(answer) for form, answer in zip(forms, answers, strict=True) if answer]


def _draft(models: ModelPool, name: str, wishes: list[str]) -> Character:
    if not 0 < sum(map(len, wishes)) <= LONGEST_DESCRIPTION:
        raise InputError("--describe", f"a description has 1 to {LONGEST_DESCRIPTION:,} characters")
    try:
        stated = stated_limits(wishes)
        draft = draft_character(models, name, stated.wishes)
        character = with_limits(to_character(name, draft), stated.fields)
        # What is shown and saved is what the file will read back as.
        return Character.model_validate(tomllib.loads(to_toml(character)))
    except ValidationError as error:
        raise QuarkMindError(f"the draft is invalid ({describe_invalid(error)})") from None


def _preview(screen: Screen, character: Character, samples: list[tuple[str, str | None]]) -> None:
    disposition, gap = character.disposition, character.restraint.unprompted_gap_seconds
    nature = "; ".join(disposition.terms[t] for t in (disposition.dominant, disposition.auxiliary))
    speaks_up = f"at most once in {gap / 60:.0f} minutes"
    screen.heading(character.name)
    for label, text in (
        ("Voice", character.voice),
        ("Interests", ", ".join(character.interests) or "none"),
        ("Nature", nature),
        ("Speaks up", speaks_up if character.restraint.unprompted else "never"),
        *_limits(character),
    ):
        screen.line((f"  {label:<11}", "dim"), text)
    for question, answer in samples:
        screen.line()
        screen.line(("  You: ", "bold"), question)
        screen.line((f"  {character.name}: ", "bold green"), answer or "(says nothing)")
    screen.line()
    screen.flush()


def _limits(character: Character) -> list[tuple[str, str]]:
    """So that the owner sees which of their words became settings, and which did not."""

    def channels(names: tuple[str, ...]) -> str:
        return ", ".join(f"#{name}" for name in names)

    restraint = character.restraint
    shown = [
        ("Channels", channels(character.channels) or "all"),
        ("Never in", channels(character.never_in)),
        ("DMs", "answered" if character.allow_dms and not character.roles else "not answered"),
        ("Answers", ", ".join(f"@{role}" for role in character.roles)),
        ("Quiet", f"{restraint.quiet_hours} {restraint.timezone}" * bool(restraint.quiet_hours)),
        ("Knows", channels(character.knowledge_channels)),
        ("Helps in", channels(character.help_in)),
        ("Calls", f"@{character.help_role}" * bool(character.help_role)),
        ("Learns in", channels(character.learn_from)),
        *(("Rule", f"#{name}: {r}") for name, m in character.in_channel.items() for r in m.rules),
        (
            "Limits",
            f"{character.longest_post} characters a post, ${character.budget.dollars:g} a day",
        ),
    ]
    return [(label, text) for label, text in shown if text]


def _choose_file(out: Path | None, name: str, force: bool) -> tuple[Path, bool]:
    suggestion = (re.sub(r"\W+", "-", name.lower()).strip("-") or "character") + ".toml"
    while True:
        path = out or Path(_ask(f"Save it as? ({suggestion})") or suggestion).expanduser()
        if force or not path.exists():
            return path, force
        if _ask(f"{path} exists. Overwrite it? (y/n)").lower() in ("y", "yes"):
            return path, True
        out = None


def write_character(path: Path, text: str, overwrite: bool) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("w" if overwrite else "x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise InputError(path, (error.strerror or "cannot be written").lower()) from None


def _ask(question: str) -> str:
    notify(question, "bold")
    line = sys.stdin.readline()
    if not line:
        raise InputError("character new", "the input ended; or give --name, --describe and --out")
    return line.strip()


def _ask_until(question: str) -> str:
    while not (answer := _ask(question)):
        pass
    return answer
