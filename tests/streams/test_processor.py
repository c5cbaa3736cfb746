import re
from dataclasses import dataclass, replace

import pytest
from pydantic import ValidationError
from reactivex import compose
from reactivex import operators as ops

from quarkmind import api
from quarkmind.model.provenance import Expired
from quarkmind.runtime.topology import operators_of
from quarkmind.streams.installed import PROCESSORS
from quarkmind.streams.processor import Deferred
from tests.runtime.test_engine import ADDS, SUM, Add, Total
from tests.support.cli import quarkmind

SERVE_ALL = ("apply_rules", "keep_time", "expire_key", "widen_erasure")


def reordered(processor, *names):
    """The processor with two of its stages swapped."""
    pipeline = list(processor.pipeline)
    one, other = ([feature.__name__ for feature in pipeline].index(name) for name in names)
    pipeline[one], pipeline[other] = pipeline[other], pipeline[one]
    return replace(processor, pipeline=pipeline)


@pytest.mark.parametrize(
    ("processor", "one", "other"),
    [
        (api.CHAT, "classify_attention", "update_needs"),
        (api.CHAT, "keep_quotes", "follow_conversations"),
        (api.CHAT, "select_calls", "gather_bursts"),
        (api.CHAT, "close_decisions", "govern_and_pace"),
        (api.MIND, "classify_insights", "count_signals"),
    ],
)
def test_swapped_stages_fail_by_name_when_the_pipeline_is_built(processor, one, other):
    with pytest.raises(api.WiringError, match=f"the stage ({one}|{other}) "):
        api.Driver(reordered(processor, one, other))


@pytest.mark.parametrize("processor", [p for p in PROCESSORS if type(p.pipeline) is Deferred])
def test_a_deferred_processor_lists_the_topics_and_tables_that_its_features_need(processor):
    loaded = replace(processor, pipeline=list(processor.pipeline))
    assert loaded.wired is loaded
    for tables in set(loaded.all_tables.owners.values()):
        assert processor.declared(tables) == loaded.declared(tables)


@pytest.mark.parametrize("words", [("status",), ("tap", "chat.actions", "-e")])
def test_a_command_that_only_reads_imports_no_pipeline(words, tmp_path):
    imported = quarkmind(*words, "--home", tmp_path, PYTHONPROFILEIMPORTTIME="1").stderr
    assert "quarkmind.streams.installed" in imported
    assert not re.findall(r"operators\.(?:game|mind|chat\.deciding)\S*|runtime\.engine", imported)


class Optionals(api.Event):
    note: str = ""


@pytest.mark.parametrize("kind", [Add, Optionals])
def test_a_topic_tells_its_records_from_its_ticks(kind):
    topic, record = api.Topic("t", kind | api.Tick), b'{"at":1,"amount":2,"note":"tick"}'
    assert type(topic.parse(record)) is kind
    assert topic.parse(api.Tick(at=1).to_json()) == api.Tick(at=1)
    with pytest.raises(ValidationError):
        topic.parse(b'{"at":1,"amount":"many","note":3}')


def test_an_output_that_goes_nowhere_fails():
    @api.stage(emits=Total)
    def totalling(_):
        return api.after(api.Message, lambda _: [Total(at=0, total=1)])

    with pytest.raises(api.WiringError, match="totalling emits Total, which no later stage"):
        api.install(api.CHAT.with_operator(totalling, first=True))


def test_an_undeclared_operator_that_could_never_run_fails():
    def for_frames(_):
        return api.after(api.Frame, print)

    with pytest.raises(api.WiringError, match="for_frames consumes Frame"):
        api.Driver(api.CHAT.with_operator(for_frames))


def test_a_stage_cannot_yield_what_it_does_not_declare():
    @api.stage()
    def silent():
        return api.on(Add, lambda _: [Total(at=0, total=1)])

    lying = replace(SUM, pipeline=lambda records, _: records.pipe(silent()))
    with (
        api.Driver(lying) as driver,
        pytest.raises(api.QuarkMindError, match="silent yielded Total"),
    ):
        driver.send(ADDS, "k", Add(at=0, amount=1))


def test_a_declared_stage_keeps_stock_operators_in_a_branch():
    with pytest.raises(api.WiringError, match="branch"):
        api.stage()(lambda: compose(api.on(Add, print), ops.map(str)))()


@pytest.mark.parametrize("processor", PROCESSORS, ids=lambda processor: processor.name)
def test_built_in_stages_are_declared_and_share_out_the_tables(processor):
    operators = [one for one in operators_of(processor) if one["name"] not in SERVE_ALL]
    assert [one["name"] for one in operators if "object" in one["emits"]] == []
    assert {table for one in operators for table in one["tables"]} == processor.row_types.keys() - {
        "chat.retention"
    }
    if len(operators) > 3:
        assert max(len(one["tables"]) for one in operators) < len(processor.row_types)


@pytest.mark.parametrize("processor", PROCESSORS, ids=lambda processor: processor.name)
def test_built_in_stages_act_on_a_record_in_the_order_of_their_list(processor):
    """`after` runs behind every later stage, so none of those may have a part in the record."""
    steps = [(stage.name, step) for stage in processor.stages for step in stage.steps]
    overtaken = [
        (name, other)
        for place, (name, step) in enumerate(steps)
        if step.keep and not step.leads and step.kinds != (Expired,)  # rows go when all are done
        for other, later in steps[place + 1 :]
        if set(step.kinds) & set(later.kinds)
    ]
    assert overtaken == []


def test_a_handler_may_return_one_record():
    doubled = SUM.with_operator(lambda _: api.on(Add, lambda add: add), first=True)
    outputs = []
    for processor in (SUM, doubled):
        with api.Driver(processor) as driver:
            driver.send(SUM.reads[0], "k", Add(at=1, amount=2))
            outputs.append([driver.records(topic) for topic in SUM.writes.values()])
    assert outputs[0] == outputs[1] != [[]]


def test_timers_that_nothing_fires_are_refused():
    @dataclass
    class Tables:
        alarms: api.Table[api.Timer[api.Due]]

    def forgetful(_: Tables):
        return api.after(Add, print)

    with pytest.raises(api.WiringError, match="alarms: nothing fires"):
        api.Driver(api.Processor("own", [forgetful], reads=(ADDS,)))
