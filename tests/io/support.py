"""A small set of votes, and helpers to save and read it."""

import annotrust

VOTES = [
    ("t1", "ann", "yes"),
    ("t1", "bob", "yes"),
    ("t2", "ann", "no"),
    ("t2", "bob", "yes"),
    ("t3", "ann", "no"),
    ("t3", "bob", "no"),
]
TEXTS = {"t1": 'A "fine", warm café', "t2": "Two\nlines; no more", "t3": "Cold and late"}
LONG = "item,annotator,label\n" + "".join(",".join(vote) + "\n" for vote in VOTES)
WIDE = "item,ann,bob\nt1,yes,yes\nt2,no,yes\nt3,no,no\n"


def votes(data):
    return sorted(data.to_frame().itertuples(index=False, name=None))


def said(data, words):
    return any(words in warning for warning in data.warnings)


def gold_of(data):
    return dict(zip(data.items[data.has_gold], data.classes[data.gold[data.has_gold]], strict=True))


def save(folder, content, name="input.csv"):
    path = folder / name
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def read_text(folder, content, name="input.csv", **options):
    return annotrust.read(save(folder, content, name), **options)
