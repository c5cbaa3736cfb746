from hypothesis import given
from hypothesis import strategies as st

from quarkmind.sinks.discord.sink import split_message


def test_it_prefers_paragraphs_then_sentences():
    assert split_message("One two. Three\n\nfour five. Six seven eight", 24) == [
        "One two. Three",
        "four five.",
        "Six seven eight",
    ]


def test_a_code_block_that_fits_a_message_is_never_cut():
    block = "```py\na = 1\n\nb = 2\n```"
    assert split_message(f"Try this, then tell me:\n{block}", 30) == [
        "Try this, then tell me:",
        block,
    ]


def test_a_longer_block_is_closed_and_opened_again_with_its_indentation():
    code = [f"    line_{n} = {n}" for n in range(300)]
    parts = split_message("```python\n" + "\n".join(code) + "\n```")
    assert len(parts) == 3
    assert all(part.startswith("```python\n") and part.endswith("\n```") for part in parts)
    assert [line for part in parts for line in part.split("\n")[1:-1]] == code


@given(
    st.lists(
        st.sampled_from(["word", " ", "\n", "\n\n", ". ", "```\n", "x" * 70, "語。"]), max_size=90
    )
)
def test_every_part_fits_and_no_word_is_lost(pieces):
    text = "".join(pieces)
    parts = split_message(text, 60)
    assert all(0 < len(part) <= 60 for part in parts)

    def letters(written):
        return "".join(written.replace("`", "").split())

    assert letters("".join(parts)) == letters(text)
