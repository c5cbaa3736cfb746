"""A whole bot in one process."""

from collections.abc import Sequence
from contextlib import aclosing

from quarkmind.model.chat.events import Leave
from quarkmind.model.chat.topics import EVENTS
from quarkmind.model.topic import Envelope
from quarkmind.runtime.deployment_settings import DeploymentSettings
from quarkmind.runtime.embedded.runner import Listener
from quarkmind.runtime.embedded.session import open_live
from quarkmind.runtime.metrics import count_written
from quarkmind.runtime.monitor import monitored
from quarkmind.runtime.supervision import run_together
from quarkmind.services.backend.embedded import EmbeddedBackend, LiveBackend
from quarkmind.services.chat import lookups
from quarkmind.services.chat.metrics import count_outcomes
from quarkmind.services.chat.restoring import resume_from_copy
from quarkmind.services.gateway.lease import Uncontested
from quarkmind.services.gateway.role import Gateway
from quarkmind.services.gateway.roster import Roster
from quarkmind.services.knowledge.publishing import check_knowledge
from quarkmind.wall_clock import wall_clock


async def run_up(
    settings: DeploymentSettings, roster: Roster, shadow: bool, show: Listener
) -> None:
    def committed(envelopes: Sequence[Envelope]) -> None:
        count_written(envelopes)
        show(envelopes)

    check_knowledge(roster.cast.values())
    home = settings.lasting_home
    with open_live(settings, home, committed, roster.cast.values()) as live:
        async with (
            monitored(settings, count_outcomes()) as health,
            aclosing(LiveBackend(home, live)) as backend,
        ):
            await resume_from_copy(backend, home)
            await _remove_absent_members(backend, roster)
            gateway = Gateway(backend, roster, shadow, health, Uncontested())
            await run_together(live.run(), gateway.run())


async def _remove_absent_members(backend: EmbeddedBackend, roster: Roster) -> None:
    """A character whose file went while nothing ran would go on thinking, and spending."""
    members = await lookups.members(backend)
    await backend.publish(
        Envelope(EVENTS, member.server, Leave(at=wall_clock(), character=member.key, kept=True))
        for member in members
        if member.live and member.present and member.key not in roster.cast
    )
