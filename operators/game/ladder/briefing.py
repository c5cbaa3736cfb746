"""What is worth knowing as a game loads: the opponent, the matchup and the drills."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from quarkmind.model.game.clock import game_time
from quarkmind.model.game.findings import CAUSES
from quarkmind.model.game.ladder import BriefingLine, Entrant, MatchBriefing, MatchFound
from quarkmind.model.game.review import Drill, PastGame
from quarkmind.model.wording import ago

RECENT_GAMES = 10
"""Of the matchup."""

_OPENINGS_NAMED = 3
_BARCODE = re.compile(r"[Il1|]{6,}")
_GRADUAL = (CAUSES["economy"], CAUSES["unspent"])  # these happen at no one time
_VERBS = {"win": "won", "loss": "lost", "tie": "tied"}


class _Point(NamedTuple):
    label: str
    shown: str
    spoken: str = ""


def briefing(
    found: MatchFound, history: Iterable[PastGame], drills: Sequence[Drill], prompts: str
) -> MatchBriefing:
    """`prompts` says which will come, if any were asked for."""
    player, opponent = found.player, found.opponent
    # The latest first. A game that was coached live was against the computer.
    games = sorted(
        (game for game in history if not (game.is_team_game or game.heard or game.resumed)),
        key=lambda game: -game.began,
    )
    points = [
        *_opponent(opponent, games, found.at),
        *_matchup(player, opponent, games),
        *(_Point("" if n else "Drills", drill.text) for n, drill in enumerate(drills)),
        *([_Point("Prompts", prompts)] if prompts else []),
    ]
    race = opponent.race or "Random"
    spoken = [f"{'A barcode' if _BARCODE.fullmatch(opponent.name) else opponent.name}, {race}."]
    spoken += [point.spoken for point in points if point.spoken]
    spoken += [f"Your drill: {drill.text}." for drill in drills[:1]]
    return MatchBriefing(
        at=found.at,
        game=found.game,
        loop=found.loop,
        title=f"{player.name} ({player.race or 'Random'}) vs {opponent.name} ({race})",
        lines=tuple(BriefingLine(label=point.label, text=point.shown) for point in points),
        text=" ".join(spoken),
    )


def _opponent(opponent: Entrant, games: Sequence[PastGame], now: int) -> Iterator[_Point]:
    met = [game for game in games if [one.name for one in game.opponents] == [opponent.name]]
    if not met:
        yield _Point("Record", "No game against this name is on record.")
        return
    last, (wins, losses) = met[0], _score(met)
    shown = f"{wins}–{losses} against this name."
    if verb := _VERBS.get(last.result):
        shown += f" You {verb} {ago(now - last.began)} on {last.map}"
        shown += f", to {_cause(last)}." if _cause(last) else "."
    # The client gives no account, and names are not unique.
    if (accounts := len({game.opponents[0].handle for game in met})) > 1:
        shown += f" {accounts} accounts have used it, so this may be someone else."
    elif _BARCODE.fullmatch(opponent.name):
        shown += " It is a barcode, so this may be someone else."
    yield _Point("Record", shown, f"You are {wins} and {losses}.")

    alike = [game for game in met if opponent.race in (None, game.opponents[0].race)]
    if not alike:
        yield _Point("Opening", f"You have not seen their {opponent.race}.")
    elif openings := [_opening(game, opponent) for game in alike if game.opponent_opening]:
        counted = list(Counter(openings).items())[:_OPENINGS_NAMED]
        latest, *earlier = (f"{name}{_times(count)}" for name, count in counted)
        shown = f"{latest[0].upper()}{latest[1:]}."
        shown += f" Before that: {'; '.join(earlier)}." if earlier else ""
        yield _Point("Opening", shown, f"Last time they opened with {openings[0]}.")


def _opening(game: PastGame, opponent: Entrant) -> str:
    return game.opponent_opening + ("" if opponent.race else f" (as {game.opponents[0].race})")


def _times(count: int) -> str:
    return {1: "", 2: " (twice)"}.get(count, f" ({count} times)")


def _matchup(player: Entrant, opponent: Entrant, games: Sequence[PastGame]) -> Iterator[_Point]:
    """With Random on a side, any race there counts. People and the computer count apart."""
    own, theirs = (one.race[0] if one.race else "" for one in (player, opponent))
    name = f"{own or 'X'}v{theirs or 'X'}"
    recent = [
        game
        for game in games
        if game.matchup.startswith(own) and game.matchup.endswith(theirs)
        if all(one.human == opponent.human for one in game.opponents)
    ]
    if not (recent := recent[:RECENT_GAMES]):
        return
    wins, losses = _score(recent)
    shown = f"{wins}–{losses} in your last {len(recent) if len(recent) > 1 else 'game'}."
    explained = [game for game in recent if _cause(game)]
    if not explained:
        yield _Point(name, shown)
        return
    # Among causes that are equally common, the latest comes first.
    ((cause, count),) = Counter(map(_cause, explained)).most_common(1)
    turns = [game.cause.loop for game in explained if game.cause and _cause(game) == cause]
    first, last = game_time(min(turns)), game_time(max(turns))
    when = f", at {first}" if first == last else f", between {first} and {last}"
    when = "" if cause in _GRADUAL else when
    if count > 1:
        every = "Both" if count == 2 else f"All {count}"
        said = f"{every if count == losses else f'{count} of the'} losses came down to {cause}"
        spoken = f"You have lost {count} recent games of this matchup to {cause}."
    else:
        latest = explained[0] is next(game for game in recent if game.result == "loss")
        said = (
            f"{'The' if losses == 1 else 'The last' if latest else 'One'} loss came down to {cause}"
        )
        spoken = f"You lost a recent game of this matchup to {cause}."
    yield _Point(name, f"{shown} {said}{when}.", spoken)


def _cause(game: PastGame) -> str:
    """Of a loss, if the review found one."""
    found = game.result == "loss" and game.cause and game.cause.kind not in ("left", "unclear")
    return CAUSES[game.cause.kind] if game.cause and found else ""


def _score(games: Sequence[PastGame]) -> tuple[int, int]:
    results = Counter(game.result for game in games)
    return results["win"], results["loss"]
