"""The benchmark's report as a bar chart."""

from pathlib import Path

from jinja2 import Template

_LABELS = {
    "quarkmind": "QuarkMind",
    "quix": "Quix Streams",
    "quix_cached": "Quix Streams with a cache",
    "faust": "Faust agent",
    "bare": "Bare loop, no decisions",
}


def draw(report):
    bars = [
        {"label": _LABELS[name], "ours": name == "quarkmind"} | result["records_a_second"]
        for name, result in report["results"].items()
    ]
    source = Path(__file__).with_name("chart.svg.j2").read_text(encoding="utf-8")
    template = Template(source, autoescape=True, trim_blocks=True, keep_trailing_newline=True)
    return template.render(report, bars=bars, top=max(bar["most"] for bar in bars))
