from hypothesis import given
from hypothesis import strategies as st

from kiidweb.core.difference import word_difference

TEXTS = st.lists(st.sampled_from(["Buys", "bonds.", "shares", "euro!", "\n"])).map(" ".join)


@given(TEXTS, TEXTS)
def test_a_difference_holds_both_texts_word_for_word(before, after):
    pieces = word_difference(before, after)
    for text, other in ((before, "added"), (after, "removed")):
        assert " ".join(p.text for p in pieces if p.kind != other).split() == text.split()


def test_one_changed_word_in_a_long_text_is_one_change():
    sentences = [f"Limit {number} is five percent." for number in range(15_000)]
    before = " ".join(sentences)
    pieces = word_difference(before, before.replace("7000 is five", "7000 is ten"))
    assert [piece for piece in pieces if piece.kind != "same"] == [
        ("removed", "five"),
        ("added", "ten"),
    ]
