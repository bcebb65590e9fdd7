"""A report under pseudonyms names nobody, and says the same of everybody."""

import pandas as pd

import annotrust
from annotrust.report.pseudonyms import with_pseudonyms


def test_no_id_reaches_the_page_and_the_table_says_who_is_who(tmp_path):
    frame = annotrust.simulate.crowd("plain", 5, n_items=150).annotations.astype(str)
    frame["annotator"] = "zed" + frame["annotator"]
    copier = frame[frame["annotator"] == frame["annotator"][0]].assign(annotator="zed-copier")
    wide = pd.concat([frame, copier]).pivot(index="item", columns="annotator", values="label")
    model = annotrust.aggregate(frame, method="dawid-skene").model
    result = model.predict(wide.assign(zed_idle=None), format="wide")
    named = " ".join([*result.summary["warnings"], *result.annotators["reason"]])
    assert "zed_idle" in named and "'zed-copier'" in named

    result.write(tmp_path, pseudonyms=True)

    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    key = pd.read_csv(tmp_path / "annotators.csv", index_col="annotator")["pseudonym"]
    assert not [name for name in (*key.index, "zed_idle") if name in page]
    assert key["zed-copier"] in page and "that may name annotators" in page
    assert key.is_unique and not key.is_monotonic_increasing


def test_pseudonyms_change_no_finding_even_against_a_prior():
    frame = annotrust.simulate.crowd("plain", 5, n_items=200).annotations.astype(str)
    earlier = annotrust.aggregate(frame, method="dawid-skene").model
    frame.loc[frame["annotator"] == frame["annotator"].max(), "label"] = frame["label"][0]
    result = annotrust.aggregate(frame, prior=earlier)

    named, numbered = result.audit, with_pseudonyms(result).audit

    columns = named.columns.drop("reason")
    pd.testing.assert_frame_equal(numbered[columns].set_axis(named.index), named[columns])


def test_a_sheet_under_pseudonyms_has_no_numbers_that_name_someone():
    rows = [(item, who, "x") for item in "ab" for who in ("alice", "bob")]
    numbers = dict.fromkeys(["alice", "bob_seconds", "first_annotator", "length"], (1, 2))
    result = annotrust.aggregate(
        pd.DataFrame(rows, columns=["item", "annotator", "label"]),
        items=pd.DataFrame({"item": ["a", "b"], **numbers}),
        method="majority",
    )

    named, private = (annotrust.review(result, pseudonyms=own) for own in (False, True))

    assert set(named) - set(private) == {"alice", "bob_seconds", "first_annotator"}
    assert sorted(private["length"]) == [1, 2]
