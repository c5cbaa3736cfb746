"""Whether prompts earn trust from a player who never heard them. They should not.

python -m benchmarks.ladder_chance FOLDER_OF_ONE_PLAYERS_REPLAYS

The games are run in order. Every second one gets drill prompts and the build of the matchup's
first win, as if they had been heard.
"""

import sys
from collections import Counter
from contextlib import suppress
from pathlib import Path

from quarkmind.model.errors import InputError
from quarkmind.model.game.clock import loops, seconds
from quarkmind.model.game.hindsight import BUILD_KEPT_FOR
from quarkmind.model.game.ladder import CLIENT, ChosenBuild, ClockReading, Entrant, MatchFound
from quarkmind.model.record import SECOND
from quarkmind.model.topic import Envelope
from quarkmind.operators.game.ladder.builds import BUILD_LASTS
from quarkmind.streams.sources.sc2.replay.file import read_recording
from quarkmind.streams.sources.sc2.replay.folder import replays_under
from quarkmind.streams.sources.sc2.replay.frames import envelopes, game_id, setup_for
from quarkmind.streams.sources.sc2.replay.sides import build_order
from tests.support.game.account import Account


def games_in(folder):
    """Those of one against one that the commonest account played, in order."""
    found = {}
    for path in replays_under(folder):
        with suppress(InputError):
            recording = read_recording(path)
            found[recording.id] = recording
    handles = Counter(handle for one in found.values() for handle in one.header.accounts)
    ((owner, _),) = handles.most_common(1)
    for recording in sorted(found.values(), key=lambda one: one.began):
        for player in recording.players:
            if player.handle == owner and (setup := setup_for(recording, player)).one_on_one:
                yield recording, setup


def prompt(account, recording, setup, builds):
    key, game = setup.player.handle, f"ladder-{recording.began}"
    player, opponent = (
        Entrant(name=one.name, race=one.race) for one in (setup.player, *setup.opponents)
    )
    found = MatchFound(at=recording.began, game=game, loop=0, player=player, opponent=opponent)
    account.send(Envelope(CLIENT, key, found.but(drill_prompts=True, builds=builds)))
    for second in range(1, seconds(min(recording.loops, BUILD_KEPT_FOR))):
        heard = tuple(one.id for one in account.values("sc2.prompts"))
        account.records.clear()
        at = recording.began + second * SECOND
        reading = ClockReading(at=at, game=game, loop=loops(second), heard=heard)
        account.send(Envelope(CLIENT, key, reading))


def main(folder):
    account, builds, results, games = Account(), {}, [], 0
    for number, (recording, setup) in enumerate(games_in(folder)):
        player = setup.player
        if number % 2:
            prompt(account, recording, setup, tuple(builds.values()))
        account.send(*envelopes(recording, player))
        for report in account.values("sc2.prompt_reports"):
            counted = [r for r in report.results if r.chance and r.outcome != "neutral"]
            results, games = results + counted, games + bool(counted)
        account.records.clear()
        won = recording.results[player.number] == "win" and recording.loops > BUILD_LASTS
        if won and setup.matchup not in builds:
            builds[setup.matchup] = ChosenBuild(
                game=game_id(recording, player),
                title=setup.matchup,
                race=player.race,
                against=setup.opponents[0].race,
                steps=build_order(recording, player),
            )
    met = sum(result.outcome == "endorsed" for result in results)
    usual, chance = (sum(getattr(r, name) for r in results) for name in ("usual", "chance"))
    print(f"{len(results)} targets in {games} games: {met} met,", end=" ")
    print(f"{usual:.0f} expected from the usual rates, and {chance:.0f} charged to chance")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
