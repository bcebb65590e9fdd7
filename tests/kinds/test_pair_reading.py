"""Comparisons as people and tools write them."""

import json

import pandas as pd
import pytest

import annotrust
from annotrust import InputError
from tests.support import shared

CLEAN = [
    ("ann", "x", "y", "x"),
    ("ann", "y", "z", "tie"),
    ("bob", "x", "y", "y"),
    ("bob", "y", "z", "y"),
]


def rows(source, **options):
    data = annotrust.read(source, answer="pair", **options)
    return sorted(data.to_frame().iloc[:, :4].itertuples(index=False, name=None))


def saved(tmp_path, text, name="answers.csv"):
    (path := tmp_path / name).write_text(text.replace(";", "\n"), encoding="utf-8")
    return path


@pytest.mark.parametrize(
    "text",
    [
        "worker,left,right,label;ann,x,y,x;ann,y,z,tie;bob,x,y,y;bob,y,z,y",
        "Rater,Left,Right,Winner;ann, x,y,LEFT;ann,y,z,=;bob,x,y,Right ;bob,y,z,left",
        "question_id,model_a,model_b,winner,judge;1,x,y,model_a,ann;2,y,z,tie (bothbad),ann;"
        "1,x,y,model_b,bob;2,y,z,model_a,bob",
        "annotator,system 1,system 2,choice;ann,x,y,1;ann,y,z,same;bob,x,y,2;bob,y,z,1",
        "annotator,a,b,label;ann,x,y,A is better;ann,y,z,Both good;bob,x,y,B much better;bob,y,z,A",
        "id,judge,model_a,model_b,winner_model_a,winner_model_b,winner_tie;"
        "1,ann,x,y,1,0,0;2,ann,y,z,0,0,1;3,bob,x,y,0,1,0;4,bob,y,z,1,0,0",
        "left,right,prompt,ann,bob;x,y,Say hello,x,right;y,z,Count to ten,tie,y",
    ],
)
def test_layouts_and_spellings_give_the_same_comparisons(text, tmp_path):
    assert rows(saved(tmp_path, text)) == CLEAN


def test_columns_can_be_named_and_their_headers_are_labels(tmp_path):
    path = saved(tmp_path, "who,old,new,pick;ann,x,y,old;ann,y,z,tie;bob,x,y,new;bob,y,z,old")

    assert rows(path, left="old", right="new", annotator="who", label="pick") == CLEAN
    with pytest.raises(InputError, match="--left-column"):
        rows(path)


def test_all_labels_together_decide_whether_a_label_is_an_id_or_a_side():
    frame = pd.DataFrame({"annotator": "ann", "left": ["B", "C"], "right": ["A", "D"]})

    assert [row[3] for row in rows(frame.assign(label=["A", "C"]))] == ["A", "C"]
    assert [row[3] for row in rows(frame.assign(label=["A", "A"]))] == ["B", "C"]


def test_a_label_that_is_neither_item_is_refused_with_its_row(tmp_path):
    with pytest.raises(InputError, match=r"row 3: the label '0' is neither 'y' nor 'z'"):
        rows(saved(tmp_path, "annotator,left,right,label;ann,x,y,1;ann,y,z,0"))


def test_what_is_left_out_or_repeated_is_counted(tmp_path):
    path = saved(tmp_path, "annotator,left,right,label;a,x,x,x;a,x,y,;a,x,y,x;a,x,y,x;a,y,x,y")

    data = annotrust.read(path, answer="pair")

    assert (len(data), data.skipped) == (3, {"comparing an item with itself": 1, "empty": 1})
    assert any("Found 2 comparisons" in warning for warning in data.warnings)
    assert rows(path, repeats="last") == [("a", "y", "x", "y")]


@pytest.mark.parametrize("names", [("winner", "loser"), ("left", "right", "label")])
def test_a_table_sorted_by_outcome_gives_no_side_bias(names):
    given = annotrust.simulate.pairs(n_items=8, n_comparisons=300, ties=0).annotations
    loser = given["left"].where(given["left"] != given["label"], given["right"])
    frame = given[["annotator"]].assign(
        **dict(zip(names, [given["label"], loser] * 2, strict=False))
    )

    result, sided = (annotrust.aggregate(table, answer="pair") for table in (frame, given))

    assert result.annotators["side_bias"].isna().all()
    assert result.items["score"].corr(sided.items["score"]) > 0.99


def test_a_table_of_tasks_gets_two_items_for_each(tmp_path):
    path = saved(tmp_path, "item,annotator,label;7,ann,A;7,bob,B;8,ann,tie")

    assert rows(path) == [
        ("ann", "7:left", "7:right", "7:left"),
        ("ann", "8:left", "8:right", "tie"),
        ("bob", "7:left", "7:right", "7:right"),
    ]


@pytest.mark.parametrize("ending", ["json", "csv"])
def test_label_studios_pairwise_control_gives_each_tasks_winner(ending):
    tasks = json.loads(shared("formats/more/label_studio_pairwise.json").read_text())
    expected = sorted(
        (str(a["completed_by"]), f"{task['id']}:{a['result'][0]['value']['selected']}")
        for task in tasks
        for a in task["annotations"]
    )

    result = annotrust.aggregate(
        shared(f"formats/more/label_studio_pairwise.{ending}"), answer="pair"
    )

    assert (
        sorted(zip(*(result.annotations[c] for c in ("annotator", "label")), strict=True))
        == expected
    )
    assert result.summary["n_groups"] == len(result.pairs) == len(tasks)
    assert set(annotrust.review(result)["text"]) == {task["data"]["text"] for task in tasks}


def test_label_studios_fields_name_the_items_and_its_ground_truth_is_gold(tmp_path):
    def answer(who, side, **more):
        result = {"from_name": "q", "to_name": "t", "value": {"selected": side}}
        return {"completed_by": who, "result": [result], **more}

    answers = [answer(1, "left"), answer(2, "left"), answer(3, "right", ground_truth=True)]
    tasks = [{"id": 1, "data": {"model_a": "x", "model_b": "y"}, "annotations": answers}]

    result = annotrust.aggregate(saved(tmp_path, json.dumps(tasks), "tasks.json"), answer="pair")

    assert result.pairs.iloc[0].tolist() == ["x", "y", "y", 1.0, 2, 0, 1, "1"]


def test_argillas_rankings_of_places_are_their_records_own():
    path = shared("formats/more/argilla_ranking.json")
    records = json.loads(path.read_text())

    expected = [f"{r['id']}:{order[0]}" for r in records for order in r["label.responses"] or ()]
    assert sorted(row[3] for row in rows(path)) == sorted(expected)


def test_a_ranking_of_names_becomes_each_of_its_pairs(tmp_path):
    records = [{"id": 1, "q.responses": [["owl", "cat", "fox"]], "q.responses.users": ["ann"]}]

    found = rows(saved(tmp_path, json.dumps(records), "records.json"))

    assert [row[1:3] for row in found] == [("cat", "fox"), ("owl", "cat"), ("owl", "fox")]
    assert all(row[1] == row[3] for row in found)


def test_mturks_inputs_name_the_items(tmp_path):
    header = "HITId,WorkerId,AssignmentStatus,Input.model_a,Input.model_b,Answer.better.label"
    given = ["1,ann,{},x,y,A", "2,ann,{},y,z,Tie", "1,bob,{},x,y,B", "2,bob,{},y,z,A"]
    lines = [header, *(line.format("Approved") for line in given), "1,eve,Rejected,x,y,A"]

    assert rows(saved(tmp_path, ";".join(lines))) == CLEAN


@pytest.mark.parametrize(("ids", "winner"), [("BA", "5:right"), (("owl", "cat"), "owl")])
def test_prodigys_options_go_by_id(ids, winner, tmp_path):
    options = [{"id": name, "text": f"Reply {name}"} for name in ids]
    task = {"_input_hash": 5, "_annotator_id": "ann", "answer": "accept", "options": options}

    found = rows(saved(tmp_path, json.dumps({**task, "accept": [ids[0]]}), "tasks.jsonl"))

    assert [row[3] for row in found] == [winner]


def test_the_options_for_plain_tables_apply(tmp_path):
    text = "rater,left,right,label,winner,ms;ann,x,y,?,x,1500;ann,y,z,?,unsure,20"

    data = annotrust.read(
        saved(tmp_path, text), answer="pair", ignore="label", missing="unsure", duration="ms"
    )

    assert (data.metadata["duration"].tolist(), data.skipped) == ([1.5], {"empty": 1})


def test_comparisons_read_as_classes_get_a_hint():
    with pytest.raises(InputError, match="--answer pair"):
        annotrust.read(annotrust.simulate.pairs().annotations)


def test_a_pairwise_control_among_several_questions_is_a_pair(tmp_path):
    results = annotrust.aggregate_questions(shared("formats/more/label_studio_pairwise.json"))

    assert results["pw"].summary["answer"] == "pair"
    assert results.write(tmp_path)


def test_a_model_takes_items_that_nobody_compared():
    model = annotrust.aggregate(annotrust.simulate.pairs().annotations, answer="pair").model

    result = model.predict(items=pd.DataFrame({"item": ["p", "q"], "text": "a reply"}))

    assert result.items["rank"].isna().all() and result.summary["n_pairs"] == 0
