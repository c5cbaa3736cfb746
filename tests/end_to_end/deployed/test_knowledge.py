"""Knowledge on Kafka and Redis, where a library and its servers are in different partitions."""

import json

from quarkmind.streams.sources.pages.folders import find_pages
from quarkmind.streams.sources.pages.formats import read_passages
from tests.support.bot import bot_variables, write_character
from tests.support.discord_server import discord_server
from tests.support.exports import export, message
from tests.support.knowledge import write_pages
from tests.support.waiting import until

QUESTIONS = ("how do I clear the thumbnail cache?", "how many days does a refund take?")


def test_fed_pages_are_stored_once_and_answer_in_every_server(deploy, tmp_path):
    deployment = deploy(partitions=3)
    write_pages(tmp_path)
    (ada := tmp_path / "ada.toml").write_text('name="Ada"\nknowledge=["docs"]\nhelp_in=["help"]')
    chats = [
        export(
            tmp_path / f"{guild}.json",
            [message(10 * guild + n, n, n + 1, text) for n, text in enumerate(QUESTIONS)],
            guild=str(guild),
            id=str(100 + guild),
            name="help",
        )
        for guild in range(1, 5)
    ]
    deployment.worker().ready()
    assert deployment.run("feed", *chats, "--character", ada).status == 0
    deployment.drain()

    for actions in (by_server := deployment.values("chat.actions")).values():
        sources = [a["text"].rpartition("Source: ")[2] for a in actions if a["kind"] == "reply"]
        assert sources == ["The cache (docs/cache.md)", "docs/billing.txt"]
    assert len(by_server) == 4
    rows = deployment.ask(lambda backend: backend.dump())
    assert [row.key for row in rows if row.table == "knowledge.passages"] == ["history:Ada"] * 4
    assert "billing.txt" in deployment.run("knowledge", "search", "refund?").stdout


def test_the_library_equals_the_folder_after_changes_behind_stopped_workers(deploy, tmp_path):
    deployment, docs = deploy(partitions=1), write_pages(tmp_path)
    ada = write_character(tmp_path / "cast", more=f"knowledge = [{json.dumps(str(docs))}]")

    def run_the_gateway():
        before = len(catalogues())
        gateway = deployment.worker("discord", "--character", ada, env=bot_variables(discord))
        until(lambda: len(catalogues()) > before)
        gateway.stop()

    def catalogues():
        return [e for e in deployment.read("knowledge.input") if b'"catalogue"' in e.payload]

    with discord_server() as discord:
        run_the_gateway()
        deployment.work_off()
        (docs / "cache.md").write_text("Soon to be undone.")
        (docs / "new.md").write_text("Soon to be deleted.")
        (docs / "long.md").write_text("".join(f"# Part {n}\nSoon {n}\n" for n in range(250)))
        run_the_gateway()
        write_pages(tmp_path)
        (docs / "new.md").unlink()
        (docs / "long.md").write_text("Short now.")
        run_the_gateway()
        deployment.work_off()
    held = [row["text"] for row in deployment.table("knowledge.passages").values()]
    assert sorted(held) == sorted(
        one.text for page in find_pages([str(docs)], None, print) for one in read_passages(page)
    )
