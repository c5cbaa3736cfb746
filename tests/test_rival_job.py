from benchmarks.side_by_side import traffic
from benchmarks.side_by_side.job import Job
from quarkmind.model.topic import Envelope
from quarkmind.runtime.engine import Engine
from quarkmind.streams.chat import CHAT


class Store(dict):
    def get(self, name, kind):
        return kind.loads(self[name]) if name in self else None

    def set(self, name, kind, value):
        self[name] = kind.dumps(value)


def test_the_benchmarks_rivals_make_the_engines_decisions():
    engine, job, stores, ours, theirs = Engine(CHAT), Job(), {}, [], []
    for sent in (*traffic.joins(2), *traffic.messages(600, 2)):
        if sent.key not in stores:
            stores[sent.key] = Store()
            engine.state.load(sent.key, [])
        outputs = engine.process(Envelope(sent.topic, sent.key, sent.topic.parse(sent.payload)))
        ours += ((output.topic.name, output.payload) for output in outputs)
        theirs += job.run_uncached(sent.payload, stores[sent.key])
    assert theirs == ours
    assert {"chat.attention", "chat.observations"} <= {topic for topic, _ in ours}
