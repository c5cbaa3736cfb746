"""The quick way with ASCII gives what the patterns give."""

import re

from hypothesis import given
from hypothesis import strategies as st

from quarkmind.model.words import terms, words

ascii_text = st.text(st.characters(codec="ascii"))


@given(ascii_text)
def test_words_of_ascii_are_those_of_the_pattern(text):
    assert words(text) == re.findall(r"\w+", text.casefold())


@given(ascii_text)
def test_a_mark_from_outside_ascii_changes_no_term(text):
    assert terms(text) == terms(f"{text} …")
