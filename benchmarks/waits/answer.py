"""From a question to its post, with a model that answers at once.

scripts/with-services python -m benchmarks.waits.answer
"""

import statistics
import tempfile
import time
from pathlib import Path

from benchmarks.waits.bot import new_store, running_bot, seconds_to_answer

_ASKED = {"a complete question": ("how do I tune drum {}?", 30), "a fragment": ("so, drum {}", 5)}


def main():
    for mode in "embedded", "deployed":
        with (
            tempfile.TemporaryDirectory() as scratch,
            running_bot(Path(scratch), new_store(Path(scratch), mode == "deployed")) as discord,
        ):
            for name, (text, count) in _ASKED.items():
                seconds = []
                for number in range(count):
                    time.sleep(1)
                    seconds.append(seconds_to_answer(discord, text.format(number)))
                median = statistics.median(seconds)
                print(f"{mode}, {name}: median {median:.2f} s, at most {max(seconds):.2f} s")


if __name__ == "__main__":
    main()
