"""How an account's model calls are going, in words, for `/status`."""

from quarkmind.model.record import DAY, HOUR, MINUTE, SECOND
from quarkmind.model.spend import STATUS_TABLE, LastCall
from quarkmind.services.backend.protocol import Backend

_UNITS = ((2 * DAY, DAY, "days"), (2 * HOUR, HOUR, "h"), (2 * MINUTE, MINUTE, "min"))


async def model_status(backend: Backend, account: str, now: int) -> str:
    """One line. A failure is still named for a day after the model has recovered."""
    rows = [await backend.get_row(STATUS_TABLE, account, name) for name in ("answer", "failure")]
    answer, failed = (LastCall.from_json(row) if row else None for row in rows)
    answered = f"{answer.model} last answered {_ago(answer, now)}." if answer else ""
    if not (failed and failed.failure):
        return f"Model: {answered or 'none has been called yet.'}"
    why = f"{_ago(failed, now)}: {failed.failure.detail}."
    if answer and answer.at >= failed.at:
        earlier = f" The last failure was {why}" if now - failed.at < DAY else ""
        return f"Model: {answered}{earlier}"
    outcome = "gave up on a request" if failed.final else "put off a request, to try again,"
    return f"Model: FAILING. It {outcome} {why} {answered}".rstrip()


def _ago(last: LastCall, now: int) -> str:
    return f"{spell_length(now - last.at)} ago"


def spell_length(milliseconds: int) -> str:
    age = max(milliseconds, 0)
    unit, name = next(((u, n) for least, u, n in _UNITS if age >= least), (SECOND, "s"))
    return f"{age // unit} {name}"
