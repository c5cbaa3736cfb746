"""A whole bot in one process."""

from collections.abc import Iterable, Sequence
from contextlib import aclosing
from pathlib import Path

from quarkmind.app.backend.embedded import EmbeddedBackend
from quarkmind.app.deployed.settings import DeploymentSettings
from quarkmind.app.embedded import Listener
from quarkmind.app.gateway.role import Gateway
from quarkmind.app.gateway.roster import Roster
from quarkmind.app.live import Live
from quarkmind.app.metrics import count_written
from quarkmind.app.monitor import monitored
from quarkmind.app.session import open_live
from quarkmind.app.supervision import run_together
from quarkmind.model.chat.events import Leave
from quarkmind.model.chat.tables import Seat
from quarkmind.model.chat.topics import EVENTS
from quarkmind.model.topic import Envelope
from quarkmind.sinks.wall_clock import wall_clock


class _SameProcess(EmbeddedBackend):
    """Hands records straight to the runner, not through the store's inbox."""

    def __init__(self, home: Path, live: Live) -> None:
        super().__init__(home)
        self._live = live

    async def publish(self, envelopes: Iterable[Envelope]) -> None:
        for envelope in envelopes:
            self._live.send(envelope)
        self._live.catch_up()


async def run_up(
    settings: DeploymentSettings, roster: Roster, shadow: bool, show: Listener
) -> None:
    def committed(envelopes: Sequence[Envelope]) -> None:
        count_written(envelopes)
        show(envelopes)

    home = settings.lasting_home
    with open_live(settings, home, committed, roster.cast.values()) as live:
        async with monitored(settings) as health, aclosing(_SameProcess(home, live)) as backend:
            await _unseat_the_absent(backend, roster)
            gateway = Gateway(backend, roster, shadow)
            health.parts["discord"] = gateway.problem
            await run_together(live.run(), gateway.run())


async def _unseat_the_absent(backend: EmbeddedBackend, roster: Roster) -> None:
    """A character whose file went while nothing ran would go on thinking, and spending."""
    seats = [
        Seat.model_validate_json(row.payload or b"") async for row in backend.rows("chat.seats")
    ]
    await backend.publish(
        Envelope(EVENTS, seat.server, Leave(at=wall_clock(), character=seat.key))
        for seat in seats
        if seat.live and seat.present and seat.key not in roster.cast
    )
