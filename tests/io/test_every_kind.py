"""Random answers of every kind, in every layout that it can have, among other columns."""

import json
import re
from collections import Counter
from io import StringIO

import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import annotrust
from annotrust import InputError
from annotrust.cli import main
from tests.io.layouts import PEOPLE, THINGS, offered, read_with


class Job:
    """`cells` has a row per item and a column per annotator, and `about` the items' own columns."""

    def __init__(self, answer, seed):
        self.answer, self.rng = answer, np.random.default_rng(seed)
        self.n, size = self.pick([24, 60]), self.rng.integers(3, 6)
        self.people = self.pick([PEOPLE[:size], [f"rater{k + 1}" for k in range(size)]])
        truth = self.rng.integers(4, size=(self.n, 1))
        noise = self.rng.integers(4, size=(self.n, size))
        codes = np.where(self.rng.random(noise.shape) < 0.7, truth, noise)
        self.cells = pd.DataFrame(np.array(self.spellings(), object)[codes], columns=self.people)
        number = np.arange(self.n)
        self.about = pd.DataFrame({self.pick(["item", "clip_id"]): [f"t{k}" for k in number]})
        if self.rng.random() < 0.4:
            parts = {
                "doc_id": [f"d{k // 3}" for k in number],
                "system": np.resize([*"xyz"], self.n),
            }
            self.about = pd.DataFrame(parts)
        if answer == "pair":
            sides = self.rng.permuted(np.tile(THINGS, (self.n, 1)), axis=1)
            self.about[self.pick([["left", "right"], ["model_a", "model_b"]])] = sides[:, :2]
        if answer == "spans":
            self.about["text"] = [f"Mira met Ola on day {k}." for k in number]

    def pick(self, options):
        return options[self.rng.integers(len(options))]

    def spellings(self):
        mira, ola = [0, 4, "PER"], [9, 12, "LOC"]
        return {
            "choice": ["cat", "dog", "bird", "fish"],
            "rating": self.pick([["1", "2", "3", "4"], ["0.5", "1.5", "2", "3.5"]]),
            "multi": ["cost", "cost|trust", "speed|trust", "(none)"],
            "pair": ["left", "right", "tie", "left"],
            "spans": [json.dumps(spans) for spans in ([], [mira], [ola], [mira, ola])],
            "text": ["the cat sat", "The cat sat down.", "a bird sang", "one fish, two fish"],
            "boxes": ["(none)", "cat 1,2,30,40", "dog 50,2,9,9.5", "cat 1,2,30,40; dog 50,2,9,9"],
        }[self.answer]

    def with_strays(self, table):
        n = len(table)
        strays = {
            "posted": pd.date_range("2024-05-01", periods=n, freq="37min").astype(str),
            "seconds": self.rng.uniform(2, 90, n).round(1),
            "comment": self.rng.choice(["", "", "", "hard to tell from this"], n),
        }
        return table.assign(**{k: v for k, v in strays.items() if self.rng.random() < 0.4})

    def rows(self, cells=None):
        cells = (self.cells if cells is None else cells).stack().rename("label")
        return self.about.join(cells.rename_axis([None, "annotator"]).reset_index(level=1))

    @property
    def expected(self):
        """As read from the plainest table there is."""
        rows = self.rows().rename(columns={"model_a": "left", "model_b": "right"})
        rows = rows.filter(["annotator", "label", "left", "right", "text"]).assign(item=rows.index)
        return annotrust.read(rows, answer=self.answer)


def long(job, rows=None):
    rows = job.rows() if rows is None else rows
    names = {"annotator": job.pick(["annotator", "worker_id", "who"])}
    names["label"] = job.pick(["label", "answer"])
    return job.with_strays(rows.rename(columns=names).sample(frac=1, random_state=job.rng))


def question_column(job):
    other = job.cells.sample(frac=1, random_state=job.rng).reset_index(drop=True)
    name = job.pick(["question", "criterion"])
    parts = job.rows().assign(**{name: "tone"}), job.rows(other).assign(**{name: "wit"})
    return long(job, pd.concat(parts))


def a_row_per_part(job):
    rows = job.rows().reset_index(drop=True)
    if job.answer == "multi":
        return long(job, rows.assign(label=rows["label"].str.split("|")).explode("label"))
    rows = rows.assign(label=rows["label"].map(json.loads)).explode("label")
    parts = [cell if isinstance(cell, list) else ["", "", ""] for cell in rows["label"]]
    rows[["start", "end", "label"]] = np.array(parts, object)
    return long(job, rows)


def boxes(job):
    rows = job.rows().reset_index(drop=True)
    ticks = rows.pop("label").str.get_dummies("|").drop(columns="(none)")
    return long(job, rows.join(ticks))


def wide(job):
    return job.with_strays(job.about.join(job.cells))


def transposed(job):
    table = job.cells.T.add_prefix("item ").rename_axis("respondent").reset_index()
    return job.with_strays(table)


def slots(job):
    order = job.rng.permuted(np.tile(np.arange(len(job.people)), (job.n, 1)), axis=1)
    table = job.about.copy()
    for k, who in enumerate(order.T, 1):
        table[f"label_{k}"] = job.cells.to_numpy()[np.arange(job.n), who]
        table[f"worker_{k}"] = np.array(job.people)[who]
    return job.with_strays(table)


def lists(job):
    labels = [json.dumps(list(row)) for row in job.cells.to_numpy()]
    return job.with_strays(job.about.assign(labels=labels, annotators=json.dumps(job.people)))


ALL = ("choice", "rating", "multi", "pair", "spans")
LAYOUTS = {
    long: ALL,
    question_column: ALL,
    wide: ALL,
    slots: ALL,
    transposed: ("choice", "rating", "multi"),
    lists: ("choice", "rating", "pair"),
    a_row_per_part: ("multi", "spans"),
    boxes: ("multi",),
}
CASES = [(write, answer) for write, answers in LAYOUTS.items() for answer in answers]


def by_item(data):
    """What was said of each item, whatever it is called."""
    frame = data.to_frame().astype(str).fillna("")
    if data.answer == "pair":
        return Counter(frame.iloc[:, :4].itertuples(index=False, name=None))
    rows = frame.drop(columns="item").agg(" ".join, axis=1).groupby(frame["item"])
    return Counter(tuple(sorted(own)) for _, own in rows)


def readings(text, answer):
    """The one that is made, or else those on offer, whose counts must be as promised."""
    try:
        return [annotrust.read(StringIO(text), answer=answer)]
    except InputError as refusal:
        found = [read_with(StringIO(text), ["--answer", answer, *f]) for f in offered(refusal)]
        promised = re.findall(r"gives ([\d,]+) annotations? of ([\d,]+) item", str(refusal))
    assert promised == [(f"{len(data):,}", f"{data.n_items:,}") for data in found]
    assert len(found) <= 3
    return found


@pytest.mark.parametrize(("write", "answer"), CASES, ids=lambda x: getattr(x, "__name__", x))
@settings(max_examples=4, phases=[Phase.generate])
@given(seed=st.integers(0, 2**32))
def test_answers_are_read_back_exactly_at_once_or_by_an_offer(write, answer, seed):
    job = Job(answer, seed)

    found = readings(write(job).to_csv(index=False), answer)

    assert by_item(job.expected) in map(by_item, found)


@pytest.mark.parametrize("answer", ALL)
def test_look_alike_names_and_durations_are_noticed_in_every_kind(answer):
    rows = Job(answer, 1).rows().reset_index(drop=True)
    rows.loc[0, "annotator"] = rows["annotator"][0].upper()
    item = list(rows.filter(["item", "clip_id", "doc_id", "system"]))

    data = annotrust.read(rows.assign(took=7.5), answer=answer, item=item, duration="took")

    assert any("look alike" in warning for warning in data.warnings)
    assert set(data.metadata["duration"]) == {7.5}


def test_a_terminal_asks_and_the_project_remembers(tmp_path, monkeypatch, capsys):
    job = Job("choice", 1)
    rows = question_column(job).rename(columns={"who": "annotator", "clip_id": "item"})
    rows.to_csv(path := tmp_path / "answers.csv", index=False)
    monkeypatch.setattr(
        "sys.argv", ["annotrust", "aggregate", str(path), "--out", str(tmp_path / "out")]
    )
    monkeypatch.setattr("sys.stdin", typed := StringIO("1\n"))
    monkeypatch.setattr("annotrust.cli.is_terminal", lambda: True)

    with pytest.raises(SystemExit, match=r"^0$"):
        main()

    assert "Reading with --question tone" in capsys.readouterr().out
    assert not typed.read()
    assert by_item(annotrust.Project(tmp_path / "out").add(path).data) == by_item(job.expected)


def test_the_files_of_one_worker_stay_that_workers(tmp_path):
    for name, labels in (("round1", "aabb"), ("round2", "abab")):
        rows = pd.DataFrame({"item": range(4), "annotator": 7, "label": list(labels)})
        rows.to_csv(tmp_path / f"{name}.csv", index=False)

    assert annotrust.read(tmp_path, repeats="last").to_frame()["label"].tolist() == list("abab")


@pytest.mark.parametrize("answer", ["choice", "rating"])
def test_half_of_an_id_is_noticed_in_a_crowd_where_nobody_sees_two_parts(answer):
    job = Job(answer, 2)
    job.about = pd.DataFrame({"doc_id": np.arange(job.n) // 3, "part": np.resize([*"xyz"], job.n)})
    rows = job.rows()
    rows["annotator"] += rows["part"] + (rows["doc_id"] % 2).astype(str)
    rows["annotator"] = rows["annotator"].str.replace("x1", "y2").str.replace("y1", "x0")

    assert readings(rows.to_csv(index=False), answer)[0].n_items == job.n


def test_a_file_per_system_is_never_pooled(tmp_path):
    rows = Job("choice", 1).rows().filter(["annotator", "label"]).rename_axis("item").reset_index()
    for system in "xy":
        rows.assign(system=system).to_csv(tmp_path / f"{system}.csv", index=False)
    project = annotrust.Project(tmp_path / "out")
    project.aggregate(tmp_path / "x.csv")

    with pytest.raises(InputError, match="--item-column item --item-column system"):
        annotrust.read([tmp_path / "x.csv", tmp_path / "y.csv"])
    with pytest.raises(InputError, match="another 'system'"):
        project.add(tmp_path / "y.csv")


def test_a_file_of_gold_among_the_annotators_files_is_no_vote(tmp_path):
    for name in ("ann", "bob", "gold"):
        (tmp_path / f"{name}.csv").write_text("item,label\n1,a\n2,b\n")

    assert list(annotrust.read(tmp_path).annotators) == ["ann", "bob"]


@pytest.mark.parametrize(
    "text",
    [
        "item,coder,code1,code2;1,ann,x,y;1,bob,y,;2,ann,z,;2,bob,x,z",
        "item,coder,label,applies;1,ann,x,1;1,ann,y,1;1,bob,x,0;1,bob,y,1;2,ann,z,1;"
        "2,bob,x,1;2,bob,z,1",
    ],
)
def test_further_ways_to_write_ticks(text):
    data = annotrust.read(StringIO(text.replace(";", "\n")), answer="multi")

    assert data.ticks.astype(int).tolist() == [[1, 1, 0], [0, 1, 0], [0, 0, 1], [1, 0, 1]]


def test_a_side_may_be_named_by_several_columns():
    rows = pd.DataFrame([["ann", "jpg", 1, "png", 2, "left"]], columns=["judge", *"pqrs", "label"])

    data = annotrust.read(rows, answer="pair", left=["p", "q"], right=["r", "s"])

    assert list(data.items) == ["jpg:1", "png:2"]


def test_unnamed_votes_in_several_files_all_count(tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.csv").write_text("item,label\n1,x\n1,x\n2,y\n")

    assert annotrust.read(tmp_path, annotator=False).votes().tolist() == [[4, 0], [0, 2]]


@pytest.mark.parametrize("answer", ALL)
def test_all_questions_of_a_table_are_read_in_every_kind(answer):
    rows = (job := Job(answer, 1)).rows().rename(columns={"clip_id": "item"})
    both = pd.concat([rows.assign(criterion="tone"), rows.assign(criterion="wit")])

    results = annotrust.aggregate_questions(StringIO(both.to_csv(index=False)), answer=answer)

    assert [by_item(results[name].data) for name in ("tone", "wit")] == [by_item(job.expected)] * 2
