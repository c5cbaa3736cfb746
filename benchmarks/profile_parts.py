"""Folds a worker's profile into parts.

py-spy record --pid WORKER --duration 10 --gil --format raw --output FILE
python -m benchmarks.profile_parts FILE
"""

import argparse
from collections import Counter
from pathlib import Path

# A sample belongs to the first part that has a frame anywhere in its stack.
_PARTS = {
    "Parsing rows": (".from_json ",),
    "Operators": (
        "Engine.apply ",
        "Engine.end ",
    ),
    "Parsing input": ("Intake._parse ",),
    "Serialising outputs": ("Computation._emit ",),
    "Serialising rows, trimming the cache": ("Computation._set_aside ",),
    "Redis": ("redis", "Partition._begin_commit", "Computation._fill ", "State.load "),
    "Kafka, the event loop and the rest": ("",),
}


def shares(lines):
    samples = Counter(dict.fromkeys(_PARTS, 0))
    for line in lines:
        stack, _, count = line.rpartition(" ")
        part = next(part for part, frames in _PARTS.items() if any(f in stack for f in frames))
        samples[part] += int(count)
    return {part: count / samples.total() for part, count in samples.items()}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("profile", type=Path)
    for part, share in shares(parser.parse_args().profile.read_text().splitlines()).items():
        print(f"{share:4.0%}  {part}")
