"""Notes how people responded to a character's posts, for reflection to read."""

from collections import Counter

from reactivex import compose

from quarkmind.model.chat.events import Reaction
from quarkmind.model.chat.experiences import Exchange
from quarkmind.model.mind.memory import Memory
from quarkmind.model.record import MINUTE
from quarkmind.operators.mind.remembering import Memories, progress_of
from quarkmind.operators.stage import Operator, on, stage

_MOST_REACTIONS, _LONGEST_EMOJI = 12, 40
_FOLLOWS_WITHIN = 5 * MINUTE
_SILENCE = 2 * MINUTE


@stage()
def note_responses(memories: Memories) -> Operator:
    """Count the replies and reactions to each of a character's latest posts.

    Keyed by server. They are kept on the post's memory, without who gave them.
    """

    def reply(exchange: Exchange) -> None:
        if exchange.role != "addressed":
            return
        for post in reversed(progress_of(memories, exchange.character).posts):
            if post.channel == exchange.channel and exchange.reply_to in (None, post.message):
                memory = memories.table.get(name := f"{exchange.character}/{post.number}")
                if memory and (exchange.reply_to or exchange.at - memory.at < _FOLLOWS_WITHIN):
                    memories.table[name] = memory.but(replies=memory.replies + 1)
                return

    def react(reaction: Reaction) -> None:
        for character, progress in memories.progress.items():
            names = (
                f"{character}/{p.number}" for p in progress.posts if p.message == reaction.message
            )
            for name in names:
                if memory := memories.table.get(name):
                    reactions = (*memory.reactions, reaction.emoji[:_LONGEST_EMOJI])
                    memories.table[name] = memory.but(reactions=reactions[:_MOST_REACTIONS])

    return compose(on(Exchange, reply), on(Reaction, react))


def response_to(post: Memory, at: int) -> str:
    """What one of its own posts has met by now. Empty while it is too soon to say."""
    met = [f"{emoji} ×{count}" for emoji, count in Counter(post.reactions).items()]
    met += [f"{post.replies} {'reply' if post.replies == 1 else 'replies'}"] * bool(post.replies)
    return ", ".join(met) or "silence" * (at - post.at >= _SILENCE)
