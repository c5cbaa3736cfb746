"""Race QuarkMind against its rivals, and write build/bench.json and its chart.

make bench [ARGS="--races windows --only quarkmind bytewax --repeats 5"]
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

from benchmarks.side_by_side import live
from benchmarks.side_by_side import race as chat
from benchmarks.side_by_side.chart import draw
from benchmarks.windows import race as windows

_CHAT_RATIOS = {
    "vs_quix": "quix",
    "vs_quix_cached": "quix_cached",
    "vs_faust": "faust",
    "share_of_bare": "bare",
}
_WINDOWS_RATIOS = {f"windows_vs_{name}": name for name in ("bytewax", "bytewax_recovery", "quix")}
_OFTEN = {"quarkmind", "quix_cached", "bytewax"}  # their ratios are close, so their runs repeat


async def alternate(options, contenders, race):
    """Each contender's runs. They take turns, as the machine's speed drifts."""
    runs = defaultdict(list)
    gc.freeze()
    for turn in range(options.repeats):
        for name in _chosen(options, contenders):
            if not turn or name in (options.only or _OFTEN):
                runs[name].append(await race(name, contenders[name]))
                _show(name, runs[name][-1])
    return runs


async def race_chat(options):
    backlog = chat.make_backlog(options.messages, options.servers)
    runs = await alternate(
        options,
        chat.commands(options.rivals_python),
        lambda name, command: chat.race(command, backlog, decides=name != "bare"),
    )
    outputs = [run.pop("outputs") for name in runs if name != "bare" for run in runs[name]]
    results = _spreads(runs)
    report = {"outputs": outputs[0] if outputs else {}, "results": results}
    return report | _ratios(results, _CHAT_RATIOS), all(one == outputs[0] for one in outputs)


async def race_windows(options):
    backlog = windows.make_backlog(options.bids, options.servers)
    contenders = windows.commands(options.rivals_python)
    runs = await alternate(options, contenders, lambda _, command: windows.race(command, backlog))
    right = [run.pop("right") for its in runs.values() for run in its]
    results = _spreads(runs)
    return {"windows": results} | _ratios(results, _WINDOWS_RATIOS), all(right)


async def race_live(options, backlogs):
    """Quix Streams runs with its cache, which is its better set-up."""
    commands, runs = chat.commands(options.rivals_python), {}
    contenders = {
        "quarkmind": commands["quarkmind"],
        "quix_cached": [*commands["quix_cached"], "--commit-interval", options.quix_commit],
        "faust": ["env", "QUARKMIND_BENCH_LINGER=0.005", *commands["faust"]],
    }
    gc.disable()  # a pause of the sender's would count against the contender
    for name in _chosen(options, contenders):
        most = backlogs[name]["records_a_second"]["median"]
        runs[name] = await live.sustained(contenders[name], options.servers, most, options.seconds)
        _show(f"{name}, live", runs[name])
    gc.enable()
    classes = [run.pop("classes") for run in runs.values()]
    equal = all(classes[0].get(one, its) == its for other in classes for one, its in other.items())
    best = max((run["rate"] for name, run in runs.items() if name != "quarkmind"), default=0)
    report = {"live_seconds": options.seconds, "live": runs}
    if best and "quarkmind" in runs:
        report["sustained_vs_best_rival"] = round(runs["quarkmind"]["rate"] / best, 2)
    return report, equal


async def run_all(options):
    report = {
        "messages": options.messages,
        "bids": options.bids,
        "servers": options.servers,
        "repeats": options.repeats,
        "machine": f"{os.cpu_count()} cores, {platform.machine()}, {platform.python_version()}",
        "outputs_equal": True,
    }
    races = {
        "windows": race_windows,
        "chat": race_chat,
        "live": lambda options: race_live(options, report["results"]),
    }
    wanted = {*options.races, *(["chat"] if "live" in options.races else [])}
    for name in (name for name in races if name in wanted):
        figures, equal = await races[name](options)
        report |= figures | {"outputs_equal": report["outputs_equal"] and equal}
    return report


def _chosen(options, contenders):
    return [name for name in contenders if name in (options.only or contenders)]


def _spreads(runs):
    def spread(values):
        return {"median": statistics.median(values), "least": min(values), "most": max(values)}

    return {
        name: {figure: spread([run[figure] for run in its]) for figure in its[0]}
        for name, its in runs.items()
    }


def _ratios(results, rivals):
    speeds = {name: result["records_a_second"]["median"] for name, result in results.items()}
    return {
        ratio: round(speeds["quarkmind"] / speeds[rival], 2)
        for ratio, rival in rivals.items()
        if {"quarkmind", rival} <= speeds.keys()
    }


def _show(name, result):
    figures = {key: value for key, value in result.items() if type(value) is not dict}
    print(name, json.dumps(figures), file=sys.stderr, flush=True)


def main():
    parser, races = argparse.ArgumentParser(description=__doc__), ["windows", "chat", "live"]
    parser.add_argument("--races", nargs="+", choices=races, default=races)
    parser.add_argument("--only", nargs="+", choices=chat.commands(None) | windows.commands(None))
    parser.add_argument("--messages", type=int, default=100_000)
    parser.add_argument("--bids", type=int, default=300_000)
    parser.add_argument("--servers", type=int, default=1000, help="and auctions")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--seconds", type=int, default=60, help="for which a live rate must hold")
    parser.add_argument("--quix-commit", default="0.02", help="its seconds between commits, live")
    parser.add_argument("--rivals-python", type=Path, default="build/rivals-venv/bin/python")
    parser.add_argument("--out", type=Path, default="build/bench.json")
    options = parser.parse_args()
    options.rivals_python = options.rivals_python.absolute()
    report = uvloop.run(run_all(options))
    options.out.parent.mkdir(parents=True, exist_ok=True)
    options.out.write_text(json.dumps(report, indent=2) + "\n")
    if report.get("windows"):
        options.out.with_suffix(".svg").write_text(draw(report), encoding="utf-8")
    print(json.dumps({name: value for name, value in report.items() if type(value) is not dict}))
    if not report["outputs_equal"]:
        sys.exit("The contenders' outputs differ, so the figures compare different work.")


if __name__ == "__main__":
    main()
