"""Whatever the layout, annotations are read back exactly or refused, and never misread."""

import io
import json
import re
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

import annotrust
from annotrust import InputError
from annotrust.cli.app import app
from tests.io import layouts
from tests.io.layouts import Crowd, answers_of, offered, read_with
from tests.io.support import LONG, VOTES, read_text, said, save, votes
from tests.support import SHARED, shared

SAVERS = {
    "csv": lambda table: table.to_csv(index=False),
    "jsonl": lambda table: table.astype(object).to_json(
        orient="records", lines=True, date_format="iso"
    ),
}


def is_exact(data, crowd, named):
    found = data.to_frame()
    if data.items[0].startswith("The"):  # With no item column by name, the texts are the ids.
        found["item"] = [crowd.items[int(text.split()[4])] for text in found["item"]]
    return answers_of(found, named=named) == answers_of(crowd.long, named=named)


@pytest.mark.parametrize("write", layouts.WRITERS, ids=lambda write: write.__name__)
@settings(max_examples=8, phases=[Phase.generate])
@given(seed=st.integers(0, 2**32), kind=st.sampled_from(list(SAVERS)))
def test_random_annotations_are_read_exactly_or_with_the_offered_flags(write, seed, kind):
    crowd = Crowd(seed)
    text, named = SAVERS[kind](write(crowd)), write is not layouts.unnamed_lists
    try:
        readings = [annotrust.read(io.StringIO(text))]
    except InputError as refusal:
        readings = (read_with(io.StringIO(text), flags) for flags in offered(refusal))
    assert any(is_exact(data, crowd, named) for data in readings)


@pytest.mark.parametrize("name", [f.name for f in sorted(SHARED.glob("layouts/*"))] or ["absent"])
def test_awkward_layouts(name):
    folder = shared(f"layouts/{name}")
    expected = json.loads((folder / "expected.json").read_text(encoding="utf-8"))
    if "error_mentions" in expected:
        with pytest.raises(InputError) as refusal:
            read_with(folder / expected["file"], expected["args"])
        assert all(words in str(refusal.value) for words in expected["error_mentions"])
        return
    data = read_with(folder / expected["file"], expected["args"])
    found = {"items": data.n_items, "annotators": data.n_annotators, "annotations": len(data)}
    assert all(expected.get(part, count) == count for part, count in found.items())
    assert list(data.classes) == expected.get("classes", list(data.classes))
    winners = dict(zip(data.items, data.classes[data.votes().argmax(axis=1)], strict=True))
    assert expected.get("labels", {}).items() <= winners.items()
    assert all(said(data, words) for words in expected.get("warning_mentions", []))


ANN, BOB, CHO = "baabbaabbaab", "abababbbaaab", "aabbbaabaabb"
MOST = "".join(Counter(row).most_common(1)[0][0] for row in zip(ANN, BOB, CHO, strict=True))
IDS = [f"t{k:02}" for k in range(12)]
PANEL = pd.DataFrame({"id": IDS, "r1": list(ANN), "r2": list(BOB), "r3": list(CHO)})
ANSWERS = PANEL.melt("id", var_name="annotator", value_name="label").rename(columns={"id": "item"})
EXPECTED = sorted(ANSWERS.itertuples(index=False, name=None))


def csv(table, **options):
    return table.to_csv(index=False, **options)


def rows(form):
    return "".join(form.format(*row) + "\n" for row in PANEL.to_numpy())


AWKWARD = {
    "verdict with an unknown name": csv(PANEL.assign(Outcome=list(MOST))),
    "notes that share a name": "id,r1,Notes,r2,Notes,r3\n" + rows("{},{},,{},hard to tell here,{}"),
    "second table": csv(PANEL) + ",,,\nAgreement,,,\npair,kappa,,\nr1 and r2,0.4,,\n",
    "survey": "Start,Respondent,{}\nStart date,Who,{}\n".format(
        ",".join(IDS), ",".join(f"What of {item}?" for item in IDS)
    )
    + "".join(f"2025-01-0{r[1]},{r},{','.join(PANEL[r])}\n" for r in ("r1", "r2", "r3")),
    "keyed by annotator": PANEL.set_index("id").to_json(),
    "object per item": json.dumps(
        [{"id": row.pop("id"), "votes": row} for row in PANEL.to_dict("records")]
    ),
    "joined lists": "id,raters,labels\n" + rows("{},r1|r2|r3,{}|{}|{}"),
    "rounds": csv(pd.concat([ANSWERS.assign(round=1), ANSWERS.assign(round=2)])),
}


@pytest.mark.parametrize("name", AWKWARD)
def test_layouts_that_need_no_flag(tmp_path, name):
    assert votes(read_text(tmp_path, AWKWARD[name])) == EXPECTED


DOUBTFUL = {
    "no header": ("header", csv(ANSWERS, header=False)),
    "unknown names": ("annotator", csv(ANSWERS.set_axis(["x", "y", "z"], axis=1))),
    "gold or annotator": ("'first'", csv(PANEL.assign(first=list(ANN[:-3] + "bab")))),
    "the item's own label": ("'given'", csv(ANSWERS.assign(given=ANSWERS["label"], label="a"))),
}


@pytest.mark.parametrize("name", DOUBTFUL)
def test_a_doubt_stops_the_run_and_its_first_flags_work(tmp_path, name):
    words, text = DOUBTFUL[name]
    with pytest.raises(InputError, match=words) as refusal:
        read_text(tmp_path, text)
    assert votes(read_with(save(tmp_path, text), offered(refusal.value)[0])) == EXPECTED


def test_prose_is_no_class_and_is_offered_as_free_text(tmp_path):
    prose = ANSWERS.assign(label=[f"I saw {k} of them there" for k in range(len(ANSWERS))])
    with pytest.raises(InputError, match="look like texts") as refusal:
        read_text(tmp_path, csv(prose))
    assert offered(refusal.value) == [["--answer", "text"]]


def test_counts_are_named_as_such_and_are_nobodys_votes(tmp_path):
    counts = pd.crosstab(ANSWERS["item"], ANSWERS["label"])
    with pytest.raises(InputError, match="counts of votes") as refusal:
        read_text(tmp_path, counts.to_csv())
    data = read_with(save(tmp_path, counts.to_csv()), offered(refusal.value)[0])
    assert data.votes().tolist() == counts.to_numpy().tolist()
    audit = annotrust.aggregate(data, method="majority").annotators
    assert audit["accuracy"].isna().all()
    assert audit["reason"].str.contains("no person").all()


def test_merged_rows_are_one_item(tmp_path):
    sheet = PANEL.merge(pd.DataFrame({"source": ["page 1", "page 2"]}), how="cross")
    sheet.set_index(list(sheet)).assign(seen="").to_excel(tmp_path / "book.xlsx")
    assert votes(annotrust.read(tmp_path / "book.xlsx", repeats="all")) == EXPECTED


def test_merged_cells_of_the_items_alone_drop_no_answer(tmp_path):
    sheet = ANSWERS.sort_values("item").rename(columns={"annotator": "who"})
    sheet = sheet.assign(text="A " + sheet["item"], group="g" + sheet["item"])
    sheet.set_index(["item", "text", "group", "who"]).to_excel(tmp_path / "book.xlsx")
    assert votes(annotrust.read(tmp_path / "book.xlsx", annotator="who")) == EXPECTED


def test_several_columns_may_name_the_item():
    both = pd.concat([ANSWERS.assign(system="x"), ANSWERS.assign(system="y", label="c")])
    known = pd.DataFrame({"item": ["t00"], "system": ["y"], "label": ["c"]})
    data = annotrust.read(both, item=["item", "system"], gold=known)
    assert (data.n_items, list(data.items[data.has_gold])) == (24, ["t00:y"])


@pytest.mark.parametrize(
    ("labels", "missing", "classes"),
    [
        ("1 2 NA ? 1 2", None, ["1", "2"]),
        ("1 2 NA ? 1 2", [], ["1", "2", "?", "NA"]),
        ("EU NA EU NA EU NA", None, ["EU", "NA"]),
        ("1 2 9 Skip 1 skip", ["skip", 9], ["1", "2"]),
    ],
)
def test_markers_for_no_answer(labels, missing, classes):
    frame = pd.DataFrame(VOTES, columns=["item", "annotator", "label"]).assign(label=labels.split())
    data = annotrust.read(frame, missing=missing)
    assert list(data.classes) == classes
    assert said(data, "'NA'") == (missing is None)


def test_a_long_table_keeps_item_fields_times_and_durations(tmp_path):
    seconds = np.arange(len(ANSWERS))
    table = ANSWERS.assign(
        group="g" + ANSWERS["item"].str[-1],
        device=np.resize(["phone", "desk", "tablet", "tv", "watch"], len(ANSWERS)),
        sent=[f"2025-03-01T10:00:{second:02}+01:00" for second in seconds],
        duration_ms=seconds * 1000,
    )
    data = read_text(tmp_path, csv(table))
    assert data.item_fields.to_dict("list") == {"group": [f"g{item[-1]}" for item in IDS]}
    expected = 12 * data.annotator + data.item
    assert data.metadata["duration"].tolist() == expected.tolist()
    elapsed = (data.metadata["time"] - np.datetime64("2025-03-01T09:00")) / np.timedelta64(1, "s")
    assert elapsed.tolist() == expected.tolist()


def test_dates_that_could_start_with_the_day_or_the_month_are_not_guessed(tmp_path):
    table = pd.read_csv(io.StringIO(LONG)).assign(sent=[f"0{k + 1}/02/2025" for k in range(6)])
    assert said(read_text(tmp_path, csv(table)), "the day or the month")
    with pytest.raises(InputError, match="row 2: '01/02/2025'"):
        read_text(tmp_path, csv(table), time="sent")
    table.loc[5, "sent"] = "13/02/2025"
    assert read_text(tmp_path, csv(table)).metadata["time"][0] == np.datetime64("2025-02-01")


def test_inspect_shows_each_column_and_the_first_annotations(tmp_path):
    path = save(tmp_path, AWKWARD["verdict with an unknown name"])
    printed = CliRunner().invoke(app, ["inspect", str(path)]).output
    assert "a row per item and a column per annotator" in printed
    assert re.search("verdict +'Outcome' +it always equals the others' majority", printed)
    assert re.search("t00 +r3 +a", printed)


def test_inspect_shows_an_answer_that_marks_nothing(tmp_path):
    (path := tmp_path / "t.csv").write_text(
        "item,annotator,x,y,width,height,label\na,ann,1,2,3,4,cat\na,bob,,,,,"
    )

    printed = CliRunner().invoke(app, ["inspect", str(path), "--answer", "boxes"]).output

    assert printed.splitlines()[-1].split() == ["a", "bob"]


def test_an_id_beside_the_text_names_the_item_so_that_equal_texts_stay_apart(tmp_path):
    texts = [f"please help me with problem number {min(k, 18)}" for k in range(20)]
    rows = pd.DataFrame({"ticket_id": [f"T{k}" for k in range(20)], "text": texts, "label": "bug"})
    for who in ("ann", "bob"):
        rows.to_csv(tmp_path / f"{who}.csv", index=False)

    assert {*annotrust.read(tmp_path).items} == {*rows["ticket_id"]}
