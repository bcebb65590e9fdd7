"""Inspect, promptfoo, Langfuse, MT-Bench and AlpacaEval."""

import copy
import json
from collections import Counter
from contextlib import suppress

import numpy as np
import pytest

import annotrust
from annotrust import InputError
from tests.io.support import said, save, votes
from tests.io.tools.eval_samples import (
    check,
    eval_archive,
    inspect_log,
    judgment,
    match,
    preference,
    promptfoo,
    promptfoo_run,
    result,
    sample,
    score,
    zipfile,
)
from tests.io.tools.samples import read_csv, read_json
from tests.io.tools.test_every_tool import places
from tests.support import shared

FOLDER = "formats/more/evals-and-boxes"
RUNS = {"inspect": inspect_log, "promptfoo": promptfoo_run}


def saved(folder, *contents):
    return [save(folder, json.dumps(own), f"logs/{k}.json") for k, own in enumerate(contents)]


def types(data):
    return data.roster.of(data.annotators).to_frame()["type"].to_dict()


def by_question(folder, content):
    results = annotrust.aggregate_questions(saved(folder, content))
    return {question: own.data for question, own in results.items()}


def expected(name):
    return json.loads(shared(f"{FOLDER}/expected.json").read_text())["samples"][name]


@pytest.mark.parametrize(
    "name",
    [
        *("inspect.json", "inspect.eval", "inspect-panel.json", "promptfoo.json"),
        *("langfuse-export.csv", "langfuse-export.json", "langfuse-api.json"),
        "mt-bench-single.jsonl",
    ],
)
def test_each_sample_gives_its_labels(name):
    wanted = expected(name)
    for question in {own.get("question") for own in wanted["annotations"]}:
        data = annotrust.read(shared(f"{FOLDER}/{name}"), question=question)
        rows = [own for own in wanted["annotations"] if own.get("question") == question]
        if name == "promptfoo.json":  # Its column numbers name other systems in other files.
            rows = [r | {"item": f"{r['item'][0]}|system-{'ab'[int(r['item'][2])]}"} for r in rows]
        spell = float if data.answer == "rating" else str
        assert votes(data) == sorted((r["item"], r["annotator"], spell(r["label"])) for r in rows)
        assert data.skipped == Counter(own["why"] for own in wanted["skipped"])
        assert (data.answer == "rating") == (question == "clarity" or "single" in name)


@pytest.mark.parametrize("name", ["mt-bench-pair.jsonl", "alpaca-eval.json"])
def test_each_sample_gives_its_comparisons(name):
    wanted, data = expected(name), annotrust.read(shared(f"{FOLDER}/{name}"))
    prompts = [
        own["item"].replace("|system-a|system-b", "").replace("|", ":")
        for own in wanted["annotations"]
    ]
    found = data.to_frame()[["prompt", "annotator", "left", "label"]]
    assert sorted(found.itertuples(index=False, name=None)) == sorted(
        (prompt, own["annotator"], own.get("shown_first", "system-a"), own["label"])
        for prompt, own in zip(prompts, wanted["annotations"], strict=True)
    )
    assert list(data.has_sides) == ["shown_first" in own for own in wanted["annotations"]]
    assert sum(data.skipped.values()) == len(wanted["skipped"])


@pytest.mark.parametrize(
    "records",
    [
        [inspect_log()],
        [promptfoo_run()],
        [score("t", 0.5, source="EVAL", metadata={"evaluator_id": "e"})],
        [{"data": [score(None, 0.5, subject={"id": "t"})], "meta": {"cursor": "x"}}],
        [judgment("alpha", 3)],
        [match("model_1", "tie")],
        [preference(1, 1.2)],
    ],
)
def test_a_value_of_the_wrong_kind_gives_no_other_error(records):
    assert len(read_json(records))
    for *parents, key in places(records):
        for wrong in (None, "x", [[1], 2], {"a": {}}):
            changed = place = copy.deepcopy(records)
            for parent in parents:
                place = place[parent]
            place[key] = wrong
            with suppress(InputError):
                read_json(changed)


@pytest.mark.parametrize("tool", RUNS)
def test_a_file_per_system_gives_one_table_even_where_outputs_are_equal(tool, tmp_path):
    paths = saved(tmp_path, RUNS[tool]("alpha"), RUNS[tool]("beta"))
    data = annotrust.read(tmp_path / "logs")
    fields = data.item_fields
    assert (len(data), data.n_items, data.source["format"]) == (8, 4, tool)
    assert list(fields) == ["system", "prompt", "target"]
    assert fields.groupby("prompt")["system"].agg(set).tolist() == [{"alpha", "beta"}] * 2
    assert list(data.content.text_pair) == ["Paris", "Paris", "Lima", "Lima"]
    assert data.content.text[0].endswith("Capital of France?")
    assert sorted(types(data).values()) == ["model", "rule"]

    project = annotrust.Project(tmp_path / "results")
    project.aggregate(paths[0])
    added = project.add(paths[1]).data
    assert votes(added) == votes(data)
    assert added.item_fields.sort_index().equals(fields.sort_index())


def test_one_model_in_two_setups_is_two_systems(tmp_path):
    data = annotrust.read(saved(tmp_path, inspect_log(), inspect_log(solver="chain_of_thought")))
    assert (data.n_items, data.item_fields["system"].nunique()) == (4, 2)
    data = annotrust.read(saved(tmp_path, promptfoo_run(), promptfoo_run(template="{{q}}")))
    assert set(data.item_fields["system"]) == {"alpha (Say: {{q}})", "alpha ({{q}})"}
    twice = promptfoo(*(result(1, [check("is-json")], column=k) for k in (0, 1)))
    assert read_json(twice).item_fields["system"].nunique() == 2


def test_the_outputs_of_a_second_run_are_other_items(tmp_path):
    again = inspect_log(samples=[sample(n, {"match": "I"}, "Rome") for n in (1, 2)])
    paths = saved(tmp_path, inspect_log(), again)
    data = annotrust.read(paths)
    assert (data.n_items, data.item_fields["prompt"].nunique()) == (4, 2)
    assert said(data, "different inputs or outputs under one id")
    project = annotrust.Project(tmp_path / "results")
    project.aggregate(paths[0])
    with pytest.raises(InputError, match="other texts"):
        project.add(paths[1])


@pytest.mark.parametrize("compression", [zipfile.ZIP_ZSTANDARD, zipfile.ZIP_DEFLATED])
@pytest.mark.parametrize("finished", [True, False])
def test_an_eval_archive_reads_as_its_json(compression, finished, tmp_path):
    save(tmp_path, eval_archive(inspect_log(), compression, finished), "logs/run.eval")
    save(tmp_path, json.dumps({"eval_set_id": "s", "tasks": []}), "logs/eval-set.json")
    header = {k: v for k, v in inspect_log().items() if k != "samples"}
    save(tmp_path, json.dumps({"run.eval": header}), "logs/logs.json")
    data = annotrust.read(tmp_path / "logs")
    assert votes(data) == votes(read_json(inspect_log()))
    assert not data.warnings


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_an_eval_archive_is_limited_checked_and_gives_its_last_sample(tmp_path):
    archive = eval_archive(inspect_log(samples=[sample(1, {"match": grade}) for grade in "IC"]))
    path = save(tmp_path, archive, "run.eval")
    assert votes(annotrust.read(path)) == [("1|alpha|1", "match", "C")]
    with pytest.raises(InputError, match="unpacked_size"):
        annotrust.read(path, limits={"unpacked_size": 200})
    with pytest.raises(InputError, match="damaged or cut short"):
        annotrust.read(save(tmp_path, archive[:300], "cut.eval"))


def test_inspect_failures_are_no_answers():
    old = {"value": "I", "explanation": "Grade not found in model output: ?"}
    samples = [
        sample(1, {"match": "C", "model_graded_qa": float("nan")}),
        sample(1, {"model_graded_qa": old}, epoch=2),
        sample(2, {"match": "I"}, error={"message": "Timeout"}),
    ]
    data = read_json(inspect_log(samples=samples))
    assert votes(data) == [("1|alpha|1", "match", "C")]
    assert data.skipped == {"judge failed": 2, "system failed": 1}


def test_inspect_scorers_share_a_question_only_if_they_ask_the_same(tmp_path):
    scorers = [
        ("model_graded_qa", {}),
        ("model_graded_qa", {"template": "Is it polite?", "model": "a"}),
        ("model_graded_qa", {"template": "Is it polite?", "model": {"model": "b"}}),
        ("mine/rubric", {"judge_model": "a"}),
        ("mine/rubric", {"judge_model": "b"}),
    ]
    scores = dict.fromkeys(["model_graded_qa", "model_graded_qa1", "model_graded_qa2"], "C")
    scores |= {"rubric": {"value": {"tone": 0.25, "safe": 1.0}}, "rubric1": float("nan")}
    roles = {"grader": {"model": "c"}}
    log = inspect_log(samples=[sample(1, scores)], scorers=scorers, model_roles=roles)
    with pytest.raises(InputError, match="several questions"):
        read_json(log)
    found = by_question(tmp_path, log)
    assert {q: (d.answer, list(d.annotators), d.skipped) for q, d in found.items()} == {
        "correct": ("choice", ["c"], {}),
        "model_graded_qa1": ("choice", ["a", "b"], {}),
        "rubric:tone": ("rating", ["a"], {"judge failed": 1}),
        "rubric:safe": ("choice", ["a"], {"judge failed": 1}),
    }


def test_an_edited_score_is_a_persons_answer_beside_the_scorers():
    history = [{"value": "I"}, {"value": "C", "provenance": {"author": "ann", "reason": "Typo."}}]
    data = read_json(
        inspect_log(samples=[sample(1, {"match": {"value": "C", "history": history}})])
    )
    assert votes(data) == [("1|alpha|1", "ann", "C"), ("1|alpha|1", "match", "I")]
    assert types(data) == {"ann": "person", "match": "rule"}


def test_a_reviewer_sees_the_words_and_choices_of_an_inspect_sample():
    parts = [{"type": "image", "image": "data:"}, {"type": "text", "text": "Which?"}]
    messages = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": parts}]
    own = sample(1, {"match": "C"}, "A", input=messages, choices=["Paris", "Rome"])
    content = read_json(inspect_log(samples=[own])).content
    assert content.text[0] == "system: Be brief.\n\nuser: Which?\nA) Paris\nB) Rome"
    assert content.text_pair[0] == "A"


def test_promptfoo_rubrics_and_metrics_are_questions(tmp_path):
    def checks(n):
        nested = check("is-json")
        group = {"componentResults": [nested], "metadata": {"assertionSet": {"metric": "form"}}}
        rubrics = [check("llm-rubric", value=words) for words in ("Is polite", f"Names city {n}")]
        return [*rubrics, group, nested, check("latency"), check("human", False)]

    found = by_question(tmp_path, promptfoo(*(result(n, checks(n)) for n in (1, 2))))
    assert {question: (len(data), types(data)) for question, data in found.items()} == {
        "Is polite": (2, {"llm-rubric": "model"}),
        "pass": (4, {"llm-rubric": "model", "human": "person"}),
        "form": (2, {"is-json": "rule"}),
        "latency": (2, {"latency": "rule"}),
    }


def test_promptfoo_checks_of_one_annotator_pass_together_and_repeats_share_a_prompt():
    checks = [check("contains", value="P"), check("contains", False, "No x.", value="x")]
    checks.append(
        check("model-graded-closedqa", False, "Model grader produced a malformed response")
    )
    data = read_json(promptfoo(result(1, checks, test=0), result(1, checks, test=1)))
    assert votes(data) == [(f"{k}|alpha", "contains", "False") for k in (0, 1)]
    assert list(data.metadata["reason"]) == ["No x."] * 2
    assert data.skipped == {"judge failed": 2}
    assert data.item_fields["prompt"].nunique() == 1


@pytest.mark.parametrize("read", [read_json, read_csv])
def test_langfuse_types_decide_the_kind(read):
    assert read([score("t", 0.5), score("u", 1)]).answer == "rating"
    assert read([score("t", 0), score("u", 1)]).answer == "choice"
    assert read([score("t", 0.5), score("u", 1)], answer="choice").answer == "choice"
    coded = read([score(t, 0, "CATEGORICAL", stringValue=s) for t, s in ("t2", "u5")])
    assert (coded.answer, list(map(str, coded.classes))) == ("choice", ["2", "5"])


def test_langfuse_says_what_an_export_lacks():
    blob = {
        "trace_id": "t",
        "name": "q",
        "value": 2,
        "source": "ANNOTATION",
        "data_type": "NUMERIC",
    }
    assert said(read_json([blob]), "do not name their author")
    page = {
        "data": [score(None, 2, subject={"kind": "session", "id": "s"})],
        "meta": {"cursor": "c"},
    }
    assert said(read_json(page), "several pages")
    with pytest.raises(InputError, match="fields=details,subject,annotation"):
        read_json(page | {"data": [score(None, 2)]})


def test_mt_bench_texts_are_cut_out_of_what_the_judge_was_sent():
    talk = "### User:\nHi\n\n### Assistant A:\nHello\n\n### User:\nBye\n\n### Assistant A:\nCiao"
    name = "Assistant A's Conversation with User"
    sent = f"<|The Start of {name}|>\n\n{talk}\n\n<|The End of {name}|>"
    data = read_json([judgment("alpha", 1), judgment("alpha", 1, sent, 2), judgment("beta", -1)])
    assert (data.answer, data.skipped) == ("rating", {"judge failed": 1})
    assert list(data.content.text) == ["Capital of Peru?", "Hi\n\nBye"]
    assert list(data.content.text_pair) == ["Cusco", talk]
    assert data.item_fields.iloc[0].tolist() == ["alpha", "7:1", "Lima"]


def test_mt_bench_games_have_opposite_sides_in_a_file_per_judge(tmp_path):
    games = [match("model_1", "model_2", "biased")], [match("model_1", "model_1", "fair")]
    data = annotrust.read(paths := saved(tmp_path, *games))
    rows = data.to_frame()[["annotator", "left", "label"]].itertuples(index=False, name=None)
    assert sorted(rows) == [
        *(("biased", "alpha", "alpha"), ("biased", "beta", "beta")),
        *(("fair", "alpha", "alpha"), ("fair", "beta", "alpha")),
    ]
    assert data.n_units == 1
    shown = [data.metadata[f"{part}_text"][0] for part in ("prompt", "left", "right")]
    assert shown == ["Capital of Peru?", "Lima", "Cusco"]

    paths.append(save(tmp_path, json.dumps(judgment("alpha", 3)), "single.jsonl"))
    results = annotrust.aggregate_questions(paths)
    assert {q: own.data.answer for q, own in results.items()} == {
        "winner": "pair",
        "score": "rating",
    }


def test_an_mt_bench_match_of_two_scores_is_one_answer_without_sides():
    records = [match("model_1", "model_1") | {"m1_score": 9, "m2_score": s} for s in (2, -1)]
    data = read_json(records)
    assert (list(data.has_sides), data.skipped) == ([False], {"judge failed": 1})


def test_an_alpaca_eval_preference_goes_to_the_side_that_it_leans_to():
    data = read_json([preference(k, p) for k, p in enumerate([1.2, 1.9, 2, 1.5, 0, None])])
    order = np.argsort(data.metadata["prompt"])
    assert list(data.to_frame()["label"][order]) == ["alpha", "beta", "beta", "tie", "tie"]
    np.testing.assert_allclose(data.metadata["confidence"][order], [0.8, 0.9, *[np.nan] * 3])
    assert not data.has_sides.any()
    with pytest.raises(InputError, match="record 1: the preference 3 is not from 1 to 2"):
        read_json([preference(1, 3)])
