"""The game processor's pipeline."""

from dataclasses import dataclass

from reactivex import Observable

from quarkmind.app.processor import Processor
from quarkmind.model import llm
from quarkmind.model.record import Record


@dataclass(frozen=True)
class GameTables:
    pass


def game(records: Observable[Record], tables: GameTables) -> Observable[Record]:
    return records


GAME = Processor("game", game, GameTables, reads=(llm.GAME_REPLIES,), writes={})
