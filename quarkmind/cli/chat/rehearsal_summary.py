"""The closing lines of `chat replay`: what happened, and the forecast."""

from quarkmind.cli.chat.passages import draw_gaps
from quarkmind.cli.common.screen import Screen
from quarkmind.model.rehearsal import Cost, Forecast, Rehearsal
from quarkmind.model.wording import plural
from quarkmind.sinks.reports.rehearsal import wording

_GAPS_SHOWN = 10
_REASONS_SHOWN = 8


def draw_summary(screen: Screen, run: Rehearsal, model_use: str, has_desk: bool) -> None:
    classes = ", ".join(
        f"{run.heard[name]:,} {name}"
        for name in ("direct", "elevated", "ambient", "own")
        if run.heard[name]
    )
    heard = plural(run.heard.total(), "message") + (f": {classes}" if classes else "")
    repeats = f"; {plural(run.repeats, 'repeat')} dropped" if run.repeats else ""
    acts = [
        plural(run.did["reply"], "reply", "replies"),
        plural(run.did["send"], "post"),
        plural(run.did["react"], "reaction"),
        *[plural(run.desk.pings, "call to its help role", "calls to its help role")]
        * bool(run.desk.pings),
        plural(run.did["wait"], "decision to wait", "decisions to wait"),
        plural(run.did["refusal"], "refusal"),
    ]
    screen.heading("Summary")
    _row(screen, "Heard", heard + repeats)
    _row(screen, "Did", ", ".join(acts))
    for place, one in enumerate(run.ignored[:_REASONS_SHOWN]):
        whose = f" ({one.character})" if one.character else ""
        text = f"{plural(one.messages, 'message')}: {one.reason}{whose}"
        _row(screen, "" if place else "Ignored", text)
    if others := sum(one.messages for one in run.ignored[_REASONS_SHOWN:]):
        _row(screen, "", f"{plural(others, 'message')} for other reasons")
    _row(screen, "Used", model_use)
    desk = run.desk
    if has_desk:
        _row(screen, "Help", wording.help_desk(desk))
    if desk.gaps:
        draw_gaps(screen, desk.gaps, _GAPS_SHOWN, wording.gaps(desk))


def draw_forecast(screen: Screen, run: Rehearsal, forecast: Forecast | None) -> None:
    if forecast is None:
        heading, explanation = wording.nothing_heard(run)
        screen.heading(heading)
        screen.line("  ", explanation)
        return
    screen.heading("Incomplete: no forecast" if run.is_incomplete else "Forecast")
    for cause in wording.incompleteness(run):
        screen.line(("  ! ", "red"), (cause, "red"))
    _row(screen, "Cost", _a_month(forecast.total, run.is_incomplete), "bold")
    for one in forecast.characters:
        cost = f": {_a_month(one.cost, run.is_incomplete)}" * (len(forecast.characters) > 1)
        _row(screen, "", f"{one.name}, {wording.priced_at(one)}{cost}")
    _row(screen, "Cap", wording.cap_note(forecast.total))
    _row(screen, "Basis", wording.basis(run, forecast))
    for warning in wording.warnings(run, forecast):
        screen.line(("  ! ", "yellow"), warning)


def _a_month(cost: Cost, incomplete: bool) -> str:
    figure = f"{wording.monthly_cost(cost, incomplete)} a month"
    if incomplete or cost.tokens.likely is None:
        return figure
    return f"{figure} ({wording.monthly_range(cost)})"


def _row(screen: Screen, label: str, text: str, style: str = "none") -> None:
    screen.line((f"  {label:<8}", "dim"), (text, style))
