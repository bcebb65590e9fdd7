"""Helpers for tests: small tables, and the shared data where it is present."""

from pathlib import Path

import pandas as pd
import pytest

from annotrust import DownloadError, MissingExtraError

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared"


def shared(relative):
    """A path under the folder of third-party data, or a skip when that is absent."""
    path = SHARED / relative
    if not path.exists():
        pytest.skip(f"needs third-party data that is not in the repository: ../shared/{relative}")
    return path


def long_table(*rows):
    """Annotations from one string per item: a character per annotator, and `.` for no answer."""
    records = [
        (f"i{i}", f"a{j}", label)
        for i, row in enumerate(rows)
        for j, label in enumerate(row)
        if label != "."
    ]
    return pd.DataFrame(records, columns=["item", "annotator", "label"])


def accuracy(result, gold):
    """The share of a Series or CSV file of gold labels that `result` gets right."""
    if not isinstance(gold, pd.Series):
        gold = pd.read_csv(gold, dtype=str, keep_default_na=False).set_index("item")["label"]
    gold = gold[gold.index.isin(result.items.index)]
    return float((result.items["label"][gold.index].to_numpy() == gold.to_numpy()).mean())


def hub_encoder(name="sentence-transformers/all-MiniLM-L6-v2"):
    """The name of a small encoder for sentences or images, or a skip when it cannot be fetched."""
    from annotrust.features.encoders import load_encoder
    from annotrust.features.image_encoders import load_image_encoder

    try:
        load_encoder(name, "cpu") if "sentence" in name else load_image_encoder(name, None)
    except (DownloadError, MissingExtraError) as error:
        pytest.skip(f"needs a pretrained model: {error}")
    return name
