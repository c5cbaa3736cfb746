"""The processors that every runner runs."""

from quarkmind.streams.chat import CHAT
from quarkmind.streams.game import GAME
from quarkmind.streams.knowledge import KNOWLEDGE
from quarkmind.streams.mind import MIND
from quarkmind.streams.pool import POOL
from quarkmind.streams.processor import Processor

PROCESSORS = [CHAT, MIND, KNOWLEDGE, GAME, POOL]


def install(processor: Processor) -> None:
    """Run this in place of the processor of its name. Call it from a plug-in's `setup`."""
    processor.check()
    PROCESSORS[:] = ({p.name: p for p in PROCESSORS} | {processor.name: processor}).values()
