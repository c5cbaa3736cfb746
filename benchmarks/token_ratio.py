"""Prompt tokens on some exports, against bots that send the last 25 messages.

Usage: python -m benchmarks.token_ratio EXPORT...
Each export is replayed once for each of its five busiest authors, as the character.
"""

import sys
from collections import Counter
from pathlib import Path

from quarkmind.model.chat.decisions import Attention
from quarkmind.model.chat.events import Message
from quarkmind.model.llm import ModelRequest
from quarkmind.model.topic import Envelope
from quarkmind.operators.prompting import quote
from quarkmind.runtime.embedded.session import open_replay
from quarkmind.runtime.settings import Settings
from quarkmind.sinks.llm.library import litellm
from quarkmind.streams.sources.exports.history import history_envelopes
from quarkmind.streams.sources.exports.reading import read_exports
from quarkmind.streams.sources.files.character_file import read_characters


def tokens(text: str) -> int:
    return len(litellm.encode(model="gpt-4", text=text))


def measure(records: list[Envelope], me: str) -> Counter[str]:
    values = [envelope.value for envelope in records]
    requests = [value for value in values if isinstance(value, ModelRequest)]
    decisions = [request for request in requests if request.purpose == "decide"]
    messages = [value for value in values if isinstance(value, Message)]
    direct = {v.message for v in values if isinstance(v, Attention) and v.attention == "direct"}
    shown = "\n".join(request.prompt[-1].content for request in decisions)
    system = tokens(decisions[0].prompt[0].content) if decisions else 0

    totals: Counter[str] = Counter()
    for request in requests:
        size = sum(tokens(part.content) for part in request.prompt)
        totals["decisions" if request.purpose == "decide" else "background"] += size
    for place, message in enumerate(messages):
        if message.author.id == me:
            continue
        last = messages[max(place - 24, 0) : place + 1]
        size = system + tokens("\n".join(f"{m.author.name}: {m.text}" for m in last))
        totals["always"] += size
        if message.id in direct:
            totals["when mentioned"] += size
            totals["direct"] += 1
            totals["verbatim"] += quote(message.text)[2:] in shown
    return totals


def main(paths: list[Path]) -> None:
    totals: Counter[str] = Counter()
    for path in paths:
        with read_exports([path]) as spool:
            for (author, _), _ in spool.authors.most_common(5):
                records: list[Envelope] = []
                with open_replay(Settings(), records.extend) as replay:
                    replay.run(history_envelopes(spool, read_characters([]), author))
                totals += measure(records, author)
    print(f"direct messages shown verbatim: {totals['verbatim']} of {totals['direct']}")
    everything = totals["decisions"] + totals["background"]
    for name, ours in (("decisions", totals["decisions"]), ("with background work", everything)):
        ratios = [f"{ours / totals[bot]:.3f} of '{bot}'" for bot in ("always", "when mentioned")]
        print(f"{name}: {ours:,} tokens, {', '.join(ratios)}")


if __name__ == "__main__":
    main([Path(argument) for argument in sys.argv[1:]])
