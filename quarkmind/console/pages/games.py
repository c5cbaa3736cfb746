"""Games: `quarkmind coach trust` and `coach drills`, and every game that `coach stats` counts."""

from collections import Counter
from typing import NamedTuple

from quarkmind.console.pages.visit import Content, Visit
from quarkmind.model.game.review import Briefing, PastGame
from quarkmind.model.game.stats import on_record
from quarkmind.model.game.wording import RESULTS
from quarkmind.operators.game.review.tables import DrillSheet
from quarkmind.services.backend.protocol import Backend
from quarkmind.services.game import players
from quarkmind.services.game.players import PAST_GAMES, Commitment, commitments_by_game
from quarkmind.streams.game import GAME
from quarkmind.wall_clock import wall_clock

_MOST_PLAYERS = 12
_GAMES_BESIDE_OTHERS = 20


class Player(NamedTuple):
    account: str
    briefing: Briefing | None
    """None for the agent, which has no coach."""
    coaches: list[players.CoachRecord]
    drills: dict[str, DrillSheet]
    games: list[PastGame]
    """The newest first."""
    commitments: dict[str, list[Commitment]]

    @property
    def results(self) -> Counter[str]:
        return Counter(game.result for game in on_record(self.games))


async def content(visit: Visit) -> Content:
    backend, wanted = visit.backend, visit.given("key")
    accounts = await backend.keys(GAME)
    latest = await players.latest_briefings(backend, None if wanted in accounts else wanted)
    if wanted:
        accounts = [wanted] if wanted in accounts else list(latest)
    accounts.sort(key=lambda account: -latest[account].at if account in latest else 0)
    shown = [await _player(backend, one, latest.get(one)) for one in accounts[:_MOST_PLAYERS]]
    return {
        "players": [player for player in shown if player.briefing or player.games],
        "results": RESULTS,
        "left_out": len(accounts[_MOST_PLAYERS:]),
        "most_games": _GAMES_BESIDE_OTHERS if len(accounts) > 1 else None,
    }


async def _player(backend: Backend, account: str, briefing: Briefing | None) -> Player:
    rows = backend.rows(PAST_GAMES, account)
    games = [row.value async for row in rows]
    games.sort(key=lambda game: (game.began, game.game), reverse=True)
    if briefing is None:
        return Player(account, None, [], {}, games, {})
    return Player(
        account,
        briefing,
        await players.coach_records(backend, account, players.present_for(briefing, wall_clock())),
        await players.drill_sheets(backend, account),
        games,
        await commitments_by_game(backend, account),
    )
