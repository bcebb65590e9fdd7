"""The public sets of comparisons, from small files in their originals' layouts."""

import pandas as pd

import annotrust
from annotrust import datasets
from tests.datasets.originals import serving

ORIGINALS = {
    "readability": [b"1 2 3\r\n2 2 1\r\n", b"1 4\n2 12\n3 7\n"],
    "population": [b"1 2.0 3.0\n2 2.0 1.0\n", b"3.0\n1.0\n2.0\n"],
}
GOLD = {"readability": [4, 12, 7], "population": [1, 3, 2]}


def test_each_layout_becomes_ours(tmp_path):
    with serving(ORIGINALS, tmp_path):
        found = {name: datasets.get(name) for name in ORIGINALS}

    for name, gold in GOLD.items():
        answers = annotrust.read(found[name].annotations, answer="pair").to_frame()
        assert answers.to_numpy().tolist() == [["1", "2", "3", "2"], ["2", "2", "1", "2"]]
        assert pd.read_csv(found[name].gold).set_index("item")["label"].to_dict() == dict(
            enumerate(gold, 1)
        )
