"""Start-up, and `chat replay` with no model."""

import tempfile
from pathlib import Path

from benchmarks.measure import median_cost
from benchmarks.synthetic_chat import messages, write_export

MONTH = 30 * 86_400


def main() -> None:
    print(f"--help: {median_cost('--help', runs=7).seconds:.2f} s")
    with tempfile.TemporaryDirectory() as scratch:
        cases = {
            "none direct, --json": (50_000, {"direct_share": 0}, ["--json"]),
            "none direct, transcript": (50_000, {"direct_share": 0}, []),
            "0.2% direct, --json": (50_000, {"direct_share": 0.002}, ["--json"]),
            "2% direct, --json": (50_000, {"direct_share": 0.02}, ["--json"]),
            "seconds apart": (100, {}, ["--json"]),
            "a month apart": (100, {"mean_gap": MONTH}, ["--json"]),
        }
        for name, (count, shape, flags) in cases.items():
            export = write_export(Path(scratch, "export.json"), messages(count, **shape))
            seconds, megabytes = median_cost("chat", "replay", export, *flags)
            rate = f"{count / seconds:,.0f} a second"
            print(f"{count:,} messages, {name}: {seconds:.2f} s, {rate}, {megabytes:.0f} MB")


if __name__ == "__main__":
    main()
