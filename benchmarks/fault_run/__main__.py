"""Three brokers, Redis, two workers, the gateway and a mock model, under faults at random.

python -m benchmarks.fault_run [--seed N] [--rounds N]

Each round has every kind of fault once. It starts its own services, prints the counts as JSON, and
exits with 1 unless every mention ended with exactly one post or one recorded reason.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

from benchmarks.fault_run.faults import FAULTS, run_faults
from benchmarks.fault_run.tally import is_sound
from scripts.local_services import KafkaCluster, Redis

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--keep", type=Path, help="a new folder for the logs")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="quarkmind-") as scratch:
        folder = Path(scratch)
        logs = options.keep or folder / "logs"
        logs.mkdir(parents=True)
        with Redis(folder / "redis") as redis, KafkaCluster(folder / "kafka") as kafka:
            kinds = [*FAULTS] * options.rounds
            counts = run_faults(logs, kafka.hosts, redis, kinds, options.seed, kafka.nodes)
    print(json.dumps({"seed": options.seed} | counts))
    sys.exit(0 if is_sound(counts) else 1)
