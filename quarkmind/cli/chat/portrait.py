"""A character's state and its memories, for a person or as JSON lines."""

import json
from collections.abc import Iterable, Sequence

from pydantic_core import to_json

from quarkmind.cli.common.screen import Screen
from quarkmind.model.chat.audience import Showable
from quarkmind.model.mind.records import Evolution, describe_temperament
from quarkmind.model.record import DAY
from quarkmind.model.wording import plural, spell_day
from quarkmind.operators.chat.membership import Membership
from quarkmind.operators.mind.memory.tables import Memory
from quarkmind.services.chat.lookups import Standing

_BARS = "▁▂▃▄▅▆▇█"
_WEEKS = 12


def portrait_json(standing: Standing) -> str:
    fields = {
        "character": standing.member.key,
        "server": standing.member.server,
        "needs": standing.levels,
        "needs_by_day": standing.needs.days,
        "disposition": standing.profile,
        "effective_weights": standing.weights,
        "signals": standing.signals,
        "weights_by_week": standing.grown.weeks,
        "evolutions": standing.grown.evolutions,
        "temperament": standing.grown.temperament,
        "frozen": standing.grown.frozen,
        "memories": standing.memories,
        "insights": [{"at": one.at, "text": one.text} for one in standing.insights],
    }
    return to_json(fields).decode()


def draw_portrait(screen: Screen, standing: Standing) -> None:
    member, grown = standing.member, standing.grown
    notes = [member.where, plural(standing.memories, "memory", "memories")]
    notes += ["paused"] * member.paused + ["growth frozen"] * grown.frozen
    screen.heading(member.character.name, ", ".join([*notes, spell_day(standing.at // DAY)]))

    screen.line(("  Needs", "bold"), ("  now, and day by day", "dim"))
    for need, level in standing.levels.items():
        days = _sparkline((day[need] for day in standing.needs.days.values()), 100)
        screen.line(f"    {need:<11}{level:4.0f}  ", (days, "cyan"))

    draw_disposition(screen, standing)
    screen.line(("  Behaviour  ", "bold"), describe_temperament(grown.temperament))
    screen.line(("  Evolutions", "bold"), ("" if grown.evolutions else "  none yet", "dim"))
    for evolution in grown.evolutions:
        draw_evolution(screen, evolution)
    screen.line(("  Insights", "bold"), ("" if standing.insights else "  none yet", "dim"))
    for insight in standing.insights:
        screen.line((f"    {spell_day(insight.at // DAY)}  ", "dim"), insight.text)


def draw_disposition(screen: Screen, standing: Standing) -> None:
    profile, terms = standing.profile, standing.member.character.disposition.terms
    weeks = list(standing.grown.weeks.values())[-_WEEKS:]
    screen.line(("  Disposition", "bold"), ("  weight now, and week by week", "dim"))
    width = max(map(len, terms))
    for term, weight in sorted(standing.weights.items(), key=lambda item: -item[1]):
        place = {profile.dominant: "dominant: ", profile.auxiliary: "auxiliary: "}.get(term, "")
        screen.line(
            (f"    {term:<{width}} {weight:.2f}  ", "bold" if place else "none"),
            (_sparkline((week.get(term, 0) for week in weeks), 0.5) + "  ", "magenta"),
            (place + terms[term], "none" if place else "dim"),
        )


def draw_evolution(screen: Screen, evolution: Evolution) -> None:
    before, after = evolution.before, evolution.after
    change = f"{before.dominant}, {before.auxiliary} → {after.dominant}, {after.auxiliary}"
    screen.line(
        (f"    {spell_day(evolution.at // DAY)}  ", "dim"),
        (f"{evolution.kind.replace('_', ' ')}: {change}", "bold magenta"),
        ("  (rolled back)" if evolution.undone else "", "dim"),
    )
    for insight in evolution.evidence:
        screen.line((f"      {spell_day(insight.at // DAY)}  ", "dim"), insight.text)


def _sparkline(values: Iterable[float], top: float) -> str:
    return "".join(_BARS[min(int(value / top * len(_BARS)), len(_BARS) - 1)] for value in values)


def print_recalled(query: str, memories: Sequence[Memory], public: Showable, as_json: bool) -> None:
    if as_json:
        print(json.dumps({"query": query, "memories": [_fields(m, public) for m in memories]}))
    else:
        _print(query, "" if memories else "nothing comes to mind", memories, public)


def print_memories(
    member: Membership, memories: Iterable[Memory], public: Showable, as_json: bool
) -> None:
    if as_json:
        whose = {"character": member.key, "server": member.server}
        for memory in memories:
            print(json.dumps(whose | _fields(memory, public)))
    else:
        _print(member.key, member.where, memories, public)


def _fields(memory: Memory, public: Showable) -> dict[str, object]:
    sources, private = [one.message for one in memory.sources], not public.allows(memory.scope)
    fields = memory.model_dump(exclude={"sources", "drawn_from", "scope"})
    return {"text": memory.text, "sources": sources, "private": private} | fields


def _print(title: str, detail: str, memories: Iterable[Memory], public: Showable) -> None:
    screen = Screen()
    screen.heading(title, detail)
    for memory in memories:
        notes = ["private"] * (not public.allows(memory.scope))
        notes += ["heuristic"] * (memory.heuristic and memory.kind == "insight")
        screen.line(
            (f"{spell_day(memory.at // DAY):>19}  ", "dim"),
            (memory.speaker[:32] or memory.kind, "bold" if memory.speaker else "cyan"),
            (f" ({', '.join(notes)}): " if notes else ": ", "dim"),
            memory.text,
        )
    screen.flush()
