"""Time and memory of `coach replay`, as a user runs it.

    python -m benchmarks.coach_replay FOLDER

FOLDER holds real replays. The longest is reviewed alone. Then copies of them all, each dated anew
so that it counts as another game of one player, are reviewed 20 and 100 at a time into a new home.
"""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import replace
from itertools import cycle, islice
from multiprocessing import get_context
from pathlib import Path

DAY = 86_400_000


def prepare(folder: Path, scratch: Path) -> tuple[Path, str]:
    """Write the copies, and find the longest game."""
    from quarkmind.model.errors import InputError
    from quarkmind.model.game.clock import game_time
    from quarkmind.streams.sources.sc2.replay.file import read_recording
    from quarkmind.streams.sources.sc2.replay.folder import replays_under
    from tests.support.game.replay_writer import write_replay

    recordings = {}
    for path in replays_under(folder):
        with suppress(InputError):
            recordings[path] = read_recording(path)
    for number, recording in enumerate(islice(cycle(recordings.values()), 100)):
        first, *others = recording.players
        copy = replace(
            recording, began=number * DAY, players=(first.but(handle="1-S2-1-1"), *others)
        )
        write_replay(scratch / "100" / ("20" if number < 20 else "") / f"{number}.SC2Replay", copy)
    longest = max(recordings, key=lambda path: recordings[path].loops)
    return longest, game_time(recordings[longest].loops)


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


def main(folder: Path, scratch: Path) -> None:
    # In a process of its own, because a child's peak memory starts from its parent's.
    with get_context("spawn").Pool(1) as pool:
        longest, length = pool.apply(prepare, (folder, scratch))
    one = max(measure(longest, "--player", number) for number in (1, 2))
    few = measure(scratch / "100" / "20", "--player", 1, "--home", scratch / "few")
    many = measure(scratch / "100", "--player", 1, "--home", scratch / "many")
    for name, (seconds, megabytes) in {f"one of {length}": one, "20": few, "100": many}.items():
        print(f"{name:>14}: {seconds:5.1f} s {megabytes:4.0f} MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory:
        main(Path(sys.argv[1]), Path(directory))
