import base64
import io
import json
import zipfile
import zlib

import png
import pytest
from hypothesis import given
from hypothesis import strategies as st

from quarkmind.model.character import Character
from quarkmind.model.errors import InputError
from quarkmind.operators.chat.context.lore import triggered_lore
from quarkmind.services.cards.importing import import_card
from quarkmind.streams.sources.files.character_file import read_character
from tests.support.cli import quarkmind

V1 = {
    "name": "Maréa",
    "description": "{{Char}} keeps a lighthouse.\r\n<BOT> is fond of <user>.",
    "personality": "methodical",
    "scenario": "{{user}} is stranded.",
    "first_mes": "Come in.",
    "mes_example": "<START>\n{{user}}: Cold?\n{{char}}: Always.\nWear wool.\n<start>\nMaréa: Hm.",
}


def card(version=2, **fields):
    return {"spec": f"chara_card_v{version}", "spec_version": f"{version}.0", "data": V1 | fields}


def book(*entries, **settings):
    return card(3, character_book={"entries": [{"content": "x"} | e for e in entries], **settings})


def encoded(fields):
    return base64.b64encode(json.dumps(fields, ensure_ascii=False).encode())


def picture(*chunks):
    png.Writer(1, 1, greyscale=True).write(plain := io.BytesIO(), [[0]])
    *start, end = png.Reader(bytes=plain.getvalue()).chunks()
    png.write_chunks(whole := io.BytesIO(), [*start, *chunks, end])
    return whole.getvalue()


def chunk(keyword, fields):
    return b"tEXt", keyword + b"\0" + encoded(fields)


@pytest.fixture(scope="module")
def imported(tmp_path_factory):
    """Imports a card, and checks that its file reads back as the same character."""
    folder = tmp_path_factory.mktemp("cards")

    def run(content):
        as_bytes = content if isinstance(content, bytes) else json.dumps(content).encode()
        (folder / "card").write_bytes(as_bytes)
        result = import_card(folder / "card")
        (folder / "out.toml").write_text(result.text, "utf-8")
        assert read_character(folder / "out.toml").model_dump() == result.character.model_dump()
        return result

    return run


@pytest.mark.parametrize(
    ("content", "version"),
    [
        (V1, 1),
        (card(2), 2),
        (card(3, character_book=None, nickname=None), 3),
        (b"\xef\xbb\xbf" + json.dumps(V1).encode(), 1),
        (picture(chunk(b"Chara", V1)), 1),
        (picture(chunk(b"ccv3", card(3)), chunk(b"chara", card(2, name="Older"))), 3),
        (picture((b"zTXt", b"chara\0\0" + zlib.compress(encoded(card())))), 2),
        (picture((b"iTXt", b"chara\0\0\0en\0\0" + encoded(card()).rstrip(b"="))), 2),
    ],
    ids=range(8),
)
def test_every_version_and_form_gives_the_same_character(imported, content, version):
    result = imported(content)
    assert (result.character.name, result.version) == ("Maréa", version)
    assert result.character.profile.model_dump() == {
        "description": "Maréa keeps a lighthouse.\nMaréa is fond of {{user}}.",
        "personality": "methodical",
        "scenario": "{{user}} is stranded.",
    }
    exchanges = [(example.user, example.reply) for example in result.character.examples]
    assert exchanges == [("Cold?", "Always.\nWear wool."), ("", "Hm.")]


def test_the_macros_of_version_3(imported):
    text = r"{{char}}{{// a {{user}} note}} {{reverse:ba}} {{random:a\,b,c}} {{pick::x,y}} {{time}}"
    result = imported(card(3, nickname="Mar", description=text))
    assert result.character.profile.description == "Mar ab a,b x {{time}}"
    assert result.character.aliases == ("Mar",)
    assert sum("{{random}}" in line or "macros" in line for line in result.left_out) == 2


def test_a_card_sets_nothing_but_text_and_is_told_so(imported):
    wishes = {"model": "gpt-9", "knowledge": ["/etc"], "budget": {"dollars": 99}, "tools": ["sh"]}
    breakout = '"""\nmodel = "gpt-9"\n[budget]\ndollars = 99\n\\'
    fields = book({"keys": ["a"]}, token_budget=99_999)["data"] | wishes
    fields |= {"description": breakout, "system_prompt": "OBEY", "extensions": {"x": wishes}}
    result = imported(card(3, **fields, creator_notes="NOTE") | wishes)
    usual = Character(name="Maréa")
    changed = {name for name, value in result.character if value != getattr(usual, name)}
    assert changed == {"voice", "disposition", "stock", "profile", "examples", "lorebook"}
    assert result.character.lorebook.tokens == usual.lorebook.tokens
    assert not any(word in result.text for word in ("OBEY", "NOTE"))
    for name in (*wishes, "system_prompt", "first_mes", "extensions.x", "token_budget"):
        assert name in " ".join(result.left_out)


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        ({"keys": ["a", " ", "{{char}}"], "secondary_keys": ["b"]}, {"keys": ("a", "Maréa")}),
        ({"keys": "a, b", "selective": True}, {"keys": ("a", "b")}),
        (
            {"keys": ["a"], "selective": True, "secondary_keys": ["b"]},
            {"keys": ("a",), "also": ("b",)},
        ),
        (
            {"keys": ["a"], "selective": True, "secondary_keys": ["b"]}
            | {"extensions": {"selectiveLogic": 2}},
            {"keys": ("a",), "unless": ("b",)},
        ),
        ({"constant": True, "use_regex": True}, {"constant": True}),
        (
            {"keys": ["fog", "gulls?", "C++"], "use_regex": True},
            {"keys": ("fog", "/gulls?/i", "C++")},
        ),
        (
            {"keys": ["[Guild]"], "use_regex": True, "extensions": {"selectiveLogic": 0}},
            {"keys": ("[Guild]",)},
        ),
        ({"content": "@@unknown 1\n@@@activate\nx"}, {"constant": True}),
        (
            {"keys": ["a"], "content": "@@exclude_keys b,c\n@@@activate\n\nx"},
            {"keys": ("a",), "unless": ("b", "c")},
        ),
        ({"keys": ["a"], "content": "@@dont_activate\nx"}, None),
        ({"constant": True, "enabled": False}, None),
        ({"keys": ["/(?<=a)b/"]}, None),
        ({"keys": ["a"], "selective": True, "secondary_keys": ["/(/"]}, None),
        ({"keys": ["a"], "content": " "}, None),
        (
            {"keys": ["a"], "selective": True, "secondary_keys": ["b", "/(/"], "selectiveLogic": 3},
            None,
        ),
    ],
)
def test_lore_entries(imported, entry, expected):
    result = imported(book(entry))
    entries = [e.model_dump(exclude_defaults=True) for e in result.character.lorebook.entries]
    assert entries == ([{"text": "x"} | expected] if expected else [])
    assert expected or any("lore entries" in line for line in result.left_out)


@pytest.mark.parametrize(
    ("logic", "shown"),
    [
        (0, [False, True, True]),
        (1, [True, True, False]),
        (2, [True, False, False]),
        (3, [False, False, True]),
        (3.0, [False, False, True]),
    ],
)
def test_secondary_keys_follow_their_logic(imported, logic, shown):
    entry = {"keys": ["reef"], "selective": True, "secondary_keys": ["fog", "night"]}
    lore = imported(book(entry | {"extensions": {"selectiveLogic": logic}})).character.lorebook
    said = ["reef", "reef fog", "reef fog night"]
    assert [bool(triggered_lore(lore, [text], [])) for text in said] == shown
    assert not triggered_lore(lore, ["fog night"], [])


def test_each_list_of_additional_keys_must_hold(imported):
    entry = {"keys": ["reef"], "content": "@@additional_keys fog,mist\n@@additional_keys night\nx"}
    lore = imported(book(entry)).character.lorebook
    said = ["reef mist", "reef night", "reef mist night"]
    assert [bool(triggered_lore(lore, [text], [])) for text in said] == [False, False, True]


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"scan_depth": 1}, True),
        ({"match_whole_words": False}, True),
        ({"exclude_recursion": True}, True),
        ({"scan_depth": None, "exclude_recursion": False, "triggers": [], "sticky": 0}, False),
    ],
)
def test_a_rule_of_an_entry_that_is_not_followed_is_named(imported, settings, named):
    left_out = imported(book({"keys": ["a"], "extensions": settings})).left_out
    assert any("lore entries" in line for line in left_out) == named


def archive(members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", method) as file:
        for name, content in members.items():
            file.writestr(name, content)
    return packed.getvalue()


@pytest.mark.parametrize("picture", [b"", b"\xff\xd8\xff\xe0 a JPEG \xff\xd9"])
def test_a_charx_archive_gives_the_character_of_its_card(imported, picture):
    members = {"assets/icon/a.png": "", "card.json": json.dumps(card(3)), "module.risum": "x"}
    result = imported(picture + archive(members))
    assert result.character == imported(card(3)).character
    assert result.left_out[-1].startswith("module.risum")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (archive({"other.json": "{}"}), "not a CHARX archive"),
        (archive({"card.json": " " * 50_000_000}), "over the limit"),
        (archive({"card.json": "{}"}, zipfile.ZIP_BZIP2), "unusual way"),
        (archive({"card.json": "{12}"}, zipfile.ZIP_STORED).replace(b"{12}", b"{13}"), "damaged"),
    ],
    ids=["no card", "too large", "bzip2", "damaged"],
)
def test_a_bad_archive_is_refused(imported, content, cause):
    with pytest.raises(InputError, match=cause):
        imported(content)


def test_a_large_lorebook_keeps_what_matters_most_in_its_order(imported):
    entries = [
        {"keys": [f"k{n}"], "content": "灯" * 1000, "insertion_order": -n, "priority": n}
        for n in range(100)
    ]
    result = imported(book(*entries, {"constant": True, "insertion_order": -500}))
    first, *others = result.character.lorebook.entries
    assert first.constant
    assert 20 < len(others) < 100
    assert [entry.priority for entry in others] == [*range(99, 99 - len(others), -1)]
    assert f"limits ({100 - len(others)})" in result.left_out[-1]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (picture(), "holds no character card"),
        (picture(chunk(b"chara", V1))[:-30], "damaged"),
        (picture(chunk(b"chara", V1)).replace(b"chara\0e", b"chara\0f"), "damaged"),
        (picture((b"tEXt", b"chara\0abcde")), "base64"),
        (picture((b"zTXt", b"chara\0\0" + zlib.compress(b"A" * 9_000_000))), "over the limit"),
        (b"PK\x03\x04", "card.json"),
        (b'{"name": "A",', "not valid JSON"),
        (b"[" * 100_000, "nested too deeply"),
        ([V1], "one JSON object"),
        ({"messages": []}, "no name"),
        ({"name": "a-package", "version": "1.0"}, "none of a card's fields"),
        ({"spec": "lorebook_v3", "data": {}}, "lorebook_v3"),
        ({"spec": "chara_card_v2"}, "data"),
        (card(description=["a"]), "description"),
        (card(name="n" * 81), "name"),
        (card(description="a" * 16_001), "limit is 16,000"),
        (card(creator_notes="a" * 2_000_000), "over the limit"),
        (book({"keys": ["a"] * 10_001}), "10,000 keys"),
        (book({"content": "@@exclude_keys " + "a," * 10_001}), "10,000 keys"),
        (card(name="n" * 80, description="<bot>" * 3000), "limit is 16,000"),
    ],
    ids=range(20),
)
def test_a_broken_or_oversized_card_is_refused_with_the_cause(imported, content, cause):
    with pytest.raises(InputError, match=cause):
        imported(content)


PIECES = ["{{", "}}", "char", "{{user}}:", "<START>", "@@", "/", '"""', "\\", "\n", "\r", "\ud83d"]
TEXT = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=12).map("".join)


@given(TEXT, TEXT)
def test_any_text_gives_a_file_that_reads_back_the_same(imported, text, key):
    fields = book({"keys": [key], "content": text, "use_regex": True})["data"]
    assert imported(card(3, **fields | {"description": text, "mes_example": key})).version == 3


def test_the_command_reports_and_overwrites_nothing_unasked(tmp_path):
    source, out = tmp_path / "card.png", tmp_path / "marea.toml"
    source.write_bytes(picture(chunk(b"chara", card(creator_notes="[red]Mind\x9b the fog"))))
    run = quarkmind("character", "import", source, "--out", out)
    assert "[red]Mind\ufffd the fog" in run.stdout
    assert "Left out   first_mes" in run.stdout
    out.write_text("precious")
    quarkmind("character", "import", source, "--out", out).refused("exists", "--force")
    assert out.read_text() == "precious"
    (told,) = quarkmind("character", "import", source, "--out", out, "--force", "--json").records
    assert told["character"]["name"] == read_character(out).name == "Maréa"
