"""From the client first showing a game's players to `coach watch` printing the briefing.

python -m benchmarks.ladder_briefing [FOLDER_OF_REPLAYS]
scripts/with-services python -m benchmarks.ladder_briefing [FOLDER_OF_REPLAYS]

The first is embedded, on a home on disk. The second goes through Kafka, with a worker of its own.
The folder's games are reviewed first, and should be one player's. The client is a loopback server.
"""

import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from benchmarks.coach_latency import system
from benchmarks.ladder_chance import games_in
from quarkmind.streams.sources.sc2.replay.frames import game_id
from tests.support.game.ladder_client import ladder_client
from tests.support.game.replay_writer import sample_game, write_replay

GAMES = 30


def measure(settings, source):
    """The watch reviews a copy of the folder first, since the copies are new."""
    played = list(games_in(source))
    player = played[-1][1].player
    with tempfile.TemporaryDirectory() as folder, ladder_client() as client:
        shutil.copytree(source, folder, copy_function=shutil.copy, dirs_exist_ok=True)
        words = [sys.executable, "-m", "quarkmind", "coach", "watch", folder, "--prompts", "--json"]
        words += ["--player", player.handle, "--client", client.address]
        words += [] if settings.deployed else ["--home", settings.home]
        with subprocess.Popen(words, stdout=subprocess.PIPE, encoding="utf-8") as watch:
            try:
                last = game_id(played[-1][0], player)
                next(line for line in watch.stdout if '"sc2.reviews"' in line and last in line)
                yield from games(client, watch.stdout, player)
            finally:
                watch.terminate()


def games(client, lines, player):
    for number in range(GAMES):
        time.sleep(0.5 + random.random() / 2)  # any phase of the polling
        began = time.perf_counter()
        client.load((player.name, player.race), (f"Rival{number}", "Terran"))
        next(line for line in lines if '"sc2.match_briefings"' in line)
        yield time.perf_counter() - began
        client.end()


def main(source):
    with system() as settings, tempfile.TemporaryDirectory() as scratch:
        write_replay(Path(scratch, "sample.SC2Replay"), sample_game())
        took = list(measure(settings, source or Path(scratch)))
    where = "through Kafka" if os.environ.get("QUARKMIND_KAFKA") else "embedded"
    print(f"{len(took)} briefings {where}: median {median(took):.2f} s, slowest {max(took):.2f} s")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else None)
