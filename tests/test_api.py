import os
import runpy
from dataclasses import dataclass

import pytest
from reactivex import compose
from reactivex import operators as ops

from examples.karma import CHAT_WITH_KARMA, MILESTONES, Karma, KarmaTables, Milestone, thanks
from quarkmind import api
from tests.support.cli import quarkmind
from tests.support.exports import export, message
from tests.support.needs import ROOT


def test_the_example_runs(capsys):
    runpy.run_path(str(ROOT / "examples/karma.py"), run_name="__main__")
    assert capsys.readouterr().out.splitlines() == [
        *(f"User 3 has been thanked {n} times." for n in (3, 6)),
        "Channel 1 had 7 thanks that day.",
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


def test_a_second_processor_on_a_topic_leaves_the_first_working():
    class Seen(api.Event):
        text: str

    @dataclass
    class Nothing:
        pass

    def pipeline(records, _):
        return records.pipe(api.on(api.Message, lambda one: [Seen(at=one.at, text=one.text)]))

    second = api.Processor(
        "second", pipeline, Nothing, (api.EVENTS,), {Seen: api.Topic("seen", Seen)}
    )
    with api.Driver(second) as driver:
        ask(driver)
        assert [len(driver.records(name)) for name in ("seen", "chat.actions")] == [1, 1]


def ask(driver):
    key, ada = "history:example", api.Character(name="Ada")
    driver.send(api.EVENTS, key, api.Join(at=0, server=key, character=ada, user="3", mode="as"))
    driver.run(thanks(1))
    driver.send(api.EVENTS, key, api.Tick(at=60_000))


def test_a_driver_scripts_the_models_answers():
    with api.Driver(
        model=lambda _: {"action": "reply", "target": "0", "text": "Any time."}
    ) as driver:
        ask(driver)
        assert [action.text for action in driver.records("chat.actions")] == ["Any time."]
    with api.Driver(model=lambda _: api.Failure(kind="provider", detail="down")) as driver:
        ask(driver)
        assert [refusal.reason for refusal in driver.records("chat.refusals")] == ["down"]


@pytest.mark.parametrize("first", [True, False])
def test_an_operator_that_completes_is_an_error(first):
    taking = api.CHAT.with_operator(lambda _: ops.take(1), first=first)
    with api.Driver(taking) as driver, pytest.raises(api.QuarkMindError, match="completed"):
        ask(driver)


def test_a_misspelt_field_is_refused():
    with pytest.raises(TypeError, match="Karma has no field thnaks"):
        Karma().but(thnaks=1)


@pytest.mark.parametrize("wrong", ["many", None, [1]])
def test_a_value_of_the_wrong_type_is_never_stored_or_published(wrong):
    def store(tables):
        return api.after(api.Message, lambda _: tables.karma.update(x=Karma().but(thanks=wrong)))

    def publish(_):
        return api.after(
            api.Message, lambda _: [Milestone(at=0, user="", thanks=0).but(thanks=wrong)]
        )

    for operator in (store, publish):
        writes = {Milestone: MILESTONES}
        broken = api.CHAT.with_operator(operator, tables=KarmaTables, writes=writes, first=True)
        with api.Driver(broken) as driver:
            with pytest.raises(api.QuarkMindError, match="thanks"):
                driver.run(thanks(1))
            assert not driver.rows("chat.karma", "history:example")
            assert not driver.records(MILESTONES.name)


def test_a_built_in_row_of_the_wrong_type_cannot_be_serialised():
    with pytest.raises(ValueError, match="thanks"):
        Karma().but(thanks="many").to_json()


def test_a_plug_ins_batches_do_not_reach_the_built_in_stages():
    @dataclass
    class Tables:
        gathered: api.Table[api.Burst[Milestone]]

    def gather(tables):
        def copy(message):
            return [Milestone(at=message.at, user="", thanks=1)]

        return compose(
            api.after(api.Message, copy),
            api.debounce(Milestone, tables.gathered, quiet=0.5 * api.SECOND, longest=api.SECOND),
            api.after(api.Batch, lambda batch: batch.items),
        )

    writes = {Milestone: MILESTONES}
    with api.Driver(
        api.CHAT.with_operator(gather, tables=Tables, writes=writes, first=True)
    ) as driver:
        ask(driver)
        assert [len(driver.records(name)) for name in (MILESTONES.name, "chat.actions")] == [1, 1]


def test_a_window_on_the_mind_closes_in_a_replay():
    @dataclass
    class Tables:
        asked: api.Table[api.Windows[int]]

    def count(tables):
        return compose(
            api.aggregate(
                api.Intent,
                tables.asked,
                api.Session(api.SECOND),
                zero=lambda _: 0,
                add=lambda n, _: n + 1,
            ),
            api.on(
                api.Window, lambda window: [Milestone(at=window.end, user="", thanks=window.value)]
            ),
        )

    with api.Driver(
        api.MIND.with_operator(count, tables=Tables, writes={Milestone: MILESTONES})
    ) as driver:
        ask(driver)
        assert [one.thanks for one in driver.records(MILESTONES.name)] == [1]


def test_a_generic_row_type_needs_its_parameter():
    @dataclass
    class Tables:
        gathered: api.Table[api.Burst]

    with pytest.raises(api.WiringError, match="gathered: say what its rows hold"):
        api.Driver(api.CHAT.with_operator(lambda _: api.after(api.Tick, print), tables=Tables))
