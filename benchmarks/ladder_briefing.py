"""From the client first showing a game's players to `coach watch` printing the briefing.

python -m benchmarks.ladder_briefing [FOLDER_OF_REPLAYS]
scripts/with-services python -m benchmarks.ladder_briefing [FOLDER_OF_REPLAYS]

The first is embedded, on a home on disk. The second goes through Kafka, with a worker of its own.
The folder's games are reviewed first, and should be one player's. The client is a loopback server.
"""

import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from benchmarks.coach_latency import system
from quarkmind.streams.sources.sc2.replay.file import read_header
from quarkmind.streams.sources.sc2.replay.folder import replays_under
from quarkmind.streams.sources.sc2.replay.owner import appearances
from tests.game.ladder_client import ladder_client
from tests.game.replay_writer import sample_game, write_replay

GAMES = 30


def measure(settings, replays, folder):
    headers = [read_header(path) for path in replays]
    ((handle, _),) = appearances(headers).most_common(1)
    own = [(p, h) for p, h in zip(replays, headers, strict=True) if handle in h.accounts]
    name = max((header for _, header in own), key=lambda header: header.began).accounts[handle]
    for number, (path, _) in enumerate(own):
        (folder / f"{number}.SC2Replay").write_bytes(path.read_bytes())
    words = [sys.executable, "-m", "quarkmind", "coach", "watch", folder, "--player", handle]
    words += ["--prompts", "--json", *([] if settings.deployed else ["--home", settings.home])]
    with ladder_client() as client:
        words += ["--client", client.address]
        with subprocess.Popen(words, stdout=subprocess.PIPE, encoding="utf-8") as watch:
            try:
                yield from games(client, watch.stdout, name, len(own))
            finally:
                watch.terminate()


def games(client, lines, name, reviews):
    def wait_for(topic):
        next(line for line in lines if f'"{topic}"' in line[:40])

    for _ in range(reviews):
        wait_for("sc2.reviews")
    for number in range(GAMES):
        time.sleep(0.5 + random.random() / 2)  # any phase of the polling
        began = time.perf_counter()
        client.load((name, "Zerg"), (f"Rival{number}", "Terran"))
        wait_for("sc2.match_briefings")
        yield time.perf_counter() - began
        client.end()


def main(source):
    with system() as settings, tempfile.TemporaryDirectory() as scratch:
        sample = [write_replay(Path(scratch, "sample.SC2Replay"), sample_game())]
        (folder := Path(scratch, "watched")).mkdir()
        took = list(measure(settings, list(replays_under(source)) if source else sample, folder))
    where = "through Kafka" if os.environ.get("QUARKMIND_KAFKA") else "embedded"
    print(f"{len(took)} briefings {where}: median {median(took):.2f} s, slowest {max(took):.2f} s")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else None)
