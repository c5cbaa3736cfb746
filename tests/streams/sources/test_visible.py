"""What a page's reader would not see is never indexed."""

import pytest

from quarkmind.streams.sources.pages.formats import read_passages
from tests.support.knowledge import page, pdf

SEEN = "Refunds take five days."
IN_HTML = [
    "<!-- secret -->",
    "<!-- a\nsecret -->",
    "<span hidden>secret</span>",
    '<span style="color: red; DISPLAY : none">secret</span>',
    '<span style="font-size:0">secret</span>',
    "\n\n<div hidden>\n\n# secret\n\nsecret\n\n</div>",
    "\n\n<style>.staff, #x { visibility: hidden }</style>\n<p class='staff'>secret</p>",
    "\n\n<style>@media screen { .s { display: none } } p { display: block }</style>"
    "<p class='s'>secret</p>",
    "\n\n<div>\n<!-- a\n\nsecret -->\n</div>",
    "\n\n<script>secret</script><template>secret</template><dialog>secret</dialog>",
    '<i style="left: -9999px">secret</i><i style="color:rgba(0, 0, 0, 0)">secret</i>',
    '<i style="color:#fff; background:#FFF">secret</i><video>secret</video>',
    '<img alt="secret" src="secret.png"><input type="hidden" value="secret">',
]
IN_MARKDOWN = [
    "\n\n[//]: # (secret)",
    '\n\n[comment]: <> "secret"',
    "\n\n- a list <!-- secret -->\n\n> a quote <!-- secret -->",
    "\n\n| a |\n|---|\n| b <!-- secret --> |",
    "\n\n## A heading <!-- secret -->\nText",
    "<!-- a\n\nsecret -->",
    "{/* secret */}",
    "{/* a\n\nsecret */}",
    "\n\n{% comment %}\n\nsecret\n\n{% endcomment %}",
    "\n\n!!! note\n    One\n\n    Two <!-- secret -->",
    "\n\n{\n/* secret */\n}",
    "{# secret #} {#secret two#} {#- secret -#}",
]


def read(tmp_path, name, content):
    passages = read_passages(page(tmp_path, name, content))
    return "\n".join(f"{one.heading}\n{one.text}" for one in passages)


@pytest.mark.parametrize(
    ("name", "hidden"),
    [
        *((name, one) for one in IN_HTML for name in ("a.html", "a.md")),
        *(("a.md", one) for one in IN_MARKDOWN),
        ("a.mdx", "\n\nimport secret from './secret'\n\nexport const code = 'secret'"),
        ("a.rst", "\n\n.. secret\n   and secret\n\n   secret"),
        ("a.rst", "\n\n..\n   secret"),
        ("a.rst", "\n\n.. todo:: secret\n\n.. [a secret]\n\n- .. secret\n\n.. index:: secret"),
        ("a.mdx", "\n\n<Tab>\n    One\n\n    Two {/* secret */}\n</Tab>"),
        ("a.mdx", '<span style={{display: "none"}}>secret</span>'),
        ("a.mdx", "\n\nimport {\n  secret,\n} from 'a'\nexport const b = {\n\n  c: 'secret',\n}"),
        ("a.mdx", '<b style="display:none">secret</b><i style={{visibility: "hidden"}}>secret</i>'),
        ("a.mdx", "\n\n<Box hidden>\n<Box>a</Box>\nsecret\n</Box>"),
        ("a.html", "<div hidden><main>secret</main></div>"),
        ("a.mdx", "{false && <p>it's a secret</p>}"),
        ("a.mdx", '\n\n<Card\n  icon="secret"\n\n  onClick={() => secret > 1}\n>\nA card\n</Card>'),
        ("a.mdx", "\n\n<Box hidden>\n\nsecret\n\n</Box>"),
        ("a.md", "\n\nimport secret from '@theme/Tabs';\n\n<Tabs groupId='secret'>A</Tabs>"),
        ("a.md", '{% hint style="secret" %} {{< figure src="secret" >}}'),
        ("a.md", "![a](data:image/svg+xml;base64,secret) `data:image/png;base64,secret`"),
        ("a.rst", "\n\n.. raw:: html\n\n   secret\n\n.. only:: staff\n\n   secret"),
        ("a.rst", "\n\n.. _secret:\n\n.. toctree::\n   :hidden:\n\n   secret"),
    ],
)
def test_hidden_text_is_left_out_and_the_rest_stays(tmp_path, name, hidden):
    text = read(tmp_path, name, f"{SEEN} {hidden}\n\nAsk at the desk.")
    assert SEEN in text
    assert "Ask at the desk." in text
    assert "secret" not in text


@pytest.mark.parametrize(
    "matter",
    ["---\n# a note\nkey: secret\n---", "---\n'a key': secret\n---", "+++\nkey = 'secret'\n+++"],
)
def test_so_is_front_matter(tmp_path, matter):
    assert read(tmp_path, "a.md", f"{matter}\n{SEEN}").strip() == SEEN


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("a.md", "Write `<!-- this -->` or `{/* that */}`."),
        ("a.md", "```html\n<p hidden>a</p> <!-- this --> {# that #}\n\n  ${#array} {/* b */}\n```"),
        ("a.md", "Set the <title> first.\n\nThen add a <script> tag."),
        ("a.md", "Intro.\n\nPush to <main>, or use /ban <user> <reason>.\n\nEnd."),
        ("a.md", "Use /ban <user id> <reason text>."),
        ("a.md", "A comment starts with <!-- and so on."),
        ("a.md", "1. One\n2. **Two**, with [a link](https://example.org/a)\n   - nested"),
        ("a.mdx", "Use `<Tab x={1}>`.\n\n```js\nimport a from 'a'\n\n<Tab>{a}</Tab>\n```"),
        ("a.md", "```js\nimport a from 'a'\n:::\n```\n\nA set is written {1, 2}."),
    ],
)
def test_what_a_reader_sees_stays_as_it_is(tmp_path, name, shown):
    assert read(tmp_path, name, shown).strip() == shown


@pytest.mark.parametrize("tag", ["collapse-text hidden", 'div role="tabpanel" hidden', "details"])
def test_so_does_what_a_click_unfolds(tmp_path, tag):
    assert SEEN in read(tmp_path, "a.md", f"<{tag}>\n\n{SEEN}\n\n</{tag.split()[0]}>")


@pytest.mark.parametrize(
    "html",
    [
        f'<p class="hidden md:block">{SEEN}</p>',
        f"<style>.t{{display:none}}.t.on{{display:block}}</style><p class='t on'>{SEEN}</p>",
        f"<style>@media print {{ p {{ display: none }} }}</style><p>{SEEN}</p>",
        f'<style media="print">p {{ display: none }}</style><p>{SEEN}</p>',
        f'<p style="opacity:0; animation: appear 1s forwards">{SEEN}</p>',
        f'<p style="color:inherit; background:inherit">{SEEN}</p>',
        f'<div style="font-size:0"><p style="font-size:1rem">{SEEN}</p></div>',
    ],
)
def test_and_what_another_style_shows(tmp_path, html):
    assert SEEN in read(tmp_path, "a.html", html)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.md", f"## Set-up {{#set.up}}\n{SEEN}\n\nWrite `{{# a #}}`."),
        ("a.md", f'{{% tab title="{SEEN}" %}}\nOne\n{{% endtab %}}'),
        ("a.mdx", f'<ParamField path="{SEEN}">One</ParamField>'),
        ("a.rst", f".. only:: not latex\n\n   {SEEN}"),
        ("a.rst", f".. only:: html or text\n\n   {SEEN}"),
    ],
)
def test_and_what_a_generator_shows(tmp_path, name, text):
    assert SEEN in read(tmp_path, name, text)


def test_an_escaped_comment_is_text(tmp_path):
    assert SEEN in read(tmp_path, "a.md", f"Open with \\<!--\n\n{SEEN}\n\nSettings --> Privacy")


def picture(matrix):
    return f"q {matrix} cm BI /W 1 /H 1 /BPC 8 /CS /G ID a EI Q"


@pytest.mark.parametrize("elsewhere", ["", "72 750 400 1 re f", picture("20 0 0 20 500 760")])
@pytest.mark.parametrize("style", ["3 Tr", "1 1 1 rg", "1 g", "0 -900 Td"])
def test_a_pdfs_invisible_text_is_left_out(tmp_path, style, elsewhere):
    file = pdf(f"{SEEN}) Tj ET {elsewhere} BT /F1 12 Tf 72 300 Td {style} (secret")
    text = read(tmp_path, "a.pdf", file)
    assert (SEEN in text, "secret" in text) == (True, False)


@pytest.mark.parametrize(
    ("ground", "style"), [("0 g 50 280 300 50 re f", "1 g"), (picture("612 0 0 792 0 0"), "3 Tr")]
)
def test_but_not_white_text_on_a_dark_ground_nor_that_of_a_scan(tmp_path, ground, style):
    file = pdf(f"A) Tj ET {ground} BT /F1 12 Tf 72 300 Td {style} (headline")
    assert "headline" in read(tmp_path, "a.pdf", file)


@pytest.mark.parametrize("name", ["a.md", "a.txt", "a.html"])
def test_fifty_thousand_unclosed_fences_are_read(tmp_path, name):
    assert read(tmp_path, name, "```a\n" * 50_000).count("```a") >= 49_999
