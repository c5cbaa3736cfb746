"""Write the fixture of the current stored format. Run it once, when that format is released.

Usage: python -m scripts.make_format_fixture
"""

import gzip
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from quarkmind.model.character import Character
from quarkmind.model.chat.events import Author, Join, Message, Place
from quarkmind.model.chat.topics import EVENTS
from quarkmind.model.game.topics import FRAMES
from quarkmind.model.provenance import Erase
from quarkmind.model.record import FORMAT_VERSION, MINUTE, Event, Tick
from quarkmind.model.topic import Envelope
from quarkmind.operators.game.coach.tables import CoachTables
from quarkmind.runtime.embedded.runner import EmbeddedRunner
from quarkmind.services.wizard.draft import to_toml
from quarkmind.stores.sqlite.store import FILE_NAME, SqliteStore
from quarkmind.streams.installed import PROCESSORS

FOLDER = Path(__file__).parents[1] / "tests" / "fixtures" / f"format-{FORMAT_VERSION}"
_RECORDS_KEPT = 6  # of each topic and type

_TRIM_LOG = f"""
    DELETE FROM log WHERE offset IN (
        SELECT offset FROM (
            SELECT offset, row_number() OVER (
                PARTITION BY topic, json_extract(CAST(payload AS TEXT), '$.type')
                ORDER BY offset DESC
            ) AS age FROM log
        ) WHERE age > {_RECORDS_KEPT}
    )
"""


def leave_work_in_flight(home: Path) -> None:
    """A decision and background work that await the model, and a game with advice open."""
    key, place, someone = (
        "history:in-flight",
        Place(id="1", name="general"),
        Author(id="2", name="x"),
    )
    events: list[Event] = [
        Join(at=0, server=key, character=Character(name="Ada"), user="9", mode="rehearsal"),
        *(
            Message(at=n, id=str(n), channel=place, author=someone, text="hi", mentions=("9",))
            for n in range(4)
        ),
        Erase(at=5, messages=("0",)),
        Tick(at=6 * MINUTE),
    ]
    with closing(SqliteStore(home)) as store:
        frames = [(row.key, FRAMES.parse(row.payload)) for row in store.read([FRAMES.name])]
        game = [frame for _, frame in frames if frame.game == frames[-1][1].game]  # type: ignore[attr-defined]
        runner = EmbeddedRunner(PROCESSORS, store)
        for event in events:
            runner.send(Envelope(EVENTS, key, event))
        for frame in game:
            runner.send(Envelope(FRAMES, "in-flight", frame))
            runner.drain()
            if runner.tables(CoachTables, "in-flight").commitments:
                break
        runner.commit()


def main() -> None:
    FOLDER.mkdir(parents=True)  # a released fixture is never written again
    with tempfile.TemporaryDirectory() as home:
        for words in (["demo"], ["play", "--mode", "ai"], ["play", "--mode", "coach"]):
            command = [sys.executable, "-m", "quarkmind", *words, "--home", home]
            subprocess.run(command, check=True, capture_output=True)
        leave_work_in_flight(Path(home))
        with closing(sqlite3.connect(Path(home, FILE_NAME), isolation_level=None)) as db:
            db.executescript(f"{_TRIM_LOG}; VACUUM; PRAGMA wal_checkpoint(TRUNCATE)")
        with (
            Path(home, FILE_NAME).open("rb") as store,
            gzip.open(FOLDER / f"{FILE_NAME}.gz", "wb") as out,
        ):
            shutil.copyfileobj(store, out)
    (FOLDER / "character.toml").write_text(
        to_toml(Character(name="Ada", interests=("tea",))), "utf-8"
    )


if __name__ == "__main__":
    main()
