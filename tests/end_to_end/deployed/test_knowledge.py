"""Knowledge on Kafka and Redis, where a library and its servers are in different partitions."""

from tests.support.exports import export, message
from tests.support.knowledge import write_pages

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
