"""What the client's pages say becomes records, or nothing."""

import socket

import pytest

from quarkmind.model.errors import InputError
from quarkmind.model.game.clock import loops
from quarkmind.model.game.ladder import Entrant
from quarkmind.streams.sources.sc2.ladder.client_api import Playing, client_url, open_client_api
from quarkmind.streams.sources.sc2.ladder.matches import MatchTracker, Wishes
from tests.support.game.ladder_client import LOADING, ladder_client

ADA, BOB = Entrant(name="Ada", race="Terran"), Entrant(name="Böb", race=None)
PLAYERS = (("Ada", "Terran"), ("<Clan> Böb", None))


@pytest.fixture
def client():
    with ladder_client() as served:
        yield served


async def status(address):
    async with open_client_api(client_url(address)) as api:
        return await api.status()


async def test_a_game_is_seen_from_its_loading_screen_to_its_result(client):
    assert await status(client.address) == "idle"
    client.load(*PLAYERS)
    assert await status(client.address) == Playing((ADA, BOB), 0)
    client.at(61.5)
    assert await status(client.address) == Playing((ADA, BOB), loops(61.5))
    client.end()
    assert await status(client.address) == "idle"
    client.screens = []  # the player stays to look around
    assert await status(client.address) == "idle"


async def test_the_last_game_is_not_taken_for_the_one_that_loads(client):
    client.load(*PLAYERS)
    client.at(300)  # left with no result
    client.screens = LOADING
    assert await status(client.address) == "idle"


@pytest.mark.parametrize(
    ("players", "replay"), [(PLAYERS, True), (PLAYERS * 2, False), ((), False)]
)
async def test_replays_and_team_games_are_left_alone(client, players, replay):
    client.load(*players, replay=replay)
    client.at(10)
    assert await status(client.address) == "idle"


BOTH = b'{"activeScreens": [], "isReplay": false, "displayTime": %s, "players": %s}'


@pytest.mark.parametrize(
    "odd",
    [
        (500, BOTH % (b"1", b"[]")),
        *((200, body) for body in (b"", b"<html>", b"[]", b"{}", b"\xff\xfe", b"[" * 100_000)),
        *((200, BOTH % (time, b"[]")) for time in (b"NaN", b"-1", b"1e300", b"null")),
        (200, BOTH % (b"1", b'[{"id": 1}, 2]')),
    ],
    ids=lambda odd: repr(odd[1][-30:]),
)
async def test_an_odd_answer_is_no_answer(client, odd):
    client.odd = odd
    assert await status(client.address) == "no answer"


@pytest.mark.parametrize("listening", [False, True])
async def test_so_is_a_closed_or_silent_port(listening):
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        if listening:
            port.listen()
        assert await status(str(port.getsockname()[1])) == "no answer"


@pytest.mark.parametrize("address", ["", "game", "0", "70000", "a:b", "a..b:1", "http://a:1/game"])
def test_a_bad_address_is_refused(address):
    with pytest.raises(InputError, match="HOST:PORT"):
        client_url(address)


def test_a_match_is_new_when_its_names_change_or_its_clock_goes_back():
    tracker = MatchTracker(lambda players: ("key", players.index(ADA)), Wishes())

    def look(players, second):
        found = tracker.found(Playing(players, loops(second)), at=second)
        return found and found.value.opponent.name, bool(tracker.reading(loops(second), 0, ()))

    assert look((BOB, ADA), 0) == ("Böb", False)
    assert [look((BOB, ADA), second) for second in (0, 50, 50, 51)] == [
        (None, moved) for moved in (False, True, False, True)
    ]
    assert look((BOB, ADA), 0) == ("Böb", False)
    assert look((ADA, BOB.but(name="Cy")), 0) == ("Cy", False)


def test_a_game_that_the_player_only_watches_gives_no_records():
    tracker = MatchTracker(lambda _: None, Wishes(drills=True))
    assert tracker.found(Playing((ADA, BOB), 0), at=0) is None
    assert tracker.reading(loops(5), 5000, ()) is None
