"""What the mind publishes about growth. Both are keyed by server."""

from quarkmind.model.mind.growth import Evolution, Signal
from quarkmind.model.topic import Topic

SIGNALS = Topic("mind.signals", Signal)
EVOLUTIONS = Topic("mind.evolutions", Evolution)
