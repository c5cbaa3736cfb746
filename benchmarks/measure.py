"""Times a whole `quarkmind` command, start-up included."""

import os
import statistics
import subprocess
import sys
import time
from typing import NamedTuple


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def run_once(*words: object) -> Cost:
    began = time.perf_counter()
    command = [sys.executable, "-m", "quarkmind", *map(str, words)]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"{' '.join(command)} exited with {process.returncode}")
    return Cost(time.perf_counter() - began, usage.ru_maxrss / 1024)


def median_cost(*words: object, runs: int = 3) -> Cost:
    costs = [run_once(*words) for _ in range(runs)]
    return Cost(statistics.median(c.seconds for c in costs), max(c.megabytes for c in costs))
