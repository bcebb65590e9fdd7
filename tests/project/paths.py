"""Files in folders, as teams keep them."""

import json

import numpy as np
import pandas as pd
import pytest

import annotrust
from annotrust import InputError

PEOPLE = ["ann", "bob"]
FORMATS = {"yolo": "boxes", "voc": "boxes", "brat": "spans"}
each_format = pytest.mark.parametrize("format", FORMATS)


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def tables(folder, **items):
    """A table of these items for each name, in which `__` stands for a slash."""
    for name, own in items.items():
        rows = pd.DataFrame({"item": list(own), "label": ["cat", "dog"] * (len(own) // 2)})
        write(folder / f"{name.replace('__', '/')}.csv", rows.to_csv(index=False))
    return folder


def draw(format, folder, scene, names=range(6), shift=0):
    """A file per item, with one mark whose place follows from the `scene` and the item's name."""
    for name in names:
        x, y = np.random.default_rng(list(f"{scene}{name}".encode())).integers(0, 16, 2) * 5
        x, path = x + shift, folder / str(name)
        if format == "yolo":
            write(path.with_suffix(".txt"), f"0 {(x + 5) / 100} {(y + 5) / 100} 0.1 0.1")
        elif format == "voc":
            box = f"<xmin>{x}</xmin><ymin>{y}</ymin><xmax>{x + 10}</xmax><ymax>{y + 10}</ymax>"
            thing = f"<object><name>a</name><bndbox>{box}</bndbox></object>"
            write(path.with_suffix(".xml"), f"<annotation>{thing}</annotation>")
        else:
            write(path.with_suffix(".txt"), "a " * 100 + f"{scene}{name}")
            write(path.with_suffix(".ann"), f"T1\tA {2 * x} {2 * x + 9}\ta a a a a")
    return folder


def export(folder, name, items, label):
    result = [{"from_name": "pet", "type": "choices", "value": {"choices": [label]}}]
    done = [{"completed_by": 1, "result": result}]
    tasks = [{"id": k, "data": {"text": f"Text {k}"}, "annotations": done} for k in items]
    return write(folder / f"{name}.json", json.dumps(tasks))


def offered(source, **options):
    with pytest.raises(InputError) as caught:
        annotrust.read(source, **options)
    return [" ".join(flags) for flags, *_ in caught.value.offers]
