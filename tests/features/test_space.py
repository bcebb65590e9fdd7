import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics.pairwise import rbf_kernel

import annotrust
from annotrust.core.content import Content
from annotrust.features import FeatureSpace, terms, tokenize
from annotrust.features.numeric import KernelMap

TEXTS = ["the cat sat", "the cat the dog", "a dog sat", "unheard", ""]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("It's GOOD,\u00a0no?", ["it", "'", "s", "good", ",", "no", "?"]),
        ("很好吃ok", ["很", "好", "吃", "ok"]),
        ("नमस्ते दुनिया", ["नमस्ते", "दुनिया"]),
        ("cafe\u0301 ＡＢ", ["café", "ab"]),
    ],
)
def test_tokens_in_any_script(text, expected):
    tokens = tokenize([text])

    assert tokens.words[tokens.word].tolist() == expected


def test_tf_idf_matches_scikit_learn():
    found = terms.words(tokenize(TEXTS))

    ours = terms.Vocabulary.fit(found, len(TEXTS)).weigh(found, len(TEXTS))

    theirs = TfidfVectorizer(min_df=2, sublinear_tf=True).fit_transform(TEXTS)
    assert_allclose((ours @ ours.T).toarray(), (theirs @ theirs.T).toarray())


def test_runs_of_letters_do_not_cross_texts():
    runs = terms.letter_runs(tokenize(["ab-cd", "x", "b cd"]), 3)

    assert runs.text.tolist() == [0, 0, 2]
    assert runs.term[1] == runs.term[2] != runs.term[0]


def test_kernel_features_reproduce_the_gaussian_kernel():
    values = np.random.default_rng(0).normal(size=(50, 3)) * [1, 100, 0.01]

    features = KernelMap.fit(values, common_scale=False).transform(values)

    standard = (values - values.mean(axis=0)) / values.std(axis=0)
    assert_allclose(features @ features.T, rbf_kernel(standard, gamma=2.5 / 3), atol=1e-3)


def test_a_saved_space_places_items_as_before_whatever_their_column_order():
    numbers, texts = np.random.default_rng(0).normal(size=(5, 2)), np.array(TEXTS, dtype=object)
    space, before = FeatureSpace.fit(Content(text=texts, numbers=numbers, number_names=("a", "b")))
    loaded = FeatureSpace.from_arrays(space.arrays())

    after = loaded.transform(Content(text=texts, numbers=numbers[:, ::-1], number_names=("b", "a")))

    assert_allclose(after.matrix.toarray(), before.matrix.toarray(), atol=1e-9)
    assert_allclose(after.dense, before.dense, atol=1e-9)
    with pytest.raises(annotrust.InputError, match="'a', 'b'"):
        loaded.transform(Content(text=texts))
