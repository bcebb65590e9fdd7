import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics.pairwise import euclidean_distances, rbf_kernel

import annotrust
from annotrust.core.content import Content
from annotrust.features import FeatureSpace, chunks, frequencies, terms, text, tokenize
from annotrust.features.frequencies import Frequencies
from annotrust.features.numeric import KernelMap

TEXTS = ["the cat sat", "the cat the dog", "a dog sat", "unheard", ""]


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("It's GOOD,\u00a0no?", ["it", "'", "s", "good", ",", "no", "?"]),
        ("很好吃ok", ["很", "好", "吃", "ok"]),
        ("नमस्ते दुनिया", ["नमस्ते", "दुनिया"]),
        ("cafe\u0301 ＡＢ", ["café", "ab"]),
    ],
)
def test_tokens_in_any_script(written, expected):
    tokens = tokenize([written])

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


def made_up_texts(count, seed):
    rng = np.random.default_rng(seed)
    words = ["the", "cat", "dogs", "seventeen", "17", "!", "很好", "слово", "a", "catalogue"]
    return np.array([" ".join(rng.choice(words, rng.integers(8))) for _ in range(count)], object)


@pytest.mark.parametrize("threads", ["1", "3"])
def test_chunks_give_what_the_whole_gives(monkeypatch, threads):
    content = Content(text=made_up_texts(40, 0), text_pair=made_up_texts(40, 1))
    whole_space, whole = FeatureSpace.fit(content)
    monkeypatch.setenv("ANNOTRUST_THREADS", threads)
    monkeypatch.setattr(text, "CHUNK_CHARACTERS", 400)
    monkeypatch.setattr("annotrust.core.arrays.BLOCK_CELLS", 500)

    space, chunked = FeatureSpace.fit(content)

    assert_array_equal(space.vocabulary.terms, whole_space.vocabulary.terms)
    assert_allclose(chunked.matrix.toarray(), whole.matrix.toarray(), atol=1e-9)
    assert_allclose(chunked.dense @ chunked.dense.T, whole.dense @ whole.dense.T, atol=1e-4)


def test_the_sample_for_the_vocabulary_ignores_the_order_of_the_texts(monkeypatch):
    monkeypatch.setattr(text, "SAMPLE_TEXTS", 10)
    monkeypatch.setattr(text, "SAMPLE_CHARACTERS", 0)
    texts = made_up_texts(40, 0)

    forward, backward = text.fit_vocabulary([texts]), text.fit_vocabulary([texts[::-1]])

    assert_array_equal(forward, backward)
    assert forward.idf.max() == pytest.approx(1 + np.log(11 / 3))  # In two texts of ten.


def test_a_full_table_of_candidates_forgets_rare_terms_and_keeps_common_ones(monkeypatch):
    monkeypatch.setattr(frequencies, "MAX_CANDIDATES", 30)
    common, rare = [2000, 2001], np.arange(1000).reshape(100, 10)
    parts = (Frequencies(np.uint64([*own, *common]), np.ones(12, np.int32)) for own in rare)

    total = Frequencies.total(parts)

    assert len(total.terms) < 60
    assert_array_equal(total.commonest(2), [common, [100, 100]])


def test_only_the_start_of_an_unbroken_token_is_read():
    token = np.random.default_rng(0).bytes(50_000).hex()
    texts = np.array([token, token[: text.MAX_CHARACTERS] + " and more"], dtype=object)

    vocabulary = text.fit_vocabulary([texts])

    runs = {token[k : k + 4] for k in range(text.SPELLED_LETTERS - 3)}
    assert len(vocabulary.terms) == len(runs) + 2  # The word, alone and as the start of a text.


def test_rows_of_a_sparse_matrix_are_taken_without_a_copy():
    matrix = sparse.csr_array(np.arange(40.0).reshape(10, 4))

    rows = chunks.shared_rows(matrix, slice(2, 4))

    assert_array_equal(rows.toarray(), matrix.toarray()[2:4])
    assert np.shares_memory(rows.T.data, matrix.data)
    assert np.shares_memory(rows.T.indices, matrix.indices)


def test_kernel_features_approach_the_gaussian_kernel():
    values = np.random.default_rng(0).normal(size=(50, 3)) * [1, 100, 0.01]

    features = KernelMap.fit(values, common_scale=False).transform(values)

    standard = (values - values.mean(axis=0)) / values.std(axis=0)
    error = np.abs(features @ features.T - rbf_kernel(standard, gamma=2.5 / 3))
    assert np.median(error) < 1e-4 and error.mean() < 2e-3


@pytest.mark.parametrize("shape", [(40, 30), (500, 8)])
def test_no_landmark_is_an_item(shape):
    values = np.random.default_rng(1).normal(size=shape)
    kernel = KernelMap.fit(values, common_scale=False)

    assert euclidean_distances(kernel.landmarks, kernel.standardize(values)).min() > 0.1


def test_a_saved_space_places_items_as_before_whatever_their_column_order():
    numbers, texts = np.random.default_rng(0).normal(size=(5, 2)), np.array(TEXTS, dtype=object)
    space, before = FeatureSpace.fit(Content(text=texts, numbers=numbers, number_names=("a", "b")))
    loaded = FeatureSpace.from_arrays(space.arrays())

    after = loaded.transform(Content(text=texts, numbers=numbers[:, ::-1], number_names=("b", "a")))

    assert_allclose(after.matrix.toarray(), before.matrix.toarray(), atol=1e-9)
    assert_allclose(after.dense, before.dense, atol=1e-9)
    with pytest.raises(annotrust.InputError, match="'a', 'b'"):
        loaded.transform(Content(text=texts))
