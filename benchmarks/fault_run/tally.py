"""How each mention ended, by what Discord shows and what the topics record."""

import json
from collections import Counter, defaultdict


def tally(deployment, discord, asked):
    posts = Counter(post["content"] for post in list(discord.posts))
    posted, reasons, decisions, undelivered = Counter(), defaultdict(list), {}, set()
    for entry in deployment.read("chat.actions", "chat.refusals"):
        value = json.loads(entry.payload)
        if entry.topic == "chat.actions":
            decisions[value["id"]] = value["asked"]
            posted.update(dict.fromkeys(value["asked"], posts[value["text"]]))
        elif value["layer"] == "discord":
            undelivered.add(value["decision"])
        elif not value["waits"]:
            for message in value["messages"]:
                reasons[message].append(value["layer"])
    for decision in undelivered:
        for message in decisions.get(decision, ()):
            reasons[message].append("discord")
    ends = {message: posted[message] + len(reasons[message]) for message in asked}
    once = [message for message in asked if ends[message] == 1]
    return {
        "mentions": len(asked),
        "one_post": sum(posted[message] for message in once),
        "one_reason": dict(Counter(reason for message in once for reason in reasons[message])),
        "more_than_one": sum(count > 1 for count in ends.values()),
        "neither": sum(count == 0 for count in ends.values()),
        "posts": posts.total(),
        "posts_repeated": posts.total() - len(posts),
    }


def is_sound(counts):
    wrong = counts["more_than_one"] + counts["neither"] + counts["posts_repeated"]
    wrong += counts["pages_wrong"] + counts["reminders_wrong"]
    return counts["one_post"] > 0 and not wrong
