"""How often the short wait after a complete question would split a burst, in real chat.

python -m benchmarks.bursts FILE.xml...

The files are those of "Software-related Slack Chats with Disentangled Conversations". Every line
counts as if it addressed the character. Logs have no typing, which also keeps a burst together.
"""

import re
import sys
from collections import Counter, defaultdict
from datetime import datetime
from itertools import zip_longest

from lxml import etree

from quarkmind.model.character import Perception
from quarkmind.operators.chat.attention.wording import is_complete_question

_WAITS = Perception()


def gaps(path):
    """Each line, with the seconds until its author's next."""
    by_author = defaultdict(list)
    for message in etree.parse(path, etree.XMLParser(recover=True)).iter("message"):
        if text := re.sub(r"<(@\w+)>", r"\1", message.findtext("text") or "").strip():
            at = datetime.fromisoformat(message.findtext("ts")).timestamp()
            by_author[message.findtext("user")].append((int(at), text))  # the rest is a counter
    for lines in map(sorted, by_author.values()):
        for (at, text), (then, _) in zip_longest(lines, lines[1:], fillvalue=(2**53, "")):
            yield text, then - at


def main():
    lines, followed = Counter(), Counter()
    for text, gap in (one for path in sys.argv[1:] for one in gaps(path)):
        lines[complete := is_complete_question(text)] += 1
        followed[complete] += gap <= _WAITS.burst_quiet_seconds
    for complete, name in (True, "complete questions"), (False, "other lines"):
        share = followed[complete] / lines[complete]
        print(f"{lines[complete]:,} {name}: {share:.2%} are followed within the long wait")
    # At least: whole seconds cannot show a gap that is within the short wait.
    print(f"{followed[False]} of {followed.total()} such pairs stay together")


if __name__ == "__main__":
    main()
