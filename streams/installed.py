"""The processors that every runner runs."""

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
    """Run this in place of the processor of its name. Call it from a plug-in's `setup`."""
    processor.check()
    PROCESSORS[:] = ({p.name: p for p in PROCESSORS} | {processor.name: processor}).values()
