"""Drain one backlog through each contender in turn, and write build/bench.json and its chart.

make bench [ARGS="--messages N --servers N --repeats N"]
"""

import argparse
import asyncio
import json
import os
import platform
import statistics
import sys
from collections import defaultdict
from pathlib import Path

from benchmarks.side_by_side.chart import draw
from benchmarks.side_by_side.race import commands, make_backlog, race


async def run_all(options):
    backlog, runs = make_backlog(options.messages, options.servers), defaultdict(list)
    contenders = commands(options.quix_python.absolute())
    for _ in range(options.repeats):
        for name in options.only or contenders:
            runs[name].append(await race(contenders[name], backlog, decides=name != "bare"))
            print(name, json.dumps(runs[name][-1]), file=sys.stderr, flush=True)
    return runs


def summarise(options, runs):
    outputs = [run.pop("outputs") for name in runs if name != "bare" for run in runs[name]]
    results = {
        name: {figure: _spread([run[figure] for run in its]) for figure in its[0]}
        for name, its in runs.items()
    }
    speeds = {name: result["records_a_second"]["median"] for name, result in results.items()}
    ratios = {"vs_quix": "quix", "vs_faust": "faust", "share_of_bare": "bare"}
    return {
        "messages": options.messages,
        "servers": options.servers,
        "repeats": options.repeats,
        "machine": f"{os.cpu_count()} cores, {platform.machine()}, {platform.python_version()}",
        **{
            ratio: round(speeds["quarkmind"] / speeds[rival], 2)
            for ratio, rival in ratios.items()
            if {"quarkmind", rival} <= speeds.keys()
        },
        "outputs_equal": all(one == outputs[0] for one in outputs),
        "outputs": outputs[0] if outputs else {},
        "results": results,
    }


def _spread(values):
    return {"median": statistics.median(values), "least": min(values), "most": max(values)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--messages", type=int, default=500_000)
    parser.add_argument("--servers", type=int, default=1000)
    parser.add_argument("--repeats", type=int, default=2)
    parser.add_argument("--only", nargs="+", choices=commands(None))
    parser.add_argument("--quix-python", type=Path, default="build/quix-venv/bin/python")
    parser.add_argument("--out", type=Path, default="build/bench.json")
    options = parser.parse_args()
    report = summarise(options, asyncio.run(run_all(options)))
    options.out.parent.mkdir(parents=True, exist_ok=True)
    options.out.write_text(json.dumps(report, indent=2) + "\n")
    options.out.with_suffix(".svg").write_text(draw(report), encoding="utf-8")
    print(json.dumps({name: value for name, value in report.items() if type(value) is not dict}))
    if not report["outputs_equal"]:
        sys.exit("The contenders' outputs differ, so the figures compare different work.")


if __name__ == "__main__":
    main()
