"""Files whose paths name their question, as `gpt_fluency.csv` and `style/ann.csv` do."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

from annotrust.core.errors import AmbiguousInput, InputError, preview
from annotrust.core.responses import Responses
from annotrust.io.read.columns import candidates, words
from annotrust.io.read.id_scopes import ids_in, ids_of
from annotrust.io.read.options import ReadOptions
from annotrust.io.read.raw import RawAnswers
from annotrust.io.read.rounds import names_nobody
from annotrust.io.read.routes import n_shared
from annotrust.io.read.tables.files import Route, route_to
from annotrust.io.read.tables.table import Table

_CRITERIA = (
    "accuracy adequacy clarity coherence completeness complexity conciseness consistency "
    "correctness creativity difficulty emotion factuality faithfulness fluency formality grammar "
    "grammaticality groundedness hallucination harmfulness harmlessness helpfulness honesty humor "
    "informativeness intent irony naturalness offensiveness politeness quality readability "
    "relevance safety sarcasm sentiment severity stance style tone topic toxicity truthfulness "
    "urgency usefulness verbosity"
)
CRITERIA = frozenset(_CRITERIA.split())
"""What answers are often about, and no annotator is called."""
OF_WORK = frozenset(("team", "check", "control", "review", "assurance", "high", "low"))
"""Beside these, a criterion names people or a step of their work."""


def is_criterion(name: str | None) -> bool:
    return not CRITERIA.isdisjoint(words(name or ""))


def questions_in_paths(tables: Sequence[Table], options: ReadOptions) -> list[str]:
    """Each table's question, or nothing. It is what its path says besides people and rounds."""
    routes = [route_to(t.path.parent, t.path.stem) if t.owner else () for t in tables]
    top = n_shared([*filter(None, routes)] or [()])
    said = [[*map(_words_in, own[max(min(top, len(own) - 1) - 1, 0) :])] for own in routes]
    if not any(CRITERIA.intersection(chain(*own)) for own in said):
        return [""] * len(tables)
    everywhere = [{*chain(*own)} for own in said if own]
    common = set.intersection(*everywhere)
    differing = [[w for w in dict.fromkeys(chain(*own)) if w not in common] for own in said]
    if len({CRITERIA.intersection(own) for own in differing} - {frozenset()}) > 1:
        return ["_".join(own) for own in _without_people(differing)]
    people = {*words(" ".join(options.known_annotators))} - CRITERIA
    return ["_".join(_lone_question(*own, people)) for own in zip(tables, said, strict=True)]


def _words_in(name: str) -> list[str]:
    own = [word for word in words(name) if not (word.isdecimal() or names_nobody(word))]
    return own if OF_WORK.isdisjoint(own) else [word for word in own if word not in CRITERIA]


def _without_people(paths: list[list[str]]) -> list[list[str]]:
    """People are the words that go with several criteria, and any others beside a question."""
    criteria = defaultdict(set)
    for own in filter(CRITERIA.intersection, paths):
        for word in {*own} - CRITERIA:
            criteria[word].add(CRITERIA.intersection(own))
    people = {word for word, found in criteria.items() if len(found) > 1}
    plain = [[w for w in own if w not in people] for own in paths if people.intersection(own)]

    def question(own: list[str]) -> list[str]:
        if not people or people.intersection(own):
            return [word for word in own if word not in people]
        within = [known for known in plain if {*known} <= {*own}]
        return max([[word for word in own if word in CRITERIA], *within], key=len)

    return list(map(question, paths))


def _lone_question(table: Table, names: list[list[str]], people: set[str]) -> list[str]:
    """The innermost name with a criterion, of which the rest may be a newcomer's name."""
    own = next(filter(CRITERIA.intersection, names[::-1]), [])
    is_whole = people.intersection(chain(*names)) or candidates(table.columns, "annotator")
    return [word for word in own if word in CRITERIA or (is_whole and word not in people)]


def chosen_in_paths(asked: list[str], options: ReadOptions) -> str:
    """The chosen question, if the paths have several, or it is all that a later batch has."""
    name, named = "_".join(words(options.question or "")), {*asked} - {""}
    is_later = options.earlier is not None and "" not in asked
    return name if name in named and (len(named) > 1 or is_later) else ""


def tables_about(question: str, tables: list[Table], asked: list[str]) -> list[Table]:
    first, *others = (table for table, own in zip(tables, asked, strict=True) if own == question)
    left = [table.name for table, own in zip(tables, asked, strict=True) if not own]
    warnings = [f"Left out {preview(left)}, whose path names no question."] if left else []
    return [replace(first, warnings=(*first.warnings, *warnings)), *others]


def has_column_for(question: str, table: Table) -> bool:
    """Whether the table may have other questions too."""
    is_named = any({*words(question)} <= {*words(name)} for name in table.columns)
    return is_named or bool(candidates(table.columns, "question"))


def without_question(route: Route, question: str) -> Route:
    """The route that a file would have if there were no other questions."""
    if not question:
        return route
    spelled = rf"[-_ .]*(?<![^\W_])(?:{question.replace('_', '|')})(?![^\W_])"
    rest = (re.sub(spelled, "", name, flags=re.IGNORECASE).lstrip("-_ ") for name in route[-3:])
    return (*route[:-3], *filter(None, rest))


def with_criteria(
    parts: list[RawAnswers], asked: list[str], options: ReadOptions
) -> list[RawAnswers]:
    """Refuse several questions about the same items, and note the criteria for later batches."""
    if not any(asked):
        return parts
    criteria = {CRITERIA.intersection(words(question)) for question in asked if question}
    if options.item_ids != "shared":
        if len(criteria) > 1:
            _refuse_several(parts, asked)
        if options.earlier is not None:
            _refuse_another(parts, asked, options.earlier)
    noted = sorted(frozenset.union(*criteria)) or None
    return [replace(part, source=replace(part.source, criteria=noted)) for part in parts]


def refuse_gold_of_another(table: Table, data: Responses) -> None:
    name, question = table.path.stem, data.source.question
    is_named = is_criterion(" ".join(_words_in(name))) and is_criterion(question)
    if is_named and data.source.criteria and {*words(name)}.isdisjoint(data.source.criteria):
        raise table.error(f"by its name, this is not about {question!r}. If it is, rename it.")


def _refuse_several(parts: list[RawAnswers], asked: list[str]) -> None:
    ids = defaultdict[str, set[str]](set)
    for part, question in zip(parts, asked, strict=True):
        if question:
            ids[question].update(ids_in(part.answers))
    if len({*chain(*ids.values())}) < sum(map(len, ids.values())):
        raise AmbiguousInput(
            f"By their names, the files answer several questions: {preview(sorted(ids), 30)}.",
            [*({"question": name} for name in sorted(ids)), {"item_ids": "shared"}],
            "Pass each one's files by themselves, or choose with --question, which may be all. If "
            "they are one after all, their ids are shared.",
        )


def _refuse_another(parts: list[RawAnswers], asked: list[str], project: Responses) -> None:
    before = project.source.criteria or ()
    for part, question in zip(parts, asked, strict=True):
        is_other = before and question and {*before}.isdisjoint(words(question))
        if is_other and (
            project.source.question or ids_of(project).isin(ids_in(part.answers)).any()
        ):
            raise InputError(
                f"By the files' names, the batch is about {question!r} and the project about "
                f"{preview(before)}. Aggregate each question into a folder of its own. If they are "
                "one after all, add --item-ids shared."
            )
