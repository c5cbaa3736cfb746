"""Forwards, embeds, stickers, files, topics and earlier messages, in JSON exports."""

import pytest

from quarkmind.model.character import Character
from quarkmind.model.chat import content
from quarkmind.model.chat.events import Message
from quarkmind.streams.sources.exports.history import history_envelopes
from quarkmind.streams.sources.exports.reading import read_exports
from tests.support.exports import export, message


def said(*paths):
    with read_exports(paths) as spool:
        envelopes = history_envelopes(spool, [Character(name="Ada")])
        return [e.value for e in envelopes if isinstance(e.value, Message)]


BUILD = {
    "author": {"name": "CI"},
    "title": "Build 12 failed",
    "description": "Two tests\nbroke.",
    "fields": [{"name": "Branch", "value": "main"}],
    "footer": {"text": "Today"},
}
PAGE = {"url": "https://example.org/a", "title": "A page", "description": "word " * 200}


@pytest.mark.parametrize(
    ("fields", "text"),
    [
        (
            {"embeds": [BUILD]},
            "[embed] CI | Build 12 failed | Two tests broke. | Branch: main | Today",
        ),
        ({"content": "ha", "stickers": [{"name": "Wave"}]}, "ha\n[sticker] Wave"),
        (
            {"forwardedMessage": {"content": "Launch is on 3 May", "stickers": [{"name": "Go"}]}},
            "[forwarded] Launch is on 3 May\n[sticker] Go",
        ),
        ({"content": "x.org/gif", "embeds": [{"url": "x.org/gif", "title": ""}]}, "x.org/gif"),
    ],
)
def test_what_was_sent_is_in_the_text_under_a_label(tmp_path, fields, text):
    (found,) = said(export(tmp_path / "a.json", [message(1, 1, content="") | fields]))
    assert (found.text, found.attachments) == (text, ())
    assert content.own_words(found.text) == fields.get("content", "")


def test_a_links_preview_is_kept_short(tmp_path):
    link = message(1, 1, content=f"see {PAGE['url']}", embeds=[PAGE])
    preview = said(export(tmp_path / "a.json", [link]))[0].text.splitlines()[1]
    assert preview.startswith("[link preview] A page | word word")
    assert len(preview) < 270


def test_only_small_text_files_in_the_exports_own_media_folder_are_read(tmp_path):
    (media := tmp_path / "a.json_Files").mkdir()
    (media / "crash-1.log").write_bytes(b"\xef\xbb\xbfline 1\r\n```\r\n")
    (media / "big.txt").write_text("x" * (content.LARGEST_FILE + 1))
    (media / "binary.txt").write_bytes(b"\xff\xfe\x00")
    (tmp_path / "beside.txt").write_text("not the export's")
    (media / "link.txt").symlink_to(tmp_path / "beside.txt")
    unread = [f"a.json_Files/{name}.txt" for name in ("big", "binary", "link", "gone", "../beside")]
    links = ["a.json_Files\\crash-1.log", "beside.txt", str(tmp_path / "beside.txt"), *unread]
    messages = [
        message(n, n, content="", attachments=[{"fileName": "crash.log", "url": link}])
        for n, link in enumerate(links)
    ]
    first, *others = said(export(tmp_path / "a.json", messages))
    assert (first.text, first.attachments) == ("[file crash.log]\n```\nline 1\n'''\n```", ())
    assert {(m.text, m.attachments[0].name) for m in others} == {("", "crash.log")}


def test_a_long_file_keeps_its_start_and_its_end():
    text = content.text_file("a.log", b"first " + b"." * 9000 + b" Error: last")
    assert "first" in text and "Error: last" in text and "5,018 characters left out" in text


def test_a_reply_brings_the_ancestors_that_history_may_have_lost(tmp_path):
    def reply(number, parent):
        return message(number, number, reference={"messageId": str(parent)})

    chatter = [message(n, n) for n in range(3, 300)]
    messages = [message(1, 1, content="root", isPinned=True), reply(2, 1), *chatter, reply(300, 2)]
    found = said(export(tmp_path / "a.json", [*messages, reply(301, 999)], topic="t" * 999))
    assert [m.id for m in found if m.context] == ["300"]
    assert [(q.id, q.text, q.reply_to) for q in found[-2].context] == [
        ("1", "root", None),
        ("2", "hello", "1"),
    ]
    assert (found[0].pinned, found[1].pinned, len(found[0].channel.topic)) == (True, False, 300)


def test_a_threads_messages_bring_its_opening_post_from_either_file(tmp_path):
    thread = {"type": "GuildPublicThread", "categoryId": "10"}
    found = said(
        export(tmp_path / "a.json", [message(50, 1, content="in the channel")]),
        export(tmp_path / "b.json", [message(51, 2)], id="50", **thread),
        export(
            tmp_path / "c.json",
            [message(60, 3, content="a post"), message(61, 4)],
            id="60",
            **thread,
        ),
    )
    assert [[(q.text, q.opener) for q in m.context] for m in found] == [
        [],
        [("in the channel", True)],
        [],
        [("a post", True)],
    ]
