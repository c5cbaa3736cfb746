"""How often the help desk speaks up when a question's pages are in the folder, and when not.

    python -m benchmarks.help_desk FOLDER [EMBEDDINGS]

FOLDER holds `documents.jsonl` (file, text), an export `help.json`, and `help.questions.json`, which
gives some of its messages the spans of text that answer them. Each is asked alone, and no model
judges the passages, so this measures the gate before the model's call.
"""

import json
import re
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from quarkmind.model.character import Character
from quarkmind.model.chat.events import Author, Join, Message, Place
from quarkmind.model.chat.topics import EVENTS
from quarkmind.model.knowledge.records import KNOWLEDGE_INPUT, Publish
from quarkmind.model.record import DAY, HOUR, Tick
from quarkmind.model.topic import Envelope
from quarkmind.runtime.embedded.session import open_replay
from quarkmind.runtime.settings import Settings
from quarkmind.services.knowledge.publishing import pages_for_history
from quarkmind.services.rehearsal.counts import HelpTally


def main(folder: Path, embeddings: str | None, pages: Path) -> None:
    lines = (folder / "documents.jsonl").read_text("utf-8").split("\n")[:-1]
    texts = {page["file"]: page["text"] for page in map(json.loads, lines)}
    for name, text in texts.items():
        (pages / name).write_text(text, "utf-8")
    helper = Character(
        name="Helper",
        knowledge=[str(pages)],
        help_in=["help"],
        embeddings=embeddings,
        restraint={"unprompted": False},
    )
    tally, servers, spoke = HelpTally(), count(1), Counter[str]()
    with open_replay(Settings(), tally.add) as replay:

        def speaks(question: str) -> bool:
            key, before = f"history:{next(servers)}", tally.questions["answered"]
            place, asker = Place(id="1", name="help"), Author(id="2", name="asker")
            events = (
                Join(at=DAY, server=key, character=helper, user="3", mode="as"),
                Message(at=DAY, id="4", channel=place, author=asker, text=question),
                Tick(at=DAY + HOUR),
            )
            replay.run(Envelope(EVENTS, key, event) for event in events)
            return tally.questions["answered"] > before

        replay.run(published := list(pages_for_history([helper], [], print)))
        documents = [e.value for e in published if isinstance(e.value, Publish)]
        for question, its_pages in _questions(folder, texts):
            offered = tally.questions.total()
            spoke["in"] += speaks(question)
            spoke["asked"] += 1
            spoke["questions"] += tally.questions.total() - offered
            its = [
                one for one in documents if one.passages[0].origin.rpartition("/")[2] in its_pages
            ]
            replay.run(Envelope(KNOWLEDGE_INPUT, one.library, one.but(passages=())) for one in its)
            spoke["out"] += speaks(question)
            replay.run(Envelope(KNOWLEDGE_INPUT, one.library, one) for one in its)
    print(f"Of {spoke['asked']} messages, it took {spoke['questions']} for questions.")
    for where in ("in", "out"):
        print(
            f"Pages {where}: it spoke on {spoke[where]} ({spoke[where] / spoke['questions']:.0%})"
        )


def _questions(folder: Path, texts: dict[str, str]) -> Iterator[tuple[str, set[str]]]:
    plain = {name: " ".join(re.findall(r"\w+", text.lower())) for name, text in texts.items()}
    export, labels = (
        json.loads((folder / name).read_text("utf-8"))
        for name in ("help.json", "help.questions.json")
    )
    said = {message["id"]: message["content"] for message in export["messages"]}
    for label in labels["questions"]:
        pages = {name for name, text in plain.items() if any(s in text for s in label["evidence"])}
        yield re.sub(r"^@\S+ ", "", said[label["message"]]), pages


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]), next(iter(sys.argv[2:]), None), Path(scratch))
