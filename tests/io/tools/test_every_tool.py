"""What holds for the exports of all tools."""

import copy
import io
import json
from contextlib import suppress

import pandas as pd
import pytest

import annotrust
from annotrust import InputError
from tests.io.support import TEXTS, VOTES, save, votes
from tests.io.tools.samples import AS_CSV, EXPORTS, choice, label_studio, read_csv, read_json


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
        for wrong in (None, "x", [[1], 2], {"a": {}}):
            records = place = copy.deepcopy(EXPORTS[name])
            for parent in parents:
                place = place[parent]
            place[key] = wrong
            refusals.append(True)
            with suppress(InputError):
                refusals[-1] = not len(read_json(records))
    assert any(refusals)


def test_several_questions_are_listed_and_multi_select_is_refused():
    tasks = label_studio()
    tasks[0]["annotations"][0]["result"].insert(0, choice("tags", "a", "b"))
    with pytest.raises(InputError, match=r"'mood', 'tags'.*--question"):
        read_json(tasks)
    with pytest.raises(InputError, match="no question 'mod'"):
        read_json(tasks, question="mod")
    with pytest.raises(InputError, match=r"record 1: .*multi-select"):
        read_json(tasks, question="tags", answer="choice")
    assert votes(read_json(tasks, question="mood")) == VOTES


def test_several_candidate_texts_are_listed():
    tasks = label_studio()
    for task in tasks:
        item = task["id"]
        task["data"] = {"title": f"About {item}", "body": TEXTS[item], "address": f"Road to {item}"}
    assert list(read_json(tasks).content.text) == list(TEXTS.values())  # As `to_name` says.
    vague = json.loads(json.dumps(tasks).replace('"to_name": "body"', '"to_name": "view"'))
    assert not read_json(vague).content
    assert any("any of 'body', 'title' could be the text" in w for w in read_json(vague).warnings)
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


@pytest.mark.parametrize(
    ("name", "column"),
    [
        ("toloka", "OUTPUT:mood"),
        ("mturk plain", "Answer.mood"),
        ("appen", "mood"),
        ("label-studio flat", "mood"),
    ],
)
def test_json_text_is_read_or_refused_but_is_never_a_class(name, column):
    def spelled(template):
        return [row | {column: template % row[column]} for row in EXPORTS[name]]

    for template in ('["%s"]', '{"label": "%s"}', '{"%s": true, "other": false}'):
        assert votes(read_csv(spelled(template))) == VOTES
    for template in ('["%s", "b"]', '[{"x": 1, "tool": "%s"}]', '{"cut": "%s', '[["%s"]]'):
        with pytest.raises(InputError, match=r"single-choice|multi-select"):
            read_csv(spelled(template), answer="choice")
    assert list(read_csv(spelled("[%s]")).classes) == ["[no]", "[yes]"]


SESSION = {"started_at": "2025-03-04T17:15:02.000Z", "finished_at": "2025-03-04T17:15:10.000Z"}
# Each answer ends at 17:15:10 UTC and takes 8 seconds, or shares a page of 24 with two others.
TIMES = {
    "label-studio flat": {"created_at": "2025-03-04T18:15:10+01:00", "lead_time": 8},
    "mturk plain": {"SubmitTime": "Tue Mar 04 09:15:10 PST 2025", "WorkTimeInSeconds": 8},
    "toloka": {
        "ASSIGNMENT:started": "2025-03-04T17:14:46",
        "ASSIGNMENT:submitted": "2025-03-04T17:15:10",
    },
    "appen": {"_started_at": "3/4/2025 17:14:46", "_created_at": "3/4/2025 17:15:10"},
    "zooniverse": {"metadata": json.dumps(SESSION)},
    "prodigy": {"_timestamp": 1741108510},
}


@pytest.mark.parametrize("name", TIMES)
def test_each_answer_has_its_time_and_duration(name):
    metadata = read_json([row | TIMES[name] for row in EXPORTS[name]]).metadata
    assert list(metadata["time"]) == [pd.Timestamp("2025-03-04 17:15:10")] * 6
    assert list(metadata.get("duration", [])) == [8] * 6 * (name != "prodigy")


def test_items_keep_their_other_fields_but_no_contact_details():
    rows = [
        row | {"AssignmentId": f"a{k}", "Input.shop": row["HITId"].upper(), "Input.by": "a@b.org"}
        for k, row in enumerate(EXPORTS["mturk plain"])
    ]
    data = read_csv(rows[::-1])
    assert data.item_fields.to_dict("list") == {"shop": ["T1", "T2", "T3"]}
    assert list(data.metadata["answer_id"]) == [f"a{k}" for k in range(6)]
    assert list(read_csv(rows, text=False).item_fields) == ["shop"]
