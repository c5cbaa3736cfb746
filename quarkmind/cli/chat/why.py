"""`quarkmind chat why`."""

from typing import Annotated

from typer import Argument

from quarkmind.cli.chat.options import in_store
from quarkmind.cli.common.deployment_options import Kafka, Redis
from quarkmind.cli.common.options import Home, Json


def why(
    message_id: Annotated[str, Argument(help="The message's id, or its link.")],
    home: Home = None,
    kafka: Kafka = None,
    redis: Redis = None,
    as_json: Json = False,
) -> None:
    """Why a character spoke or stayed silent."""
    import json

    from quarkmind.cli.common.screen import Screen
    from quarkmind.model.errors import InputError
    from quarkmind.services.chat import explain

    message = explain.message_id(message_id)
    steps = in_store(lambda backend: explain.explain(backend, message), home, kafka, redis)
    if not steps:
        cause = "no character heard it: it is unknown, its own, erased, older than the topics keep,"
        raise InputError(f"message {message}", f"{cause} or in a channel that it may not use")
    if as_json:
        print("\n".join(json.dumps(step._asdict()) for step in steps))
        return
    screen = Screen()
    for step in steps:
        if step.stage == "heard":
            screen.heading(step.character, f"server {step.key}, channel {step.channel}")
        screen.line((f"  {step.stage:<14}", "cyan"), step.summary)
        if step.detail:
            screen.line(" " * 18, (step.detail, "dim"))
    screen.flush()
