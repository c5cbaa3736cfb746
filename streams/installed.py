"""The processors that every runner runs."""

from quarkmind.model.errors import WiringError
from quarkmind.streams.chat import CHAT
from quarkmind.streams.game import GAME
from quarkmind.streams.knowledge import KNOWLEDGE
from quarkmind.streams.mind import MIND
from quarkmind.streams.pool import with_pool
from quarkmind.streams.processor import Processor

PROCESSORS = with_pool(CHAT, MIND, KNOWLEDGE, GAME)
SOURCES = {CHAT.reads[0].name, GAME.reads[0].name}
"""The topics where the world comes in. Everything else is derived from these."""


def install(processor: Processor) -> None:
    """Run this in place of the processor of its name, or beside the others."""
    PROCESSORS[:] = installed_with(processor)
    written = {topic.name for one in PROCESSORS for topic in one.writes.values()}
    SOURCES.update({topic.name for topic in processor.reads} - written)


def installed_with(*processors: Processor) -> list[Processor]:
    """Raises `WiringError` if one of these cannot work."""
    for processor in processors:
        processor.check()
        if processor.name == "pool":
            raise WiringError("pool is the name of the processor that calls models: choose another")
    return with_pool(*{one.name: one for one in (*PROCESSORS, *processors)}.values())
