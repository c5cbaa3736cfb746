"""Is the advice timely, and does every line agree with its frame?

python -m benchmarks.coach_advice FOLDER [SEEDS]

It reviews both sides of each replay in FOLDER, and plays SEEDS practice games in each mode.
"""

import sys
from collections import Counter
from pathlib import Path
from statistics import median

from benchmarks.coach_practice import Series
from quarkmind.model.errors import InputError
from quarkmind.model.game.catalog import army_of, count_role, value_of
from quarkmind.model.game.clock import LOOPS_PER_MINUTE, LOOPS_PER_SECOND, loops
from quarkmind.services.game.practice import Fixture
from quarkmind.streams.sources.sc2.replay.file import read_recording
from quarkmind.streams.sources.sc2.replay.frames import envelopes
from tests.support.game.account import Account
from tests.support.game.agreement import TOPICS, disagreements


def games(folder, seeds):
    """For each game, what gives a topic's records."""
    for path in sorted(folder.glob("*.SC2Replay")):
        try:
            recording = read_recording(path)
        except InputError:
            continue
        for player in recording.players[:2]:
            yield Account().send(*envelopes(recording, player)).values
    for seed in range(1, seeds + 1):
        for mode in ("ai", "coach"):
            (series := Series()).play(Fixture(mode, seed))
            yield series.values


def army_lost(frames, start, end):
    lost = (one.type for frame in frames if start < frame.loop <= end for one in frame.losses)
    return value_of(army_of(Counter(lost)))


def came_too_late(retreat, frames):
    """Once the player could have reacted, little more was lost anyway."""
    before = army_lost(frames, retreat.loop - loops(6), retreat.loop)
    after = army_lost(frames, retreat.loop + loops(2), retreat.loop + loops(17))
    return after < max(150, before / 4)


def was_wrong(retreat, frames):
    """The player stayed, and had the better of what followed."""
    start, end = retreat.loop + loops(2), retreat.loop + loops(17)
    kills = (one.type for frame in frames if start < frame.loop <= end for one in frame.kills)
    killed = value_of(Counter(kills))
    return not came_too_late(retreat, frames) and killed > army_lost(frames, start, end)


def raids(frames):
    """Each time that six workers died in 15 s, the loops of their deaths."""
    deaths = [f.loop for f in frames for one in f.losses if count_role({one.type: 1}, "worker")]
    next_raid = 0
    for six in (deaths[n : n + 6] for n in range(len(deaths) - 5)):
        if six[-1] - six[0] <= loops(15) and next_raid < six[0] < frames[-1].loop - loops(30):
            next_raid = six[-1] + loops(45)
            yield six


def said(advice, tier, start, end):
    return [piece.loop for piece in advice if piece.tier == tier and start <= piece.loop <= end]


def report(played):
    count, delays, faults = Counter(), [], []
    for values in played:
        frames, advice = values("sc2.frames"), values("sc2.advice")
        faults += disagreements(values)
        told = [line.text for line in values("sc2.commentary")]
        count.update(lines=sum(len(values(topic)) for topic in TOPICS), games=1)
        count.update(repeated=len(told) - len(set(told)))
        if not frames[0].setup.practice:
            retreats = [piece for piece in advice if piece.play == "retreat"]
            late = sum(came_too_late(piece, frames) for piece in retreats)
            count.update(loops=frames[-1].loop, advice=len(advice), comments=len(told))
            count.update(retreats=len(retreats), late=late)
            count.update(wrong=sum(was_wrong(piece, frames) for piece in retreats))
            for six in raids(frames):
                calls = said(advice, "crisis", six[0] - loops(20), six[-1] + loops(3))
                delays += [max(call - six[0], 0) / LOOPS_PER_SECOND for call in calls[:1]]
                count.update(raids=1, calm=int(not said(advice, "economic", six[1], six[-1])))
    print(*faults[:40], sep="\n")
    print(f"{count['games']} games, {count['lines']:,} lines: {len(faults)} disagree")
    print(f"Comments that repeat an earlier one: {count['repeated']}")
    if minutes := count["loops"] / LOOPS_PER_MINUTE:
        print(f"A minute of a replay: {count['advice'] / minutes:.2f} pieces of advice, ", end="")
        print(f"{count['comments'] / minutes:.2f} comments")
        print("Retreats: {retreats}; {late} too late, {wrong} wrong".format_map(count))
    if delays:
        print(f"Raids: {count['raids']}, {count['calm']} with no economic advice, ", end="")
        print(f"{len(delays)} called, a median of {median(delays):.1f} s in")


if __name__ == "__main__":
    report(games(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 50))
