import math
import random

import pytest

from quarkmind.model.knowledge.records import Passage, pack_vector, unpack_vector
from quarkmind.model.words import terms
from quarkmind.stores.text_index import TextIndex


def index_of(rows):
    index = TextIndex()
    for number, row in rows.items():
        index.put(number, row)
    return index


@pytest.mark.parametrize("seed", range(3))
def test_an_index_that_was_edited_answers_as_one_that_is_rebuilt(seed):
    chance, rows, edited = random.Random(seed), {}, TextIndex()

    def some_words(step):  # the vocabulary drifts, so that terms fall out of use
        return [f"w{step // 4 + chance.randrange(12)}x" for _ in range(chance.randint(1, 6))]

    def vector():
        return pack_vector([chance.uniform(-1, 1) for _ in range(4)])

    for step in range(600):
        number, scope = chance.randrange(30), chance.choice("ab")
        row = Passage(origin="", text=" ".join(some_words(step)), scope=scope, vector=vector())
        rows[number] = row if chance.random() < 0.7 else None
        edited.put(number, rows[number])
        if step % 7 == 0:
            query, wanted = dict.fromkeys(some_words(step), 1), unpack_vector(vector())
            rebuilt = index_of({n: row for n, row in sorted(rows.items()) if row})
            for ask in (
                lambda i: i.search(query, ["a"], 5),  # noqa: B023
                lambda i: i.search_both(query, wanted, None, 5),  # noqa: B023
            ):
                assert list(ask(edited).items()) == list(ask(rebuilt).items())


def test_scores_are_those_of_bm25_in_merged_and_new_rows_whatever_was_asked_before():
    chance, index, rows = random.Random(1), TextIndex(), []

    def bm25(query, row):
        damping = 1.2 * (0.25 + 0.75 * len(row) * len(rows) / sum(map(len, rows)))
        return sum(
            weight
            * math.log((len(rows) + 1) / (sum(term in other for other in rows) + 0.5))
            * (2.2 * row.count(term) / (row.count(term) + damping))
            for term, weight in query.items()
        )

    for more in (200, 20):
        for _ in range(more):
            text = " ".join(f"w{chance.randrange(30)}x" for _ in range(chance.randint(1, 9)))
            index.put(len(rows), passage := Passage(origin="", text=text))
            rows.append(passage.index_entry()[0])
        for query in ({"w1x": 1, "w2x": 0.3, "unknown": 1}, {"w2x": 2}, {"w3x": 1}, {}):
            expected = [bm25(query, row) for row in rows]
            assert index.scores(query, range(len(rows))) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    ("question", "answer", "other"),
    [
        ("who INSTALLED the café's routers?", "Installing a cafe router", "Who is there?"),
        ("怎么重置密码？", "如需重置密码，请打开设置页面。", "退款需要五个工作日。"),
        (
            "パスワードの変更方法は？",
            "設定画面でパスワードを変更できます。",
            "返金には五日かかります。",
        ),
        ("비밀번호를 어떻게 바꾸나요?", "비밀번호는 설정에서 바꿉니다.", "환불은 오일 걸립니다."),
        ("पासवर्ड कैसे बदलें", "पासवर्ड सेटिंग में है", "पैसा वापस मिलेगा"),
    ],
)
def test_words_are_found_in_any_form_and_script(question, answer, other):
    index = index_of({n: Passage(origin="", text=text) for n, text in enumerate((other, answer))})
    assert list(index.search(dict.fromkeys(terms(question), 1), None, 5)) == [1]
