"""Each tool's spans and offsets, and the round trip through every format that is written."""

import json
from zipfile import ZipFile

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import annotrust
from annotrust import InputError
from annotrust.core.tokens import place_tokens
from annotrust.io.write.tables import write_table
from annotrust.registry import KINDS
from tests.spans.support import as_set, marked, read, table, texts
from tests.support import shared

TEXT = " 😀 Bo ran"
POINTS, UNITS = (3, 5), (4, 6)
BO = [("1", "ann", "Bo", "PER"), ("1", "bob")]


def lines(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")
    return path


def label_studio(folder, ends, words="Bo"):
    value = {"start": ends[0], "end": ends[1], "text": words, "labels": ["PER"]}
    span = {"from_name": "ner", "to_name": "body", "type": "labels", "value": value}
    annotations = [
        {"completed_by": "ann", "result": [span]},
        {"completed_by": "bob", "result": []},
        {"completed_by": "cy", "result": [], "was_cancelled": True},
    ]
    return lines(
        folder / "a.json", [[{"id": 1, "data": {"text": TEXT}, "annotations": annotations}]]
    )


def prodigy(folder, ends):
    task = {"text": TEXT, "_input_hash": 1, "_view_id": "ner_manual", "answer": "accept"}
    spans = [{"start": ends[0], "end": ends[1], "label": "PER", "token_end": 1}]
    own = [{"_annotator_id": "ann", "spans": spans}, {"_annotator_id": "bob"}]
    own += [{"_annotator_id": "cy", "answer": "ignore"}]
    return lines(folder / "a.jsonl", [task | part for part in own])


def doccano(folder, ends, key="label"):
    span = {"label": "PER", "start_offset": ends[0], "end_offset": ends[1]}
    example = {"id": 1, "text": TEXT, key: [], "Comments": []}
    with ZipFile(folder / "a.zip", "w") as archive:
        own = [[*ends, "PER"]] if key == "label" else [span]
        archive.writestr("ann.jsonl", json.dumps(example | {key: own}))
        # Files that list different examples list only those that were confirmed.
        archive.writestr("bob.jsonl", f"{json.dumps(example)}\n{json.dumps(example | {'id': 2})}")
    return folder / "a.zip"


def argilla(folder, ends):
    record = {"id": 1, "text": TEXT, "ner.responses.users": ["ann", "bob", "cy"]}
    record["ner.responses"] = [[{"label": "PER", "start": ends[0], "end": ends[1]}], [], []]
    record["ner.responses.status"] = ["submitted", "submitted", "draft"]
    return lines(folder / "a.json", [[record]])


def mturk(folder, ends):
    own = [[{"label": "PER", "startOffset": ends[0], "endOffset": ends[1]}], []]
    batch = {"HITId": 1, "WorkerId": ["ann", "bob"], "AssignmentStatus": "Submitted"}
    batch["Answer.taskAnswers"] = [json.dumps([{"ner": {"entities": spans}}]) for spans in own]
    pd.DataFrame(batch | {"Input.text": TEXT}).to_csv(folder / "a.csv", index=False)
    return folder / "a.csv"


@pytest.mark.parametrize(
    ("export", "ends"),
    [
        *((export, ends) for export in (label_studio, argilla, mturk) for ends in (POINTS, UNITS)),
        (prodigy, POINTS),
        (doccano, UNITS),
        (lambda folder, ends: doccano(folder, ends, "entities"), UNITS),
    ],
)
def test_an_export_declares_its_kind_and_its_offsets_are_converted(export, ends, tmp_path):
    data = annotrust.read(export(tmp_path, ends))

    assert marked(data)[:2] == BO
    assert "cy" not in data.annotators and data.texts[0] == TEXT


def test_offsets_that_disagree_with_the_marked_text_are_refused_with_the_place(tmp_path):
    with pytest.raises(InputError, match=r"a\.json, record 1: .* should be 'ran', .* has 'Bo'"):
        read(label_studio(tmp_path, POINTS, "ran"))
    with pytest.raises(InputError, match=r"ann\.jsonl, .* 1: the span 2-5 does not fit"):
        read(doccano(tmp_path, (2, 5)))


def test_an_exports_own_gold_is_used(tmp_path):
    path = label_studio(tmp_path, UNITS)
    path.write_text(path.read_text().replace('"ann",', '"ann", "ground_truth": true,'))

    assert list(read(path).gold) == ['PER 3-5 "Bo"']


def test_doccanos_empty_examples_count_only_for_members_who_did_most(tmp_path):
    for member, n_done in {"ann": 4, "bob": 3, "cy": 1}.items():
        examples = [
            {"id": k, "text": f"text {k}", "label": [[0, 4, "X"]] * (k < n_done), "Comments": []}
            for k in range(4)
        ]
        lines(tmp_path / f"{member}.jsonl", examples)

    data = read(tmp_path)

    assert [row for row in marked(data) if len(row) == 2] == [("3", "bob")]
    assert "3 as not seen" in " ".join(data.warnings)


def test_the_samples_of_all_tools_hold_the_same_first_span():
    names = ["label_studio_spans.json", "label_studio_spans.csv", "prodigy_spans.jsonl"]
    for name in [*names, "doccano_spans.zip"]:
        data = annotrust.read(shared(f"formats/more/{name}"))

        assert (data.n_annotators, marked(data)[0][2:]) == (3, ("the", "X"))


def test_brat_has_a_folder_per_annotator(tmp_path):
    standoff = "T1\tPER 2 4\tBo\r\nT2\tACT 5 8;10 14\tran home\nR1\tDoes Arg1:T1 Arg2:T2\n"
    for annotator, content in {"ann": standoff, "bob": ""}.items():
        (folder := tmp_path / annotator / "news").mkdir(parents=True)
        (folder / "d.txt").write_bytes("😀 Bo ran\r\nhome".encode())
        (folder / "d.ann").write_bytes(content.encode())

    expected = [("ann", "Bo", "PER"), ("ann", "ran\r\nhome", "ACT")]
    assert marked(read(tmp_path)) == [("news/d", *row) for row in expected]
    (folder / "d.ann").write_text("\nT1\tPER 1 3\tBo\n")
    with pytest.raises(InputError, match=r"bob/news/d\.ann, line 2: the span 1-3 should be 'Bo'"):
        read(tmp_path)


@pytest.mark.parametrize(
    "files",
    [
        {"all.tsv": "token\tann\tbob\nBo\tB-PER\tO\nBerg\tI-PER\tO\nran\tO\tO\n\nHi\tO\t?\n"},
        {
            "ann.conll": "-DOCSTART- -X- O O\n\nBo N B-NP I-PER\nBerg N I-NP I-PER\n"
            "ran V B-VP O\n\nHi U O O",
            "bob.conll": "Bo O\r\nBerg O\r\nran O\r\n",
        },
        {
            "ann/d.txt": "Bo B-PER\nBerg L-PER\nran O\n\nHi O\n",
            "bob/d.txt": "Bo O\nBerg O\nran O\n",
        },
    ],
)
def test_conll_has_a_column_a_file_or_a_folder_per_annotator(files, tmp_path):
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content.encode())

    assert marked(read(tmp_path)) == [("1", "ann", "Bo Berg", "PER"), ("1", "bob"), ("2", "ann")]


@pytest.mark.parametrize(
    "content",
    [
        f"item,annotator,start,end,label,text\n1,ann,3,5,PER,{TEXT}\n1,bob,,,,{TEXT}\n",
        "Doc ID;Worker;Begin;End;Tag;text\n1;ann;4.0;6.0;PER;Bo\n1;bob;;;;\n",
        "item,annotator,start,end,label\n1,ann,2,6,PER\n1,ann,3,5,PER\n1,ann,,,\n1,bob,5,6,PER\n",
        '{"id": 1, "user": "ann", "entities": [[3, 5, "PER"]]}\n{"id": 1, "user": "bob"}\n',
    ],
)
def test_plain_tables_as_people_make_them(content, tmp_path):
    (tmp_path / "a.csv").write_text(content, encoding="utf-8")

    assert marked(read(tmp_path / "a.csv", items=texts(**{"1": TEXT}))) == BO


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("5,3,PER", "whole numbers"),
        ("3,,PER", "whole numbers"),
        ("3,5,", "needs a label"),
        ("1.5,3,PER", "whole numbers"),
        ("3,50,PER", "has 9 characters"),
    ],
)
def test_a_bad_row_is_refused_with_its_place(row, message, tmp_path):
    (tmp_path / "a.csv").write_text(f"item,annotator,start,end,label\n1,a,3,5,PER\n1,b,{row}\n")

    with pytest.raises(InputError, match=rf"a\.csv, row 3: .*{message}"):
        read(tmp_path / "a.csv", items=texts(**{"1": TEXT}))


def test_columns_that_are_left_out_are_named():
    rows = table([("1", "a", 3, 5, "PER")]).assign(batch="b")

    assert "Did not use 'batch'" in read(rows).warnings[0]
    with pytest.raises(InputError, match="--answer spans"):
        annotrust.read(rows)


def test_texts_that_differ_and_repeated_answers(tmp_path):
    record = {"id": 1, "annotator": "a", "text": "Bo ran", "spans": [[0, 2, "PER"]]}
    twice = lines(tmp_path / "a.jsonl", [record, record | {"spans": [[3, 6, "ACT"]]}])

    assert [row[2] for row in marked(read(twice))] == ["Bo", "ran"]
    assert [row[2] for row in marked(read(twice, repeats="last"))] == ["ran"]
    with pytest.raises(InputError, match="not always the same"):
        read(lines(twice, [record, record | {"text": " Bo ran"}]))


def test_tokens_keep_marks_with_their_letters():
    text = "e\u0301te\u0301, 北京 👩\u200d🚀👍🏽 हिन्दी"

    tokens = place_tokens([text, "", "ab"], [2], [1])

    assert tokens.words() == [
        "e\u0301te\u0301",
        ",",
        "北",
        "京",
        "👩\u200d🚀",
        "👍🏽",
        "हिन्दी",
        "a",
        "b",
    ]
    assert list(tokens.first) == [0, 7, 7, 9]


PIECES = [
    "😀",
    "👩\u200d🚀",
    "e\u0301",
    "北京",
    "Bo",
    " ",
    "\n",
    "\r\n",
    "\t",
    "\u2028",
    *"#=\",;O'",
]


@st.composite
def documents(draw):
    text = "".join(draw(st.lists(st.sampled_from(PIECES), max_size=8))) + "x"
    solid = st.sampled_from([k for k, character in enumerate(text) if not character.isspace()])
    spans = draw(
        st.sets(st.tuples(solid, solid, st.sampled_from(["PER", "地 名"])), min_size=1, max_size=3)
    )
    return text, {(min(a, b), max(a, b) + 1, label) for a, b, label in spans}


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.lists(documents(), min_size=1, max_size=6))
def test_what_is_written_reads_back_to_the_same_characters(tmp_path_factory, docs):
    folder, items = (
        tmp_path_factory.mktemp("out"),
        texts(**{f"d{k}": d[0] for k, d in enumerate(docs)}),
    )
    rows = table([(f"d{k}", "a", *span) for k, (_, spans) in enumerate(docs) for span in spans])
    result = annotrust.aggregate(rows, items=items, answer="spans", method="span-vote")
    for export in KINDS["spans"].exports.values():
        for name, write in export(result).items():
            write(folder / name)
    write_table(folder / "spans.csv", result.spans)
    tasks = json.loads((folder / "label_studio_tasks.json").read_text(encoding="utf-8"))
    accepted = [
        {
            "id": t["data"]["item"],
            "data": t["data"],
            "annotations": [t["predictions"][0] | {"completed_by": 1}],
        }
        for t in tasks
    ]

    for data in (
        read(folder / "spans.csv", items=items),
        read(folder / "spans.conll"),
        read(folder / "spacy.jsonl"),
        read(lines(folder / "accepted.json", [accepted])),
    ):
        assert as_set(data.to_frame()) == as_set(rows)
        assert list(data.texts) == list(items["text"])


def test_the_space_before_a_text_in_a_file_of_items_counts(tmp_path):
    texts(**{"1": TEXT}).to_csv(tmp_path / "items.csv", index=False)
    rows = [("1", "ann", *POINTS, "PER"), ("1", "bob")]

    assert marked(read(table(rows), items=tmp_path / "items.csv")) == BO


@pytest.mark.parametrize(
    ("name", "text"),
    [("bob.csv", "item,annotator,start,end,label\na,bob,0,3,PER"), ("bob.conll", "Ann B-PER\n")],
)
def test_spans_in_another_format_are_not_passed_over(name, text, tmp_path):
    (tmp_path / "ann").mkdir()
    for own, content in {"ann/a.txt": "Ann", "ann/a.ann": "T1\tPER 0 3\tAnn", name: text}.items():
        (tmp_path / own).write_text(content)

    with pytest.raises(annotrust.InputError, match=f"{name}' beside files of the format brat"):
        annotrust.read(tmp_path, answer="spans")
