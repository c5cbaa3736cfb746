"""Memory while a 1 GB export replays."""

import tempfile
from pathlib import Path

from benchmarks.measure import run_once
from benchmarks.synthetic_chat import messages, write_export

_MESSAGES = 1_700_000


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        export = write_export(Path(scratch, "export.json"), messages(_MESSAGES, direct_share=0.001))
        seconds, megabytes = run_once("chat", "replay", export)
        size = export.stat().st_size / 1e9
    print(f"{size:.2f} GB, {_MESSAGES:,} messages: {seconds:.0f} s, {megabytes:.0f} MB")


if __name__ == "__main__":
    main()
