"""A loopback stand-in for the client's `/ui` and `/game` pages.

It answers as the public programs that read those pages expect: `/game` keeps the last game's
players through the menus and into the next loading screen, and Random is in lower case.
"""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

LOADING = ["ScreenLoading/ScreenLoading"]
_RACES = {"Terran": "Terr", "Protoss": "Prot", "Zerg": "Zerg", None: "random"}


def _menu(screen):
    names = ("ScreenBackgroundSC2", screen, "ScreenNavigationSC2", "ScreenForegroundSC2")
    return [f"{name}/{name}" for name in names]


class LadderClient:
    def __init__(self):
        self.address = None
        self.screens = _menu("ScreenHome")
        self.game = {"isReplay": False, "displayTime": 0.0, "players": []}
        self.odd = None
        """A status and a body that stand in for every answer."""
        self.requests = []

    def load(self, *players, replay=False):
        """Each player is a name and a race."""
        entries = [
            {"id": n, "name": name, "type": "user", "race": _RACES[race], "result": "Undecided"}
            for n, (name, race) in enumerate(players, start=1)
        ]
        self.screens = LOADING
        self.game = {"isReplay": replay, "displayTime": 0.0, "players": entries}

    def at(self, seconds):
        self.screens = []
        self.game = self.game | {"displayTime": float(seconds)}

    def end(self):
        results = zip(self.game["players"], ("Victory", "Defeat"), strict=True)
        self.game = self.game | {"players": [one | {"result": r} for one, r in results]}
        self.screens = _menu("ScreenScore")

    def answer(self, path):
        self.requests.append(path)
        pages = {"/ui": {"activeScreens": self.screens}, "/game": self.game}
        if path not in pages:
            return 404, b""
        return self.odd or (200, json.dumps(pages[path], ensure_ascii=False).encode())


@contextmanager
def ladder_client():
    client = LadderClient()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, body = client.answer(self.path)
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        client.address = f"127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield client
        finally:
            server.shutdown()
