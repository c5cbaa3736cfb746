"""Run each contender on one backlog, then live, and write build/bench.json and its chart.

make bench [ARGS="--messages N --repeats N --live-seconds N"]
"""

import argparse
import gc
import json
import os
import platform
import statistics
import sys
from collections import defaultdict
from pathlib import Path

import uvloop

from benchmarks.side_by_side.chart import draw
from benchmarks.side_by_side.live import run_live
from benchmarks.side_by_side.race import commands, make_backlog, race

_RATIOS = {
    "vs_quix": "quix",
    "vs_quix_cached": "quix_cached",
    "vs_faust": "faust",
    "share_of_bare": "bare",
}


async def run_backlogs(options, contenders):
    backlog, runs = make_backlog(options.messages, options.servers), defaultdict(list)
    gc.freeze()
    for _ in range(options.repeats):
        for name in options.only or contenders:
            runs[name].append(await race(contenders[name], backlog, decides=name != "bare"))
            _show(name, runs[name][-1])
    return runs


async def run_lives(options, contenders, rate):
    """Quix Streams runs with its cache, since without one it cannot keep up."""
    live = {
        "quarkmind": contenders["quarkmind"],
        "quix_cached": [*contenders["quix_cached"], "--commit-interval", options.quix_commit],
    }
    runs = {}
    for name in (name for name in live if name in (options.only or live)):
        runs[name] = await run_live(live[name], options.servers, rate, options.live_seconds)
        _show(f"{name}, live at {rate} a second", runs[name])
    return runs


def summarise_backlogs(runs):
    outputs = [run.pop("outputs") for name in runs if name != "bare" for run in runs[name]]
    results = {
        name: {figure: _spread([run[figure] for run in its]) for figure in its[0]}
        for name, its in runs.items()
    }
    speeds = {name: result["records_a_second"]["median"] for name, result in results.items()}
    return {
        **{
            ratio: round(speeds["quarkmind"] / speeds[rival], 2)
            for ratio, rival in _RATIOS.items()
            if {"quarkmind", rival} <= speeds.keys()
        },
        "outputs_equal": all(one == outputs[0] for one in outputs),
        "outputs": outputs[0] if outputs else {},
        "results": results,
    }


def summarise_lives(report, runs):
    outputs, ours = [run.pop("outputs") for run in runs.values()], runs["quarkmind"]
    backlog_cpu = report["results"]["quarkmind"]["cpu_us"]["median"]
    return {
        "half_load_p99_ms": ours["p99_ms"],
        "live_cpu_vs_backlog": round(ours["cpu_us"] / backlog_cpu, 2),
        "outputs_equal": report["outputs_equal"] and all(one == outputs[0] for one in outputs),
        "live": runs,
    }


async def run_all(options):
    contenders = commands(options.quix_python.absolute())
    report = {
        "messages": options.messages,
        "servers": options.servers,
        "repeats": options.repeats,
        "machine": f"{os.cpu_count()} cores, {platform.machine()}, {platform.python_version()}",
    } | summarise_backlogs(await run_backlogs(options, contenders))
    if options.live_seconds and (ours := report["results"].get("quarkmind")):
        rate = options.rate or round(ours["records_a_second"]["median"] / 2)
        report |= {"live_rate": rate, "live_seconds": options.live_seconds}
        report |= summarise_lives(report, await run_lives(options, contenders, rate))
    return report


def _spread(values):
    return {"median": statistics.median(values), "least": min(values), "most": max(values)}


def _show(name, result):
    figures = {figure: value for figure, value in result.items() if figure != "outputs"}
    print(name, json.dumps(figures), file=sys.stderr, flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--messages", type=int, default=100_000)
    parser.add_argument("--servers", type=int, default=1000)
    parser.add_argument("--repeats", type=int, default=1)
    parser.add_argument("--live-seconds", type=int, default=45, help="0 leaves the live runs out")
    parser.add_argument("--rate", type=int, help="for the live runs, in place of half load")
    parser.add_argument("--only", nargs="+", choices=commands(None))
    parser.add_argument("--quix-commit", default="0.1", help="its seconds between commits, live")
    parser.add_argument("--quix-python", type=Path, default="build/quix-venv/bin/python")
    parser.add_argument("--out", type=Path, default="build/bench.json")
    options = parser.parse_args()
    report = uvloop.run(run_all(options))
    options.out.parent.mkdir(parents=True, exist_ok=True)
    options.out.write_text(json.dumps(report, indent=2) + "\n")
    options.out.with_suffix(".svg").write_text(draw(report), encoding="utf-8")
    print(json.dumps({name: value for name, value in report.items() if type(value) is not dict}))
    if not report["outputs_equal"]:
        sys.exit("The contenders' outputs differ, so the figures compare different work.")


if __name__ == "__main__":
    main()
