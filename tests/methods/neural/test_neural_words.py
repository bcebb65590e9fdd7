import gzip

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from annotrust import InputError
from annotrust.features.encoders import load_encoder
from annotrust.methods.neural.words import MAX_LENGTH, pretrained_words
from tests.support import hub_encoder

VECTORS = {"the": [9, 9], "Café": [1, 2], "café": [7, 7], "dog": [3, 0.625]}
GLOVE = "".join(f"{word} {x} {y}\n" for word, (x, y) in VECTORS.items()).encode()
BINARY = b"4 2\n" + b"".join(
    word.encode() + b" " + np.array(vector, "<f4").tobytes() + b"\n"
    for word, vector in VECTORS.items()
)
FILES = {
    "glove.txt": GLOVE.replace(b"dog", b"dog house 5 5\ndog"),
    "word2vec.vec": b"4 2\n" + GLOVE.replace(b"\n", b" \r\n"),
    "word2vec.bin": BINARY,
    "word2vec.bin.gz": gzip.compress(BINARY),
}


@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_vectors(tmp_path, name):
    (tmp_path / name).write_bytes(FILES[name])

    words = pretrained_words(np.array(["Dog, unknown CAFÉ", "", "dog"]), str(tmp_path / name))

    expected = [[[3, 0.625], [1, 2]], [[0, 0], [0, 0]], [[3, 0.625], [0, 0]]]
    assert_array_equal(words.table[words.sequences], expected)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("absent.txt", None, "No such file"),
        ("empty.txt", b"", "does not start with a word"),
        ("ragged.txt", b"the 1 2\ndog 1\n", "'dog' has 1 numbers, not 2"),
        ("prose.txt", b"the dog barks\n", "could not convert"),
        ("nan.txt", b"dog 1 nan\n", "not finite"),
        ("cut.bin", BINARY[:-5], "ends after 3 of its 4 words"),
        ("cut.txt.gz", gzip.compress(GLOVE)[:-12], "ended before"),
    ],
)
def test_a_faulty_file_is_named(tmp_path, name, content, message):
    if content is not None:
        (tmp_path / name).write_bytes(content)

    with pytest.raises(InputError, match=f"{name}: .*{message}"):
        pretrained_words(np.array(["dog"]), str(tmp_path / name))


def test_a_model_lends_its_token_table():
    name = hub_encoder()
    module = load_encoder(name, "cpu")[0]

    words = pretrained_words(np.array(["two dogs", "dogs " * 300], dtype=object), name)

    rows = module.tokenizer.convert_tokens_to_ids(["two", "dogs"])
    table = module.auto_model.embeddings.word_embeddings.weight.detach()
    assert_array_equal(words.table[words.sequences[0, :2]], table[rows])
    assert words.sequences.shape == (2, MAX_LENGTH)
