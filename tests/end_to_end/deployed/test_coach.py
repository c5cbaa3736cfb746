"""`coach live` and `coach watch` send frames to deployed workers, and get their advice back."""

import pytest

from quarkmind.cli.game.review import Reviewer, ReviewPrinter
from quarkmind.cli.game.watch import Watcher
from tests.cli.game.test_ladder_watch import PLAYERS, accompanied, polled, until
from tests.support.cli import quarkmind
from tests.support.game.ladder_client import ladder_client
from tests.support.game.replay_writer import sample_game, write_replay


def test_watch_and_live_share_the_workers_and_the_record(deployment, tmp_path, capsys):
    pytest.importorskip("sc2")
    from tests.support.game.fake_client import FakeClient, serving

    deployment.worker("game", "pool").ready()
    (folder := tmp_path / "replays").mkdir()
    write_replay(replay := folder / "game.SC2Replay", sample_game())
    reviewer = Reviewer(ReviewPrinter(False), None, None)
    watcher = Watcher(folder, deployment.settings, reviewer, reports=tmp_path)
    for _ in range(3):
        watcher.poll()
    assert capsys.readouterr().out == quarkmind("coach", "replay", replay).stdout != ""
    assert "□" in deployment.run("coach", "drills").stdout
    page, index = sorted(tmp_path.glob("*.html"))
    assert f'<a href="{page.name}">PvT' in index.read_text() and "1–0" in index.read_text()

    (map_file := tmp_path / "Loopback.SC2Map").touch()
    with serving(FakeClient(limit=3200, pace=0.04)) as port:
        run = deployment.run("coach", "live", "--map", map_file, "--port", port, "--json")
    assert run.values("sc2.advice") and run.values("sc2.outcomes")
    assert {record["key"] for record in run.records} == {sample_game().players[0].handle}
    assert any(
        line["observations"]
        for line in deployment.run("coach", "trust", "--json").values("game.trust")
    )


async def test_workers_brief_and_prompt_a_ladder_player(deployment):
    deployment.worker("game", "pool").ready()
    with ladder_client() as client:
        async with accompanied(deployment.settings, client) as (shown, _):
            client.load(*PLAYERS)
            await until(lambda: shown)
            client.at(15)
            await until(lambda: len(shown) == 2)
            await polled(client)
    assert shown[1].text == "Gateway at 15!"
    (match,) = deployment.run("table", "game.matches", "--json").records
    assert match["value"]["heard"] == [shown[1].id]
