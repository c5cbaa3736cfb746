"""Follows a server's clock when it is put back."""

from quarkmind.model.chat.skew import Rewind
from quarkmind.model.mind.growth import SignalWindow
from quarkmind.model.record import DAY
from quarkmind.model.table import Table
from quarkmind.operators.stage import Operator, on, stage


@stage()
def rewind_signals(signals: Table[SignalWindow]) -> Operator:
    """Drop the signals of days that have not come, or every new one would be counted there."""

    def rewind(event: Rewind) -> None:
        today = event.at // DAY
        for name, window in signals.items():
            panes = {day: bucket for day, bucket in window.panes.items() if day <= today}
            signals[name] = window.but(panes=panes, at=(today + 1) * DAY)

    return on(Rewind, rewind)
