"""The windows race as a bar chart."""

from pathlib import Path

from jinja2 import Template

_LABELS = {
    "quarkmind": "QuarkMind",
    "quarkmind_copied": "QuarkMind, through a copy",
    "bytewax": "Bytewax, no recovery",
    "bytewax_recovery": "Bytewax with recovery",
    "quix": "Quix Streams",
}


def draw(report):
    bars = [
        {"label": _LABELS[name], "ours": name.startswith("quarkmind")} | result["records_a_second"]
        for name, result in report["windows"].items()
    ]
    source = Path(__file__).with_name("chart.svg.j2").read_text(encoding="utf-8")
    template = Template(source, autoescape=True, trim_blocks=True, keep_trailing_newline=True)
    return template.render(report, bars=bars, top=max(bar["most"] for bar in bars))
