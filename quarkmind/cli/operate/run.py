"""`quarkmind run`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from typer import Argument

from quarkmind.cli.common.options import ApiBase, Home, Json, Model
from quarkmind.cli.common.store_options import Metrics


def run(
    file: Annotated[Path, Argument(metavar="FILE.py", help="A file with processors of your own.")],
    home: Home = None,
    model: Model = None,
    api_base: ApiBase = None,
    metrics: Metrics = None,
    as_json: Json = False,
) -> None:
    """Run a file's processors embedded, and print what they write. `feed` and `tap` work beside."""
    from quarkmind.runtime.plugins import load_plugin

    names = load_plugin(str(file) if file.suffix else str(file.absolute()))

    from quarkmind.cli.common.screen import Screen, notify, print_json
    from quarkmind.model.durable import LATE_RECORDS
    from quarkmind.model.llm import REQUESTS
    from quarkmind.model.topic import DEAD_LETTERS, Envelope
    from quarkmind.runtime.deployment_settings import DeploymentSettings
    from quarkmind.runtime.embedded.session import open_live
    from quarkmind.runtime.metrics import count_written
    from quarkmind.runtime.monitor import monitored
    from quarkmind.runtime.supervision import run_until_stopped
    from quarkmind.services.backend.entries import decode, summarise
    from quarkmind.streams.installed import PROCESSORS

    settings = DeploymentSettings.with_flags(
        home=home, model=model, api_base=api_base, metrics=metrics
    )
    own = [processor for processor in PROCESSORS if processor.name in names]
    asks = any(processor.replies for processor in own)
    shown = {topic.name for processor in own for topic in processor.writes.values()}
    shown, screen = (shown - {REQUESTS.name}) | {DEAD_LETTERS.name}, Screen()

    def committed(envelopes: Sequence[Envelope]) -> None:
        count_written(envelopes)
        outputs = [one for one in envelopes if one.topic.name in shown]
        if as_json:
            print_json(outputs)
            return
        for one in outputs:
            colour = "red" if one.topic in (DEAD_LETTERS, LATE_RECORDS) else "cyan"
            heading = (f"{one.topic.name} ", colour), (f"{one.key}  ", "yellow")
            screen.line(*heading, summarise(decode(one.payload)))
        screen.flush()

    async def keep_running() -> None:
        with open_live(settings, settings.lasting_home, committed) as live:
            async with monitored(settings, {}):
                if asks and not settings.model:
                    notify(
                        "No model is set: requests that name none fail. Choose one with --model."
                    )
                if settings.deployed:
                    notify("This runs embedded. Unset QUARKMIND_KAFKA and _REDIS for feed and tap.")
                notify(f"Running {', '.join(names)} on {settings.lasting_home}. Ctrl-C stops it.")
                await live.run()

    run_until_stopped(keep_running())
