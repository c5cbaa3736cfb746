"""Recall among 100,000 memories, whose words follow Zipf's law as real ones do."""

import random
import statistics
import time
from itertools import accumulate

from quarkmind.model.provenance import Source
from quarkmind.operators.mind.memory.recall import recall
from quarkmind.operators.mind.memory.tables import Memory
from quarkmind.runtime.views import SearchView

_VOCABULARY = [f"word{rank}x" for rank in range(30_000)]
_WEIGHTS = list(accumulate(1 / (rank + 2) for rank in range(len(_VOCABULARY))))


def main() -> None:
    chance = random.Random(1)

    def sentence() -> str:
        return " ".join(chance.choices(_VOCABULARY, cum_weights=_WEIGHTS, k=chance.randint(3, 20)))

    for count in (10_000, 100_000):
        rows = {}
        view = SearchView.over("mind.memories", Memory, rows)
        for n in range(count):
            where = {"at": n * 60_000, "scope": "1", "channel": "1", "speaker": f"p{n % 50}"}
            memory = Memory(
                kind="episode", text=sentence(), sources=[Source(str(n), "1", 0)], **where
            )
            rows[f"Pip/{n}"] = memory.to_json()
        times = []
        for query in [sentence() for _ in range(501)]:
            began = time.perf_counter()
            assert recall(view, "Pip", query, ("1",), 10)
            times.append((time.perf_counter() - began) * 1000)
        first, *rest = times
        median, p99 = statistics.median(rest), statistics.quantiles(rest, n=100)[-1]
        print(f"{count:,} memories: median {median:.1f} ms, 99th percentile {p99:.1f} ms;", end=" ")
        print(f"the first, which builds the index, {first / 1000:.1f} s")


if __name__ == "__main__":
    main()
