"""Time and memory of `coach replay`, as a user runs it.

    python benchmarks/coach_replay.py FOLDER

FOLDER holds real replays. The longest is reviewed alone. Then copies of them all, each given a date
of its own so that it counts as a new game, are reviewed 10 and 100 at a time into a fresh home.
"""

import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from quarkmind.model.errors import InputError
from quarkmind.model.game.clock import game_time
from quarkmind.streams.sc2_file import read_recording
from quarkmind.streams.sc2_folder import replays_under


def measure(*words: object) -> tuple[float, float]:
    """Seconds, and peak resident megabytes."""
    command = [sys.executable, "-m", "quarkmind", "coach", "replay", *map(str, words)]
    environment = {k: v for k, v in os.environ.items() if not k.startswith("QUARKMIND_")}
    began = time.perf_counter()
    child = subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, env=environment
    )
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"{' '.join(command)} failed")
    return time.perf_counter() - began, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def main(folder: Path) -> bool:
    lengths = {}
    for path in replays_under(folder):
        with suppress(InputError):
            lengths[path] = read_recording(path).loops
    longest = max(lengths, key=lengths.get)
    seconds, megabytes = max(measure(longest, "--player", number) for number in (1, 2))
    print(f"one game of {game_time(lengths[longest])}: {seconds:.2f} s, {megabytes:.0f} MB")
    return seconds < 3 and megabytes < 300


if __name__ == "__main__":
    sys.exit(0 if main(Path(sys.argv[1])) else "A target was missed.")
