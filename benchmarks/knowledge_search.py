"""A lookup among 100,000 passages, whose words follow Zipf's law as real ones do."""

import random
import statistics
import time
from itertools import accumulate

import psutil

from quarkmind.model.knowledge.records import Passage, Query, pack_vector
from quarkmind.operators.knowledge.ranking import find_passages
from quarkmind.operators.knowledge.tables import PASSAGES
from quarkmind.runtime.views import SearchView

_COUNT, _WORDS, _DIMENSIONS = 100_000, 70, 384  # 70 words are left of 120 without stop words
_VOCABULARY = [f"word{rank}x" for rank in range(100_000)]
_WEIGHTS = list(accumulate(1 / (rank + 20) for rank in range(len(_VOCABULARY))))


def main() -> None:
    chance = random.Random(1)
    vectors = [pack_vector([chance.gauss() for _ in range(_DIMENSIONS)]) for _ in range(1000)]

    def words(count: int) -> str:
        return " ".join(chance.choices(_VOCABULARY, cum_weights=_WEIGHTS, k=count))

    def timed(query: Query) -> float:
        began = time.perf_counter()
        find_passages(view, query)
        return (time.perf_counter() - began) * 1000

    rows = {}
    view = SearchView.over("knowledge.passages", Passage, rows)
    for n in range(_COUNT):
        passage = Passage(origin=f"{n // 10}.md", text=words(_WORDS), vector=chance.choice(vectors))
        rows[f"{PASSAGES}/{n}"] = passage.to_json()
    print(f"The first lookup builds the index: {timed(Query(question=words(5))) / 1000:.1f} s")
    for name, embedded in (("By words", 0), ("With embeddings", 5)):
        times = [
            timed(
                Query(
                    question=f"{words(6)}?",
                    earlier=[words(6), words(40)] * 2,
                    vectors=chance.sample(vectors, embedded),
                    scopes=("", "1", "2"),
                )
            )
            for _ in range(300)
        ]
        median, p99 = statistics.median(times), statistics.quantiles(times, n=100)[-1]
        print(f"{name}: median {median:.1f} ms, 99th percentile {p99:.1f} ms")
    print(f"Rows and index: {psutil.Process().memory_info().rss / 1e6:.0f} MB resident")


if __name__ == "__main__":
    main()
