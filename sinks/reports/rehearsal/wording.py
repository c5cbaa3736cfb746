"""The sentences of a rehearsal's result, which the terminal and the page share."""

from collections.abc import Callable, Iterator

from quarkmind.model.rehearsal import (
    SHORTEST_PERIOD,
    WEEK,
    CharacterCost,
    Cost,
    Forecast,
    HelpDesk,
    Period,
    Range,
    Rehearsal,
    Spread,
    Trouble,
)
from quarkmind.model.wording import plural, some_of
from quarkmind.sinks.reports.pages import in_utc

_NAMED = 3
_TALKATIVE, _FEW_POSTS = 0.1, 10  # unprompted posts: for each message, and in all
_SPREADS: dict[Spread, str] = {
    "hours": "The low end takes this as a whole day's talk; the high end keeps it up all day.",
    "guess": "The range is half to double, a rule of thumb: there are too few days to measure it.",
    "days": "The range runs from a month of its quietest day to a month of its busiest.",
    "weeks": "The range runs from a month of its quietest week to a month of its busiest.",
}
ATTENTION = {
    "direct": "Direct: a mention, reply or DM",
    "elevated": "Elevated: its name or conversation",
    "ambient": "Ambient: other talk",
    "own": "Its own",
}
PURPOSES = {
    "decide": "Deciding what to say",
    "search": "Choosing what to search for",
    "repair": "Repairing a malformed answer",
    "importance": "Rating a memory",
    "reflect": "Reflecting on memories",
    "classify": "Classing an insight",
    "summarise": "Summarising",
}
_TROUBLES = {
    "budget": "The day's budget ran out, and {times} went unanswered, the first at {at}: {cause}. "
    "A replay spends from today's budget, however many days it covers. Raise the character's "
    "[budget] and QUARKMIND_DAILY_DOLLARS or QUARKMIND_DAILY_TOKENS, or rehearse without a model "
    "and give --price.",
    "model": "The model failed on {times}, the first at {at}: {cause}.",
    "answer": "The model's answer was of no use for {times}, the first at {at}: {cause}.",
    "processor": "QuarkMind itself failed on {times}, the first at {at}: {cause}.",
}


def dollars(amount: float) -> str:
    return "under $0.01" if 0 < amount < 0.005 else f"${amount:,.2f}"


def tokens(amount: float) -> str:
    """To three figures, as no forecast knows more."""
    return f"{float(f'{amount:.3g}'):,.0f}"


def day(at: int) -> str:
    return in_utc(at, "{0.day} {0:%b %Y}")


def length(days: float) -> str:
    if days >= 2:
        return f"{days:,.1f}".removesuffix(".0") + " days"
    minutes = days * 24 * 60
    if minutes < 1:
        return "under a minute"
    return plural(minutes / 60, "hour") if minutes >= 120 else plural(minutes, "minute")


def nothing_heard(run: Rehearsal) -> tuple[str, str]:
    """A heading and its explanation, for a rehearsal that heard no message."""
    if run.already_replayed:
        return "Already replayed", (
            "This home has heard all of these messages before, so nothing was rehearsed and there "
            "is no forecast. To rehearse them again, leave out --home or name a new one."
        )
    held = "only the character's own messages" if run.heard else "no messages to replay"
    return "Nothing to rehearse", (
        f"The export holds {held}, so there is no forecast. Export a week or more of a channel "
        "where people talk."
    )


def monthly_cost(cost: Cost, incomplete: bool) -> str:
    """The main figure: dollars if they are known, or else tokens."""
    amounts, spell, unit = _in_best_unit(cost)
    if incomplete:
        figure = amounts.low if amounts.likely is None else amounts.likely
        return f"at least {spell(figure).replace('under $0.01', '$0.00')}{unit}"
    if amounts.likely is None:
        return monthly_range(cost)
    figure_text = spell(amounts.likely)
    return f"{'' if figure_text.startswith('under') else 'about '}{figure_text}{unit}"


def monthly_range(cost: Cost) -> str:
    amounts, spell, unit = _in_best_unit(cost)
    return " to ".join(dict.fromkeys(map(spell, (amounts.low, amounts.high)))) + unit


def monthly_cap(cost: Cost) -> str:
    return dollars(cost.dollar_cap) if cost.dollars else f"{tokens(cost.token_cap)} tokens"


def cap_note(cost: Cost) -> str:
    caps = f"{dollars(cost.dollar_cap)} or {tokens(cost.token_cap)} tokens"
    return f"The daily budgets stop it at {caps} a month, whichever comes first."


def priced_at(character: CharacterCost) -> str:
    names = (name + " (price unknown)" * (name in character.unpriced) for name in character.models)
    return f"on {' and '.join(names)}" if character.models else "with no model"


def _in_best_unit(cost: Cost) -> tuple[Range, Callable[[float], str], str]:
    return (cost.dollars, dollars, "") if cost.dollars else (cost.tokens, tokens, " tokens")


def basis(run: Rehearsal, forecast: Forecast) -> str:
    period = forecast.period
    dates = " to ".join(dict.fromkeys(map(day, (period.first, period.last))))
    taken_as = f", taken as {length(SHORTEST_PERIOD)}" * (period.days < SHORTEST_PERIOD)
    history = f"{length(period.days)} of history ({dates}){taken_as}"
    source = f"30 days at the recent rate of {history}."
    if period.channels > 1:
        channels = f"{period.channels:,} channels"
        source = f"30 days of {channels}, each at its own recent rate. The busiest has {history}."
    if run.is_incomplete:
        return f"{source} It counts only the calls that were answered."
    return f"{source} {_SPREADS[forecast.spread]}"


def incompleteness(run: Rehearsal) -> list[str]:
    """Why the figures are no forecast. Empty if they are one."""
    return [*map(_about_trouble, run.troubles), *[late_arrivals(run.late)] * (run.late > 0)]


def _about_trouble(trouble: Trouble) -> str:
    return _TROUBLES[trouble.kind].format(
        times=plural(trouble.times, "record" if trouble.kind == "processor" else "request"),
        at=in_utc(trouble.first_at),
        cause=trouble.first_cause.rstrip("."),
    )


def late_arrivals(count: int) -> str:
    return (
        f"{plural(count, 'message')} came from before what this home has already replayed. "
        "A clock never goes back, so they were heard all at once and got few answers. Give all the "
        "files in one replay, on a new home."
    )


def warnings(run: Rehearsal, forecast: Forecast) -> list[str]:
    """What the reader should weigh the figures by."""
    return [*_about_posts(run), *_about_period(forecast.period), *_about_cost(run, forecast)]


def _about_posts(run: Rehearsal) -> Iterator[str]:
    posts, heard = run.unprompted.total, run.heard.total() - run.heard["own"]
    if posts >= _FEW_POSTS and posts > _TALKATIVE * heard:
        yield (
            f"That is a lot of talk unasked: {plural(posts, 'unprompted post')} beside "
            f"{plural(heard, 'message')} from others. Raise messages_per_unprompted in the "
            "character's [restraint] table, or set unprompted = false."
        )


def help_desk(desk: HelpDesk, stress: str = "{}") -> str:
    """`stress` is the form of its main figure."""
    count, people = desk.questions, desk.questions["taken up"]
    solved = f", and askers solved {count['solved']:,}" * bool(count["solved"])
    others = count.total() - people - count["solved"]
    taken = stress.format(f"{count['answered']:,}")
    held = f", and held back from {count['held back']:,}" * bool(count["held back"])
    pings = f" It would have pinged its help role {plural(desk.pings, 'time')}." * bool(desk.pings)
    return (
        f"{plural(count.total(), 'question')}: people took up {people:,}{solved}; of the other "
        f"{others:,} it would have taken {taken}. It had no answer to "
        f"{count['no answer']:,}{held}.{pings}"
    )


def gaps(desk: HelpDesk) -> str:
    total, at_desk = sum(len(group.gaps) for group in desk.gaps), desk.questions["no answer"]
    parts = f": {at_desk:,} at the help desk, and {total - at_desk:,} put to it directly"
    is_mixed = bool(desk.questions) and total > at_desk
    return f"{plural(total, 'question')} that it could not answer{parts * is_mixed}"


def _about_period(period: Period) -> Iterator[str]:
    if period.days < 1:
        yield (
            f"The history covers {length(period.days)}: too little to forecast a month. "
            "Export a week or more."
        )
    elif round(period.days) < WEEK:
        yield "Under a week of history: other days of the week may differ."
    if period.older:
        yield (
            f"The rate leaves out {plural(period.older, 'message')} from over 30 days before "
            "the end of a channel."
        )
    if period.ended:
        yield (
            "Counted as if still in use, though silent for the last 30 days of the history: "
            f"{_channels(period.ended)}."
        )
    if period.brief:
        yield (
            f"Only a short spell of talk is in the history of {_channels(period.brief)}. It is "
            "counted as coming about once a week. If it goes on all the time, it would cost far "
            "more than this range: export a week of it."
        )


def _channels(names: tuple[str, ...]) -> str:
    return some_of([f"#{name[:40]}" for name in names], _NAMED)


def _about_cost(run: Rehearsal, forecast: Forecast) -> Iterator[str]:
    total = forecast.total
    if total.reaches_cap:
        text = (
            "On busy days it would reach a daily budget, and then answer nobody until midnight UTC."
        )
        if total.dollars and (wanted := total.dollars_uncapped or 0) > total.dollars.high + 0.01:
            text += f" With no budget, the high end would be {dollars(wanted)}."
        yield text
    if unpriced := dict.fromkeys(name for one in forecast.characters for name in one.unpriced):
        yield (
            f"The price of {' and '.join(unpriced)} is unknown, so the cost is in tokens. Set "
            "input_price and output_price in the character's [llm] table, or give a listed "
            "model to --price."
        )
    if not all(one.models for one in forecast.characters):
        yield "For a cost in dollars, name a model with --price."
    if run.stock:
        yield (
            "With no model, the words are stock lines and tokens are estimates. A model may choose "
            "to wait, or take up a follow-up. The high end allows for posts of the longest length, "
            "but not for thinking."
        )
    if run.rare_trouble:
        yield _about_trouble(run.rare_trouble)
    if run.repeats:
        repeats = plural(run.repeats, "message")
        yield f"Not counted: {repeats} that it had heard, or from a time that it had passed."
    if forecast.omits_embeddings:
        yield "Not counted: the cost of hosted embeddings."
