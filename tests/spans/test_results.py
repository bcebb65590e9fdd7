"""Agreement, the audit, known spans and the quoted F1, each against a plain count."""

from itertools import permutations

import pandas as pd
import pytest

import annotrust
from annotrust import InputError, simulate
from tests.spans.support import as_set, f1, read, table, texts


@pytest.fixture(scope="module")
def crowd():
    return simulate.spans(n_items=300, per_item=4)


@pytest.fixture(scope="module")
def result(crowd):
    return annotrust.aggregate(crowd.annotations, items=crowd.items, answer="spans")


def touches(span, others):
    item, start, end, label = span
    return any((item, label) == (o[0], o[3]) and start < o[2] and o[1] < end for o in others)


def test_agreement_is_the_f1_of_all_pairs(crowd):
    rows = crowd.annotations[:300]
    exact = overlapping = total = 0
    for _, own in rows.groupby("item"):
        for mine, theirs in permutations([as_set(r) for _, r in own.groupby("annotator")], 2):
            exact, total = exact + len(mine & theirs), total + len(mine)
            overlapping += sum(touches(span, theirs) for span in mine)

    values = annotrust.agreement(rows, answer="spans").coefficients["value"]

    assert list(values) == pytest.approx([exact / total, overlapping / total])


def test_each_annotators_figures_by_class(crowd, result):
    own = crowd.annotations[crowd.annotations["annotator"] == "a3"]
    mine = as_set(own[own["label"] == "PER"])
    final = as_set(result.spans[result.spans["item"].isin(own["item"])].query("label == 'PER'"))

    row = result.annotators_by_class.loc["a3", "PER"]

    assert row["precision"] == len(mine & final) / len(mine)
    assert row["recall"] == len(mine & final) / len(final)
    assert row["boundary_errors"] == sum(touches(s, final) for s in mine - final) / len(mine)


def test_reliability_tells_right_spans_from_wrong(crowd, result):
    marks = result.annotations.dropna(subset="label")
    true = as_set(crowd.gold)
    is_right = pd.Series(
        [span in true for span in zip(*(marks[c] for c in crowd.gold), strict=True)], marks.index
    )

    assert (
        marks["reliability"][is_right].mean() > 0.75 > 0.15 > marks["reliability"][~is_right].mean()
    )


def test_each_habit_gets_its_flag(crowd):
    gold, everything = crowd.gold.dropna(), crowd.items[["item"]]
    planted = {
        "spammer": crowd.items.assign(end=crowd.items["text"].str.len(), label="PER").eval(
            "start = end - 1"
        ),
        "incomplete": pd.concat([gold[::10], everything]),
        "loose": gold.assign(end=gold["end"] + 2),
        "too-few": gold[:1],
        "ok": gold,
    }
    rows = pd.concat([crowd.annotations, *(t.assign(annotator=n) for n, t in planted.items())])

    flags = annotrust.aggregate(
        rows.drop(columns="text"), items=crowd.items, answer="spans"
    ).annotators["flag"]

    assert flags[list(planted)].tolist() == list(planted)
    assert (flags[[f"a{j}" for j in range(1, 8)]] == "ok").all()


def test_known_spans_are_final_and_a_sample_measures_the_rest():
    crowd = simulate.spans(n_items=300, per_item=1)
    result = annotrust.aggregate(crowd.annotations, items=crowd.items, answer="spans")
    sheet = annotrust.review(result, doubtful=0, sample=80)
    true = read(result.data, gold=crowd.gold)
    sheet["ruling"] = true.gold[true.items.get_indexer(sheet["item"])]

    ruled = annotrust.aggregate(result.data, rulings=sheet)

    settled = ruled.spans[ruled.spans["item"].isin(sheet["item"])]
    assert as_set(settled) == as_set(crowd.gold[crowd.gold["item"].isin(sheet["item"])])
    assert (settled["confidence"] == 1).all() and (
        ruled.items["confidence"][sheet["item"]] == 1
    ).all()
    quoted = ruled.summary["f1"]
    assert quoted["basis"] == "sample" and quoted["low"] < f1(ruled, crowd.gold)
    assert quoted["estimate"] == pytest.approx(f1(ruled, crowd.gold), abs=0.05)


def test_a_sample_lowers_the_confidence_of_a_crowd_that_errs_together(crowd, result):
    truth = crowd.gold.replace({"label": {"LOC": "ORG"}})
    gold = truth[truth["item"].isin(crowd.items["item"][:80])]

    spans = annotrust.aggregate(result.data, gold=gold).spans.query("confidence < 1")

    precision = len(as_set(spans) & as_set(truth)) / len(spans)
    assert spans["confidence"].mean() == pytest.approx(precision, abs=0.08)


ROWS = table([("s", "a", 0, 2, "PER"), ("s", "b", 13, 17, "LOC")])
ITEMS = texts(s='Bo met Bo in Oslo; "Bob" too')


@pytest.mark.parametrize(
    ("ruling", "expected"),
    [
        ('PER "Bo"', [(0, 2, "PER"), (7, 9, "PER")]),
        ("per 7-9;LOC “Oslo”;", [(7, 9, "PER"), (13, 17, "LOC")]),
        ("LOC 12-24 \"Oslo; 'Bob'\"\nPER 20-23", [(13, 24, "LOC"), (20, 23, "PER")]),
        ("None", []),
        (table([("s", "", 7, 9, "PER")]).drop(columns="annotator"), [(7, 9, "PER")]),
    ],
)
def test_rulings_as_people_type_them(ruling, expected):
    rulings = {"s": ruling} if isinstance(ruling, str) else ruling

    result = annotrust.aggregate(read(ROWS, items=ITEMS, rulings=rulings))

    assert as_set(result.spans) == {("s", *span) for span in expected}


def test_gold_may_be_written_as_a_ruling_is():
    assert list(read(ROWS, items=ITEMS, gold={"s": 'LOC "Oslo"'}).gold) == ['LOC 13-17 "Oslo"']


@pytest.mark.filterwarnings("error")
def test_a_batch_in_which_nothing_is_found_has_a_report(result, tmp_path):
    found = result.model.predict(table([("s", "a1")]), items=texts(s="nothing was agreed"))

    found.write(tmp_path)

    assert "No span was found" in (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("ruling", "message"),
    [
        ("Bo", "is no list of spans"),
        ('PRE "Bo"', "none of the classes"),
        ('PER "Os"', "does not have the words"),
        ('PER 0-2 "Oslo"', "has 'Bo' there"),
        ("PER 0-99", "does not fit"),
    ],
)
def test_a_ruling_that_cannot_be_meant_is_refused(ruling, message):
    with pytest.raises(InputError, match=f"row 0.*{message}"):
        read(ROWS, items=ITEMS, rulings={"s": ruling})


def test_an_unread_text_is_not_called_empty_because_no_one_class_is_likely():
    texts = pd.DataFrame({"item": range(200), "text": "we saw it"})
    rows = pd.DataFrame({"item": texts["item"], "start": 7, "end": 9, "label": texts["item"] % 50})
    rows = pd.concat([rows.assign(annotator=who) for who in "ab"])
    model = annotrust.aggregate(rows, items=texts, answer="spans").model

    predicted = model.predict(items=texts[:5])

    assert predicted.spans.empty
    assert predicted.items["confidence"].max() < 0.5
