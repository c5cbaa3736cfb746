import os
import runpy
from dataclasses import dataclass

import pytest

from examples.karma import CHAT_WITH_KARMA, thanks
from quarkmind import api
from tests.support.cli import quarkmind
from tests.support.exports import export, message
from tests.support.needs import ROOT


def test_the_example_runs(capsys):
    runpy.run_path(str(ROOT / "examples/karma.py"), run_name="__main__")
    assert capsys.readouterr().out.splitlines() == [
        f"User 3 has been thanked {n} times." for n in (3, 6)
    ]


def test_an_operators_rows_survive_a_restart():
    with api.Driver(CHAT_WITH_KARMA) as driver:
        driver.run(thanks(2))
        driver.restart()
        driver.run(thanks(1, start=2))
        assert [milestone.thanks for milestone in driver.records("karma.milestones")] == [3]
        assert driver.rows("chat.karma", "history:example")["3"].thanks == 3


def test_an_operator_at_the_end_can_stop_what_the_pipeline_would_publish():
    gagged = api.CHAT.with_operator(lambda _: api.on(api.Action, lambda action: None))
    key, ada = "history:example", api.Character(name="Ada")
    with api.Driver(gagged) as driver:
        driver.send(api.EVENTS, key, api.Join(at=0, server=key, character=ada, user="3", mode="as"))
        driver.run(thanks(1))
        driver.send(api.EVENTS, key, api.Tick(at=60_000))
        assert (len(driver.records("chat.intents")), driver.records("chat.actions")) == (1, [])


def test_the_driver_does_not_hide_an_operator_that_raises():
    broken = api.CHAT.with_operator(lambda _: api.on(api.Message, lambda _: 1 / 0), first=True)
    with api.Driver(broken) as driver, pytest.raises(api.QuarkMindError, match="ZeroDivisionError"):
        driver.run(thanks(1))


def test_a_table_cannot_take_the_name_of_one_that_exists():
    @dataclass
    class Tables:
        needs: api.Table[api.Record]

    with pytest.raises(ValueError, match="needs"):
        api.CHAT.with_operator(lambda _: api.on(api.Tick, print), tables=Tables)


def test_a_plug_in_reaches_every_command(tmp_path):
    plugin = {"QUARKMIND_PLUGIN": "karma", "PYTHONPATH": f"{ROOT}{os.pathsep}{ROOT / 'examples'}"}
    path = export(tmp_path / "a.json", [message(n, n, 1, "thanks", [2]) for n in range(3)])
    assert quarkmind("chat", "replay", path, "--home", tmp_path, **plugin).status == 0
    tapped = quarkmind("tap", "karma.milestones", "-e", "--home", tmp_path, **plugin)
    assert [milestone["user"] for milestone in tapped.values("karma.milestones")] == ["2"]
    quarkmind("topology", QUARKMIND_PLUGIN="nowhere").refused("QUARKMIND_PLUGIN", "nowhere")


def test_the_api_page_names_all_that_is_public():
    page = (ROOT / "docs/api.md").read_text(encoding="utf-8")
    assert [name for name in api.__all__ if f"`{name}" not in page] == []
