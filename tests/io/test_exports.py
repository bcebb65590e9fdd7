"""Each tool's export of the same votes, and the traps that are its own."""

import copy
import io
import json
from contextlib import suppress

import pandas as pd
import pytest

import annotrust
from annotrust import InputError
from tests.io.support import TEXTS, VOTES, gold_of, said, save, votes


def choice(question, *labels):
    return {
        "type": "choices",
        "from_name": question,
        "to_name": "body",
        "value": {"choices": labels},
    }


def label_studio():
    tasks = {
        item: {"id": item, "data": {"text": t}, "annotations": []} for item, t in TEXTS.items()
    }
    for item, who, label in VOTES:
        tasks[item]["annotations"].append({"completed_by": who, "result": [choice("mood", label)]})
    return list(tasks.values())


def flat(record):
    return [record(item, who, label, TEXTS[item]) for item, who, label in VOTES]


def by_item(record):
    given = {item: {who: label for i, who, label in VOTES if i == item} for item in TEXTS}
    return [record(item, given[item], TEXTS[item]) for item in TEXTS]


def hit(item, who, text, **answers):
    fixed = {"HITId": item, "WorkerId": who, "AssignmentStatus": "Submitted", "Input.review": text}
    return fixed | {f"Answer.{name}": value for name, value in answers.items()}


# fmt: off
EXPORTS = {
    "label-studio": label_studio(),
    "label-studio flat": flat(lambda item, who, label, text: {
        "id": item, "annotator": f"{who}@example.com", "annotation_id": 1, "lead_time": 2,
        "mood": label, "text": text}),
    "mturk plain": flat(lambda item, who, label, text: hit(item, who, text, mood=label)),
    "mturk classifier": flat(lambda item, who, label, text: hit(
        item, who, text, **{"mood.label": label})),
    "mturk radio": flat(lambda item, who, label, text: hit(
        item, who, text, **{f"mood.{option}": option == label for option in ("yes", "no")})),
    "mturk json": flat(lambda item, who, label, text: hit(
        item, who, text, taskAnswers=json.dumps([{"mood": {label: True, "other": False}}]))),
    "toloka": flat(lambda item, who, label, text: {
        "INPUT:text": text, "OUTPUT:mood": label, "ASSIGNMENT:task_id": item,
        "ASSIGNMENT:worker_id": who, "ASSIGNMENT:status": "APPROVED"}),
    "prodigy": flat(lambda item, who, label, text: {
        "text": text, "_input_hash": item, "_annotator_id": who, "answer": "accept",
        "options": [{"id": 0, "text": "no"}, {"id": 1, "text": "yes"}],
        "accept": [int(label == "yes")]}),
    "argilla nested": by_item(lambda item, given, text: {
        "id": item, "fields": {"text": text},
        "responses": {"mood": [{"value": v, "user_id": who} for who, v in given.items()]}}),
    "argilla flat": by_item(lambda item, given, text: {
        "id": item, "text": text, "mood.responses": list(given.values()),
        "mood.responses.users": list(given), "mood.responses.status": [None, "submitted"]}),
    "appen": flat(lambda item, who, label, text: {
        "_unit_id": item, "_worker_id": who, "_city": "Upper Town", "mood": label, "review": text}),
    "zooniverse": flat(lambda item, who, label, text: {
        "classification_id": 1, "user_name": who, "workflow_id": 7, "subject_ids": item,
        "annotations": json.dumps([{"task": "T1", "value": [{"task": "T0", "value": label}]}]),
        "subject_data": json.dumps({item: {"retired": None, "text": text}})}),
    "lewidi": by_item(lambda item, given, text: {
        "item": item, "text": json.dumps({"post": text}), "annotators": ",".join(given),
        "annotations": ",".join(given.values()), "soft_label": {}}),
}
# fmt: on
AS_CSV = [name for name in EXPORTS if name.startswith(("label-studio f", "mt", "to", "ap", "zo"))]


def read_json(records, **options):
    return annotrust.read(io.StringIO(json.dumps(records)), **options)


@pytest.mark.parametrize("name", EXPORTS)
def test_votes_and_texts_come_out_of_every_export(name):
    found = [read_json(EXPORTS[name])]
    if name in AS_CSV:
        for case in (str, str.upper, str.lower):
            table = pd.DataFrame(EXPORTS[name]).rename(columns=case)
            found.append(annotrust.read(io.StringIO(table.to_csv(index=False))))
    for data in found:
        assert data.source["format"] == name.split()[0]
        assert votes(data) == VOTES
        assert list(data.content.text) == list(TEXTS.values())


def places(value, path=()):
    parts = value.items() if isinstance(value, dict) else enumerate(value)
    for key, part in parts:
        yield (*path, key)
        if isinstance(part, dict | list):
            yield from places(part, (*path, key))


@pytest.mark.parametrize("name", EXPORTS)
def test_a_value_of_the_wrong_kind_gives_no_other_error(name):
    refusals = []
    for *parents, key in places(EXPORTS[name][:1]):
        for wrong in (None, "x", True, [[1], 2], {"a": {}}):
            records = place = copy.deepcopy(EXPORTS[name])
            for parent in parents:
                place = place[parent]
            place[key] = wrong
            refusals.append(True)
            with suppress(InputError):
                refusals[-1] = not len(read_json(records))
    assert any(refusals)


def test_label_studio_skips_and_gold():
    tasks = label_studio()
    tasks[0]["annotations"][0]["ground_truth"] = True
    for annotation in tasks[1]["annotations"]:
        annotation["ground_truth"] = True
    extra = {"completed_by": "cho", "result": [choice("mood", "no")]}
    tasks[2]["annotations"] += [
        extra | {"was_cancelled": True, "ground_truth": True},
        extra | {"reviews": [{"accepted": False}]},
        extra | {"result": []},
    ]
    tasks.append({"id": "t4", "data": {"text": "Not yet"}, "annotations": [], "drafts": [extra]})
    data = read_json(tasks)
    assert votes(data) == VOTES
    assert data.skipped == {"cancelled": 1, "empty": 1, "rejected": 1}
    assert gold_of(data) == {"t1": "yes"}
    assert said(data, "more than one gold label for 1 item")
    assert said(data, "nobody labelled: 't4'")
    assert gold_of(read_json(tasks, gold=False)) == {}
    assert gold_of(read_json(tasks, gold={"t3": "no"})) == {"t3": "no"}


def test_several_questions_are_listed_and_multi_select_is_refused():
    tasks = label_studio()
    tasks[0]["annotations"][0]["result"].insert(0, choice("tags", "a", "b"))
    with pytest.raises(InputError, match=r"'mood', 'tags'.*--question"):
        read_json(tasks)
    with pytest.raises(InputError, match="no question 'mod'"):
        read_json(tasks, question="mod")
    with pytest.raises(InputError, match=r"record 1: .*multi-select"):
        read_json(tasks, question="tags")
    assert votes(read_json(tasks, question="mood")) == VOTES


def test_several_candidate_texts_are_listed():
    tasks = label_studio()
    for task in tasks:
        item = task["id"]
        task["data"] = {"title": f"About {item}", "body": TEXTS[item], "address": f"Road to {item}"}
    with pytest.raises(InputError, match=r"any of 'body', 'title' could .*--text"):
        read_json(tasks)
    assert read_json(tasks, text="body", text_pair="title").content.text_pair[0] == "About t1"
    assert not read_json(tasks, text=False).content
    items = pd.DataFrame({"item": list(TEXTS), "text": "Mine"})
    assert set(read_json(tasks, items=items).content.text) == {"Mine"}


def test_projects_that_reuse_ids_are_joined_on_a_field(tmp_path):
    paths = []
    for k, task in enumerate(label_studio()):
        task = {**task, "id": 1, "data": {**task["data"], "key": task["id"]}}
        paths.append(save(tmp_path, json.dumps(task), f"{k}.json"))
    with pytest.raises(InputError, match="same ids for different texts"):
        annotrust.read(paths)
    assert votes(annotrust.read(paths, item="key")) == VOTES


def test_people_with_one_name_at_two_addresses_stay_apart():
    records = copy.deepcopy(EXPORTS["label-studio flat"])
    for record in records:
        record["annotator"] = record["annotator"].replace("bob@example.com", "ann@example.org")
    names = read_json(records).annotators
    assert len(names) == 2
    assert not names.str.contains("@|example").any()


def test_mturk_slots_are_items_and_unused_ones_are_not_answers():
    header = (
        "HITId,WorkerId,AssignmentStatus,Input.t2,Input.t10,Answer.q2,Answer.q10,Approve,Reject"
    )
    rows = [
        "h1,w1,Approved,a b,c d,yes,no",
        "h1,w2,Rejected,a b,c d,no,no",
        "h2,w1,Approved,e f,,no,",
    ]
    data = annotrust.read(io.StringIO("\n".join([header, *rows, ""])))
    assert votes(data) == [("h1:10", "w1", "no"), ("h1:2", "w1", "yes"), ("h2:2", "w1", "no")]
    assert data.skipped == {"rejected": 2}
    assert list(data.content.text) == ["a b", "c d", "e f"]


def test_prodigy_binary_verdicts_are_votes_on_the_suggested_label():
    line = {"text": "A b", "_input_hash": -5, "_session_id": "s-ann"}
    answers = [("SPAM", "reject"), ("RUDE", "accept"), ("ODD", "ignore")]
    data = read_json([line | {"label": label, "answer": answer} for label, answer in answers])
    assert votes(data) == [("-5:RUDE", "s-ann", "accept"), ("-5:SPAM", "s-ann", "reject")]
    assert data.skipped == {"ignored": 1}


def test_doccano_names_annotators_by_file(tmp_path):
    for name in ("ann", "bob", "admin", "all"):
        lines = [
            {"id": item, "text": TEXTS[item], "label": [label] * (who == name), "Comments": []}
            for item, who, label in VOTES
        ]
        save(tmp_path, "\n".join(map(json.dumps, lines)), f"{name}.jsonl")
    with pytest.raises(InputError, match="names no annotators"):
        annotrust.read(tmp_path)
    (tmp_path / "all.jsonl").unlink()
    data = annotrust.read(tmp_path)
    assert (votes(data), data.skipped) == (VOTES, {})


def test_appen_gold_tainted_rows_and_the_aggregated_report():
    rows = [row | {"_golden": "TRUE", "_tainted": "false"} for row in EXPORTS["appen"]]
    allowed = {"t1": "yes", "t2": "yes\nno", "t3": ""}
    rows = [row | {"mood_gold": allowed[row["_unit_id"]]} for row in rows]
    data = read_json([*rows, rows[0] | {"_worker_id": "cho", "_tainted": "TRUE"}])
    assert (votes(data), data.skipped, gold_of(data)) == (VOTES, {"tainted": 1}, {"t1": "yes"})
    with pytest.raises(InputError, match="aggregated report"):
        read_json([{"_unit_id": 1, "_trusted_judgments": 3, "mood": "yes"}])
