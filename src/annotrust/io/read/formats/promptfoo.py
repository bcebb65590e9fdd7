"""promptfoo's JSON output: one record with a result for each test and system.

An item is `TEST|PROVIDER`, and its `prompt` is a hash of the test's variables. An answer is whether
an assertion passed. A test's one rubric is its target, so tests with different rubrics share the
question `pass`. The outputs in CSV, YAML and JSON Lines are not recognised.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple

from annotrust.core.roster import MODEL, PERSON, RULE
from annotrust.io.read.formats.evals import (
    JUDGE_FAILED,
    SETUP,
    SYSTEM_FAILED,
    in_words,
    with_runs_apart,
)
from annotrust.io.read.formats.identity import digest
from annotrust.io.read.formats.tool import Answer, Row, Tool
from annotrust.io.read.tables.table import Record

PASS = "pass"
"""The question of the assertions that have no other: whether an output passes its test."""
MAX_NAME = 60

_GRADED = (
    *("llm-rubric", "agent-rubric", "search-rubric", "g-eval", "factuality", "select-best", "pi"),
    *("model-graded-closedqa", "model-graded-factuality", "trajectory:goal-success"),
    *("answer-relevance", "conversation-relevance", "classifier", "moderation"),
    *("context-faithfulness", "context-recall", "context-relevance"),
)
_NOT_OF_OUTPUT = ("cost", "latency")
_FAILURES = (
    *("Model grader produced a malformed response", "llm-rubric produced malformed response"),
    *("Could not extract JSON", "Error parsing output", "API error", "API call error"),
)
"""How the reason of a failed judge starts, where nothing else marks it."""


class _Check(NamedTuple):
    """The outcome of one assertion."""

    annotator: str
    annotator_type: str
    metric: str | None
    rubric: str | None
    passed: bool | None
    reason: str


def _answers(row: Row) -> Iterator[Answer]:
    results = row.cells["results"]["results"]
    prompts = [_prompt_id(result) for result in results]
    checks = [
        list(_checks((r.get("gradingResult") or {}).get("componentResults") or [], r, None))
        for r in results
    ]
    named, setups = _named_rubrics(prompts, checks), _setups(results)
    for result, prompt, own in zip(results, prompts, checks, strict=True):
        system = _provider(result["provider"])
        fields = {
            "system": system,
            SETUP: setups[result["promptIdx"]],
            "prompt": prompt,
            "text": in_words(result["prompt"].get("raw")),
            "text_pair": in_words((result.get("response") or {}).get("output")),
            "target": _target(result["testCase"].get("assert") or []),
        }
        # `promptIdx` would name another system in every file.
        blank = Answer(row=row, item=f"{result['testIdx']}|{system}", fields=fields)
        if str(result.get("failureReason")) == "2" or (result.get("error") and not own):
            yield replace(blank, skip=SYSTEM_FAILED)
            continue
        yield blank
        groups = defaultdict(list)
        for check in own:
            question = check.metric or (_short(check.rubric) if check.rubric in named else PASS)
            groups[question, check.annotator].append(check)
        yield from (_verdict(blank, question, group) for (question, _), group in groups.items())


def _verdict(blank: Answer, question: str, checks: list[_Check]) -> Answer:
    """One annotator's checks of one output pass only together, as they do in promptfoo."""
    who = checks[0]
    answer = replace(
        blank, annotator=who.annotator, annotator_type=who.annotator_type, only=question
    )
    if any(check.passed is None for check in checks):
        return replace(answer, skip=JUDGE_FAILED)
    passed = all(check.passed for check in checks)
    reason = "\n".join(dict.fromkeys(check.reason for check in checks if check.passed == passed))
    return replace(answer, values={question: passed}, reason=reason)


def _checks(components: list[Record], result: Record, metric: str | None) -> Iterator[_Check]:
    rest = iter(components)
    for component in rest:
        children = component.get("componentResults") or []
        list(islice(rest, len(children)))  # They follow their parent once more.
        assertion = component.get("assertion") or {}
        if assertion.get("type", "assert-set") != "assert-set":
            yield _check(component, result, assertion.get("metric") or metric)
        else:
            of_set = (component.get("metadata") or {}).get("assertionSet") or assertion
            yield from _checks(children, result, of_set.get("metric") or metric)


def _check(component: Record, result: Record, metric: str | None) -> _Check:
    """`pass` already takes account of a `not-` before the type."""
    assertion, reason = component["assertion"], in_words(component.get("reason"))
    name = assertion["type"]
    bare, passed = name.removeprefix("not-"), component["pass"] is True
    if not bare.startswith("promptfoo:redteam") and bare not in _GRADED:
        who = PERSON if bare == "human" else MODEL if bare.startswith("similar") else RULE
        metric = metric or (bare if bare in _NOT_OF_OUTPUT else None)
        return _Check(name, who, metric, None, passed, reason)
    provider = assertion.get("provider") or (result["testCase"].get("options") or {}).get(
        "provider"
    )
    rubric = "not: " * (bare != name) + (in_words(assertion.get("value")) or bare)
    failed = (component.get("metadata") or {}).get("graderError")
    failed = failed or reason == "No output" or reason.startswith(_FAILURES)
    judge = _provider(provider) or bare
    return _Check(judge, MODEL, metric, rubric, None if failed else passed, reason)


def _named_rubrics(prompts: list[str], checks: list[list[_Check]]) -> set[str | None]:
    """The rubrics that are questions of their own, because one output is held to several.

    A rubric that only one test has, and that is its only such, is that test's target.
    """
    by_prompt: dict[str, set[str | None]] = defaultdict(set)
    for prompt, own in zip(prompts, checks, strict=True):
        by_prompt[prompt] |= {check.rubric for check in own if check.rubric and not check.metric}
    uses = Counter(rubric for rubrics in by_prompt.values() for rubric in rubrics)
    named: set[str | None] = set()
    for rubrics in (rubrics for rubrics in by_prompt.values() if len(rubrics) > 1):
        unshared = {rubric for rubric in rubrics if uses[rubric] == 1}
        named |= rubrics - unshared if len(unshared) == 1 else rubrics
    return named


def _setups(results: list[Record]) -> dict[Any, str]:
    """Each `promptIdx`'s template, numbered if one provider has it several times."""
    columns = {
        r["promptIdx"]: (_provider(r["provider"]), r["prompt"].get("label")) for r in results
    }
    uses = Counter(columns.values())
    return {
        index: _short(column[1]) + f" #{index}" * (uses[column] > 1)
        for index, column in columns.items()
    }


def _prompt_id(result: Record) -> str:
    """Each repeat of a test has another `testIdx`, and the same variables."""
    given = result["testCase"].get("vars") or {}
    return digest({k: v for k, v in given.items() if not k.startswith("_") and k != "sessionId"})


def _target(assertions: list[Record]) -> str:
    lines = (
        _target(own["assert"]) if "assert" in own else f"{own['type']} {in_words(own.get('value'))}"
        for own in assertions
    )
    return "\n".join(dict.fromkeys(line.strip() for text in lines for line in text.splitlines()))


def _provider(provider: Any) -> str:
    """A provider is a name, an object, or an object with one provider for each purpose."""
    if not isinstance(provider, dict):
        return in_words(provider)
    names = (provider.get(key) for key in ("label", "id", "modelName", "text"))
    return _provider(next(filter(None, names), None))


def _short(text: str | None) -> str:
    words = " ".join((text or "").split())
    return words if len(words) <= MAX_NAME else f"{words[: MAX_NAME - 14]}... {digest(text)}"


PROMPTFOO = Tool(
    name="promptfoo",
    recognises=lambda table: table.has("evalId", "results"),
    answers=_answers,
    revise=with_runs_apart,
    has_lasting_ids=True,
)
