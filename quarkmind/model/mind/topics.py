"""What the mind publishes about growth. All are keyed by server."""

from quarkmind.model.mind.growth import Evolution, Signal
from quarkmind.model.temperament import TemperamentChange
from quarkmind.model.topic import Topic

SIGNALS = Topic("mind.signals", Signal)
EVOLUTIONS = Topic("mind.evolutions", Evolution)
TEMPERAMENTS = Topic("mind.temperaments", TemperamentChange)
