"""A replay as a stream of frames, from one player's side."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from quarkmind.model.errors import InputError
from quarkmind.model.game.catalog import LARVA, UPGRADES, Counts, basic, count_role
from quarkmind.model.game.clock import milliseconds
from quarkmind.model.game.frame import CoachName, Frame, Player, Setup
from quarkmind.model.game.hindsight import Reference
from quarkmind.model.game.topics import FRAMES
from quarkmind.model.topic import Envelope
from quarkmind.streams.sources.sc2.replay.file import Recording, read_recording
from quarkmind.streams.sources.sc2.replay.ledger import Group, Ledger, Update
from quarkmind.streams.sources.sc2.replay.sides import hindsight, scouts

_LONGEST_RESEARCH = max(upgrade.time for upgrade in UPGRADES.values())
_SHOWN: frozenset[Group] = frozenset({"units", "buildings", "started"})


def replay_envelopes(path: Path, player: str | None) -> Iterable[Envelope]:
    """The frames of a replay file. A bad file or player is refused before the first is made."""
    recording = read_recording(path)
    return envelopes(recording, find_player(path, recording.players, player))


def find_player(path: Path, players: Sequence[Player], wanted: str | None) -> Player:
    """Find a player by number, name or account handle. With none wanted, take the first person."""
    if wanted is None:
        return next((player for player in players if player.human), players[0])
    found = (
        [player for player in players if wanted in (str(player.number), player.handle)]
        or [player for player in players if wanted == player.name]
        or [player for player in players if wanted.casefold() == player.name.casefold()]
    )
    if len(found) == 1:
        return found[0]
    listed = ", ".join(f"{player.number} {player.name} ({player.race})" for player in players)
    problem = "several players are named" if found else "there is no player"
    raise InputError(path, f"{problem} {wanted!r}. The players are: {listed}")


def envelopes(
    recording: Recording,
    player: Player,
    coach: CoachName | None = None,
    reviewed_at: int | None = None,
    narrated: bool = False,
    reference: Reference | None = None,
) -> Iterator[Envelope]:
    setup = setup_for(recording, player).but(
        coach=coach, reviewed_at=reviewed_at, narrated=narrated
    )
    return (Envelope(FRAMES, player.handle, one) for one in frames(recording, setup, reference))


def game_id(recording: Recording, player: Player) -> str:
    """Each side of a game is a game of its own."""
    return f"{recording.id}-{player.number}"


def setup_for(recording: Recording, player: Player) -> Setup:
    others = [other for other in recording.players if other != player]
    opponents = [other for other in others if other.team != player.team]
    return Setup(
        player=player,
        allies=tuple(other for other in others if other not in opponents),
        opponents=tuple(opponents),
        map=recording.map,
        patch=recording.patch,
        resumed=recording.resumed,
    )


def frames(
    recording: Recording, setup: Setup, reference: Reference | None = None
) -> Iterator[Frame]:
    """A frame for every loop with statistics, a casualty, or a change in the player's counts."""
    number = setup.player.number
    ledger = Ledger(recording, setup.player)
    updates, looked = ledger.updates, scouts(recording, setup.player)
    updates.setdefault(recording.loops, Update())
    readings = sorted(update.stats for update in updates.values() if update.stats)
    stats, first = readings[0], min(updates)
    both_sides = hindsight(recording, setup, ledger).but(reference=reference)
    groups: defaultdict[Group, Counts] = defaultdict(dict)
    base = basic(setup.player.race, "base")
    bases_due: list[int] = []
    for loop in sorted(updates):
        update = updates[loop]
        changed, last = _apply(update, groups), loop == recording.loops
        if not (
            changed & _SHOWN
            or update.stats
            or update.losses
            or update.kills
            or last
            or loop == first
        ):
            continue
        stats = update.stats or stats
        bases_due += [loop + base.time] * (groups["started"].get(base.name, 0) - len(bases_due))
        unfinished = groups["pending"].get(base.name, 0)
        attackers = {loss.by for loss in update.losses if loss.by}
        yield Frame(
            at=recording.began + milliseconds(loop),
            game=game_id(recording, setup.player),
            loop=loop,
            workers=stats.workers if update.stats else count_role(groups["units"], "worker"),
            supply_used=stats.supply_used,
            supply_cap=stats.supply_cap,
            minerals=stats.minerals,
            gas=stats.gas,
            mineral_income=recording.per_minute(stats.mineral_income),
            gas_income=recording.per_minute(stats.gas_income),
            fresh=update.stats is not None,
            units=groups["units"],
            buildings=groups["buildings"],
            started=groups["started"],
            pending=groups["pending"],
            upgrades=tuple(groups["upgrades"]),
            research_known=loop <= readings[-1].loop - _LONGEST_RESEARCH,
            larvae=groups["larvae"].get(LARVA, 0),
            gates_recharging=groups["gates"].get("recharging", 0),
            next_base=bases_due[-unfinished] if 0 < unfinished <= len(bases_due) else None,
            losses=tuple(update.losses),
            kills=tuple(update.kills),
            enemies=tuple(sorted(attackers | {kill.type for kill in update.kills})),
            attackers=tuple(sorted(attackers)),
            last_scouted=_latest(looked, loop) if loop <= recording.commands_until else None,
            playing=loop <= readings[-1].loop,  # a player's statistics stop when they leave
            setup=setup if loop == first else None,
            result=recording.results[number] if last else None,
            hindsight=both_sides if last or loop == first else None,
        )


def _latest(times: Sequence[int] | None, loop: int) -> int | None:
    if times is None:
        return None
    index = bisect_right(times, loop)
    return times[index - 1] if index else 0


def _apply(update: Update, groups: defaultdict[Group, Counts]) -> set[Group]:
    """Add an update's changes to the groups, and say which groups differ for it."""
    net: Counter[tuple[Group, str]] = Counter()
    for group, name, change in update.changes:
        net[group, name] += change
    for (group, name), change in net.items():
        if count := groups[group].get(name, 0) + change:
            groups[group][name] = count
        else:
            groups[group].pop(name, None)
    return {group for (group, _), change in net.items() if change}
