"""Inspect's logs: one record with the whole run, as JSON or from an `.eval` archive.

An item is `SAMPLE|MODEL|EPOCH`. The built-in scorers of correctness share one question, except that
model-graded ones get a question for each wording if a log has several. Any other scorer is a
question under its own name, and a dictionary or a list of values gives one for each part, such as
`rubric:tone`.

Each member of a panel is an annotator, or `JUDGE+JUDGE` if the log has only their majority. An
edited score gives two answers, the scorer's and the last editor's. A custom scorer counts as a
rule, unless one of its options names a judge. Pictures and transcripts are not read.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from string import ascii_uppercase
from typing import Any, NamedTuple

from annotrust.core.roster import MODEL, PERSON, RULE
from annotrust.io.read.formats.evals import (
    JUDGE_FAILED,
    SETUP,
    SYSTEM_FAILED,
    as_score,
    kind_of_scores,
    with_runs_apart,
)
from annotrust.io.read.formats.identity import digest
from annotrust.io.read.formats.tool import Answer, Row, Tool
from annotrust.io.read.tables.table import Record, Table

CORRECT = "correct"
"""The question of Inspect's own scorers, which all ask whether an output meets its target."""

_RULES = ("answer", "choice", "exact", "includes", "match", "math", "pattern")
_GRADERS = ("model_graded_qa", "model_graded_fact")
_NAMES_JUDGE = re.compile(r"((judge|grader|grading|scorer)_)?models?|judge|grader")
_NO_GRADE = "Grade not found in model output"
"""Older versions give such a sample the grade I."""


class _Scorer(NamedTuple):
    question: str
    judges: list[str]
    """The models that it asks, if any."""


def _recognises(table: Table) -> bool:
    """The folder of an evaluation set also has a list of its tasks, which holds no answers."""
    return table.has("version", "eval", "plan") or table.has("eval_set_id", "tasks")


def _answers(row: Row) -> Iterator[Answer]:
    log = row.cells
    if not (samples := log.get("samples")):
        return
    system, scorers = log["eval"]["model"], _scorers(log)
    setup = digest([log["plan"], log["eval"].get("model_generate_config")])
    parts: dict[str, dict[str, None]] = defaultdict(dict)
    for sample in samples:
        for key, score in (sample.get("scores") or {}).items():
            parts[scorers[key].question] |= dict.fromkeys(_parts(score.get("value")))
    for sample in samples:
        item = f"{sample['id']}|{system}|{sample['epoch']}"
        fields = {"system": f"{system}", SETUP: setup, **_fields(sample)}
        blank = Answer(row=row, item=item, fields=fields)
        if sample.get("error"):
            yield replace(blank, skip=SYSTEM_FAILED)
            continue
        yield blank
        for key, score in (sample.get("scores") or {}).items():
            for vote, value in _votes(blank, key, scorers[key].judges, score):
                given = _parts(value)
                # A judge who failed has left every part of the score unanswered.
                for part in given or parts[scorers[key].question] or [""]:
                    question, label = scorers[key].question + part, as_score(given.get(part))
                    if label is None:
                        yield replace(vote, only=question, skip=JUDGE_FAILED)
                    else:
                        yield replace(vote, only=question, values={question: label})


def _fields(sample: Record) -> Record:
    """Data sets number their samples from 1, so an id alone does not name a prompt."""
    given, target, output = sample["input"], sample.get("target"), sample.get("output") or {}
    if not isinstance(given, str):
        roles = [f"{message['role']}: " if len(given) > 1 else "" for message in given]
        given = "\n\n".join(role + _words(m) for role, m in zip(roles, given, strict=True))
    choices = [
        f"{k}) {c}" for k, c in zip(ascii_uppercase, sample.get("choices") or (), strict=False)
    ]
    replies = [_words(choice["message"]) for choice in output.get("choices") or ()]
    return {
        "prompt": f"{sample['id']}:{digest(given)}",
        "text": "\n".join([given, *choices]),
        "text_pair": output.get("completion") or next(iter(replies), None),
        "target": "\n".join(target) if isinstance(target, list) else target,
    }


def _words(message: Record) -> str:
    """A message's text, without its pictures, sounds and reasoning."""
    if isinstance(content := message["content"], str):
        return content
    return "\n".join(part["text"] for part in content if part["type"] == "text")


def _parts(value: Any) -> Record:
    """The values in a score, by what each adds to the name of its question."""
    if isinstance(value, list | dict):
        named = value.items() if isinstance(value, dict) else enumerate(value, 1)
        return {f":{name}": part for name, part in named}
    return {} if value is None else {"": value}


def _votes(
    blank: Answer, key: str, judges: list[str], score: Record
) -> Iterator[tuple[Answer, Any]]:
    """Each annotator behind a score, with their own value."""
    # The history of an edited score starts with the scorer's value, unless a person added it.
    first, *edits = history = score.get("history") or [score]
    edits = history if first.get("provenance") else edits
    for edit in [edit for edit in edits if edit.get("value") != "UNCHANGED"][-1:]:
        by = edit.get("provenance") or {}
        person = replace(blank, annotator=by.get("author") or "editor", annotator_type=PERSON)
        yield replace(person, reason=by.get("reason")), edit.get("value")
    if first.get("provenance"):
        return
    blank = replace(blank, annotator_type=MODEL if judges else RULE)
    if isinstance(panel := (first.get("metadata") or {}).get("panel"), dict) and "votes" in panel:
        is_named = len(judges) == len(panel["votes"])
        for k, value in enumerate(panel["votes"]):
            yield replace(blank, annotator=judges[k] if is_named else f"{key} {k + 1}"), value
        return
    reason = first.get("explanation") or ""
    value = None if reason.startswith(_NO_GRADE) else first.get("value")
    yield replace(blank, annotator="+".join(judges) or key, reason=reason), value


def _scorers(log: Record) -> dict[str, _Scorer]:
    """The scorers by their keys in the scores. Those that differ only by judge share a question."""
    specs = _specs(log)
    rubrics = {key: _rubric(*spec) for key, spec in specs.items()}
    graded = {rubrics[key] for key, (name, _) in specs.items() if name in _GRADERS}
    questions = {CORRECT: CORRECT, **(dict.fromkeys(graded, CORRECT) if len(graded) == 1 else {})}
    return {
        key: _Scorer(questions.setdefault(rubrics[key], key), _judges(log["eval"], *spec))
        for key, spec in specs.items()
    }


def _specs(log: Record) -> dict[str, tuple[str, Record]]:
    """Each scorer's name and options. A repeated name gains a number in its key."""
    specs: dict[str, tuple[str, Record]] = {}
    for spec in log["eval"].get("scorers") or ():
        name = spec["name"].rpartition("/")[2]
        key = next(key for n in count() if (key := f"{name}{n or ''}") not in specs)
        specs[key] = name, spec.get("options") or {}
    # Older logs, and logs that were scored again, list some only among their results.
    results = {s.get("scorer"): s.get("params") for s in log.get("results", {}).get("scores") or ()}
    for key in (key for sample in log["samples"] for key in sample.get("scores") or ()):
        name = key.rstrip("0123456789")
        is_repeat = name in (*specs, *_RULES, *_GRADERS)
        specs.setdefault(key, (name if is_repeat else key, results.get(key) or {}))
    return specs


def _rubric(name: str, options: Record) -> str:
    wording = [options.get("template"), options.get("instructions")]
    if name in _RULES or (name in _GRADERS and not any(wording)):
        return CORRECT
    asked = {k: v for k, v in options.items() if not _NAMES_JUDGE.match(k)}
    return digest(wording if name in _GRADERS else [name, asked])


def _judges(spec: Record, name: str, options: Record) -> list[str]:
    """The model that a scorer names, or else that of its role, or else the system itself."""
    named = next((v for k, v in options.items() if v and _NAMES_JUDGE.fullmatch(k)), None)
    if not named and (name in _GRADERS or options.get("model_role")):
        role = options.get("model_role", "grader")
        role = role.get("name") if isinstance(role, dict) else role
        named = (spec.get("model_roles") or {}).get(role) or spec["model"]
    models = named if isinstance(named, list) else [named] * bool(named)
    return [str(m.get("model", name) if isinstance(m, dict) else m) for m in models]


INSPECT = Tool(
    name="inspect",
    recognises=_recognises,
    answers=_answers,
    revise=with_runs_apart,
    kind=kind_of_scores,
    has_lasting_ids=True,
)
