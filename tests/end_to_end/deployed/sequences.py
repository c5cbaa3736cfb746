"""A plug-in whose outputs show any record that was lost, doubled or out of order."""

from dataclasses import dataclass

from reactivex import compose

from quarkmind import api


class Number(api.Event):
    n: int
    alarm_in: int | None = None


class Seen(api.Event):
    n: int
    after: int


class Alarm(api.Due):
    n: int


class Rung(api.Event):
    n: int


@dataclass(frozen=True)
class Tables:
    last: api.Table[Number]
    alarms: api.Table[api.Timer[Alarm]]


def follow(tables: Tables):
    timers = api.Timers(tables.alarms, Alarm)

    def see(number):
        last = tables.last.get("last")
        tables.last["last"] = number
        if number.alarm_in:
            timers.set(f"{number.n:06}", number.at + number.alarm_in, Alarm(n=number.n))
        yield Seen(at=number.at, n=number.n, after=last.n if last else -1)

    ring = api.on(Alarm, lambda alarm: [Rung(at=alarm.at, n=alarm.n)])
    return compose(api.on(Number, see), timers.fire(), ring)


def follower(name, topic):
    writes = {Seen: api.Topic(f"{name}.seen", Seen), Rung: api.Topic(f"{name}.rung", Rung)}
    return api.Processor(name, [follow], reads=(topic,), writes=writes)


OURS, THEIRS = api.Topic("ours", Number | api.Tick), api.Topic("theirs", Number)
FIRST, SECOND, THIRD = follower("first", OURS), follower("second", OURS), follower("third", THEIRS)
