"""`quarkmind chat find` and `chat why`."""

import json
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from quarkmind.cli.common.options import Home, Json
from quarkmind.cli.common.store_options import Kafka, Key, Redis, in_store

if TYPE_CHECKING:
    from quarkmind.cli.common.screen import Screen
    from quarkmind.services.chat.inquiry import Case


def find(
    words: Annotated[
        list[str] | None, Argument(help="Words of the message, or of its author's name.")
    ] = None,
    person: Annotated[str, Option(metavar="NAME", help="Its author's name or id.")] = "",
    limit: Annotated[int, Option(min=1, max=1000, metavar="N", help="At most so many.")] = 20,
    key: Key = None,
    home: Home = None,
    kafka: Kafka = None,
    redis: Redis = None,
    as_json: Json = False,
) -> None:
    """Find people's messages, the newest first, with what became of each."""
    from quarkmind.cli.common.screen import Screen, notify
    from quarkmind.services.chat import inquiry
    from quarkmind.services.chat.messages import Wanted

    wanted, screen = Wanted(" ".join(words or ()), person), Screen()
    cases = in_store(lambda backend: inquiry.find(backend, wanted, key, limit), home, kafka, redis)
    for case in cases:
        if as_json:
            print(json.dumps({"key": case.said.key, "at": case.said.at} | _fields(case)))
        else:
            _print_case(screen, case)
    screen.flush()
    if not cases:
        notify(f"No message matches. {inquiry.NEVER_RECORDED}")


def why(
    message_id: Annotated[str, Argument(help="The message's id, or its link.")],
    key: Key = None,
    home: Home = None,
    kafka: Kafka = None,
    redis: Redis = None,
    as_json: Json = False,
) -> None:
    """Why a character spoke or stayed silent. `chat find` gives a message's id."""
    from quarkmind.cli.common.screen import Screen
    from quarkmind.services.chat import inquiry
    from quarkmind.services.chat.explain import Step

    screen = Screen()
    for case in in_store(lambda backend: inquiry.why(backend, message_id, key), home, kafka, redis):
        said = case.said
        if as_json:
            alone = [
                Step(said.key, v.character, said.place.id, said.at, *v[1:]) for v in case.verdicts
            ]
            for step in case.steps or alone:
                print(json.dumps(step._asdict() | _fields(case)))
            continue
        _print_case(screen, case)
        for step in case.steps:
            if step.stage == "heard":
                screen.heading(step.character, f"in {said.server or f'server {step.key}'}")
            screen.line((f"  {step.stage:<14}", "cyan"), step.summary)
            if step.detail:
                screen.line(" " * 18, (step.detail, "dim"))
    screen.flush()


def _fields(case: "Case") -> dict[str, object]:
    said = case.said
    return {
        "message": said.id,
        "channel": said.place.id,
        "server_name": said.server or None,
        "author": {"id": said.author, "name": said.name} if said.author else None,
        "text": said.text,
        "verdicts": [verdict._asdict() for verdict in case.verdicts],
    }


def _print_case(screen: "Screen", case: "Case") -> None:
    from quarkmind.services.backend.entries import spell_time

    said = case.said
    where = " in ".join(filter(None, (said.where, said.server)))
    facts = f"{where}, {spell_time(said.at, ' UTC')}, message {said.id}"
    screen.heading(said.name or "Someone", facts)
    if said.text:
        screen.line("  ", said.text)
    for character, outcome, cause in case.verdicts:
        screen.line("  ", (f"{character} {outcome}: ".lstrip(), "bold"), cause)
