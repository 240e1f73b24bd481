"""The encoding of text, and of items that are added to an encoding."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from recsys_core.data.dataset import Feature
from recsys_core.splits import ngrams
from recsys_core.splits.encoding import encode, with_more_items
from recsys_core.splits.ngrams import NGrams
from recsys_core.splits.texts import Texts
from tests.titled import title
from tests.training.builders import split_of

any_texts = st.lists(
    st.none() | st.text("ab 茶碗é.", max_size=12) | st.text(max_size=5), max_size=9
)


def cosines(texts):
    vectors = NGrams.of(texts).vectors(texts)
    return (vectors @ vectors.T).toarray()


def test_the_vectors_are_those_that_saved_models_rely_on():
    """By the definition, written out: n-grams of 2 to 6 characters that two texts share."""
    texts = ["red tea pot", "red tea cup", "tea tea", "old pot", "赤い急須", "古い急須"]
    grams = [
        [f" {t} "[a : a + n] for n in range(2, 7) for a in range(len(t) + 3 - n)] for t in texts
    ]
    counts = np.array([[own.count(g) for g in sorted(set().union(*grams))] for own in grams])
    counts = counts[:, (counts > 0).sum(0) > 1]
    rarity = np.sqrt(1 + np.log(7 / (1 + (counts > 0).sum(0))))
    plain = (counts > 0) * (1 + np.log(counts.clip(1))) * rarity
    plain /= np.linalg.norm(plain, axis=1, keepdims=True)
    np.testing.assert_allclose(cosines(texts), plain @ plain.T, atol=1e-6)


def test_case_width_and_punctuation_do_not_count():
    assert cosines(["ＴＥＡ-Pot!", "tea pot", "ｶｯﾌﾟ", "カップ"])[[0, 2], [1, 3]] == pytest.approx(1)


def test_a_long_text_keeps_its_weightiest_ngrams(monkeypatch):
    texts = [" ".join(map(title, range(n, n + 40))) for n in range(5)]
    whole = NGrams.of(texts).vectors(texts)
    assert set(np.diff(whole.indptr)) == {ngrams.MOST_PER_TEXT}
    monkeypatch.setattr(ngrams, "CHARACTERS_PER_BLOCK", 100)
    assert (NGrams.of(texts).vectors(texts) != whole).nnz == 0


@settings(max_examples=40, deadline=None, derandomize=True)
@given(any_texts.filter(len), any_texts)
def test_items_with_no_rows_change_nothing_for_the_others(old, new):
    own = Texts(old, np.ones(len(old), bool))
    wider = own.with_more(new)
    np.testing.assert_array_equal(wider.vectors[0][: len(old)].toarray(), own.vectors[0].toarray())
    (rows, index, weight), more = own.nearest_landmarks(3), wider.nearest_landmarks(3)
    assert more[0] == rows and np.isfinite(more[2]).all()
    np.testing.assert_array_equal(more[1][: len(old)], index)
    np.testing.assert_array_equal(more[2][: len(old)], weight)


def test_added_items_are_encoded_as_items_with_no_rows_are():
    features = [
        Feature("item", "kind", "categorical", [*"abab", "b", "z", None]),
        Feature("item", "tags", "multi-valued", ["x", "y", "x|y", "w", "w|x|y", "z|y", None]),
        Feature("item", "price", "numeric", [1.0, 2.5, None, 7.0, 3.0, 500.0, None]),
        Feature("item", "title", "text", [*map(title, (0, 1, 4, 5, 8)), "qq", None]),
    ]
    rows, names = [(0, 0), (1, 0), (0, 1), (1, 2), (1, 3)], [each.name for each in features]
    whole = split_of(rows, rows, rows, features, items=7)
    first = split_of(rows, rows, rows, [replace(f, values=f.values[:4]) for f in features])
    added = with_more_items(encode(first, None, names), whole.catalogue)
    for own, expected in zip(added.fields, encode(whole, None, names).fields, strict=True):
        assert (own.first_row, own.row_count) == (expected.first_row, expected.row_count)
        np.testing.assert_array_equal(own.index, expected.index)
        np.testing.assert_allclose(own.weight, expected.weight, atol=1e-6)
