"""The page that leads to the reports on several questions."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import pandas as pd

from annotrust.analysis.audit.remarks import needs_attention
from annotrust.analysis.outcome import Outcome
from annotrust.core.errors import plural
from annotrust.core.ids import as_text
from annotrust.core.responses import Responses
from annotrust.report import shell
from annotrust.report.blocks import ALPHA, TABLE, listed_section
from annotrust.report.headline import Headline
from annotrust.report.listing import fill
from annotrust.report.shell import Finding, Page, Section, section
from annotrust.report.templating import template
from annotrust.report.wording import clip, count, listed, quoted

MAX_NAMED = 5


class Question(NamedTuple):
    name: str
    folder: str
    result: Outcome
    lines: Mapping[str, str]
    """What the terminal says of it, by topic."""


def render_overview(
    questions: Sequence[Question], annotators: pd.DataFrame | None, warnings: Sequence[str]
) -> str:
    """`annotators` has a row per annotator and question. Without it nobody is named."""
    people = {person for question in questions for person in question.result.data.annotators}
    page = Page(
        lede="Each question was aggregated by itself, and has its own report and tables.",
        findings=[*_attention(annotators), *_least_agreed(questions)],
        preview=pd.DataFrame(),
        sections=_sections(questions, annotators),
    )
    headline = Headline(
        f"{plural(len(questions), 'question')} on {_subjects([q.result.data for q in questions])}",
        f"{plural(len(people), 'annotator')} answered them.",
    )
    return shell.render_page(page, headline=headline, warnings=warnings)


def _subjects(answers: list[Responses]) -> str:
    """How many things were asked about. One that shows two items is still one."""
    items = {item for data in answers if not data.has_two_sides for item in as_text(data.items)}
    tasks = [data.n_tasks for data in answers if data.has_two_sides]
    return plural(max([len(items), *tasks]), "task" if tasks else "item")


def _attention(annotators: pd.DataFrame | None) -> Iterator[Finding]:
    if annotators is None:
        return
    flagged = annotators[needs_attention(annotators)]["annotator"].value_counts()
    total, often = annotators["annotator"].nunique(), flagged.index[flagged > 1]
    verb, bar = (
        "is" if len(flagged) == 1 else "are",
        " or below your minimum" * ("bar" in annotators),
    )
    claim = f"of {plural(total, 'annotator')} {verb} flagged{bar}."
    names = [clip(name) for name in often[:MAX_NAMED]]
    names += [f"{len(often) - MAX_NAMED:,} more"] if len(often) > MAX_NAMED else []
    detail = f"On more than one question: {listed(names) or 'nobody'}."
    tone = "bad" if len(flagged) else "good"
    yield Finding("annotators", tone, count(len(flagged)), claim, detail if len(flagged) else "")


def _least_agreed(questions: Sequence[Question]) -> Iterator[Finding]:
    found = ((q.result.facts["agreement"].get("krippendorff_alpha"), q.name) for q in questions)
    alphas = sorted(pair for pair in found if pair[0] is not None)
    if len(alphas) > 1:
        (lowest, worst), (highest, best) = alphas[0], alphas[-1]
        claim = f"is the lowest agreement, by Krippendorff's alpha, on {quoted(worst)}."
        detail = f"The highest is {ALPHA.write(highest)}, on {quoted(best)}."
        yield Finding("questions", "plain", ALPHA.write(lowest), claim, detail)


def _sections(questions: Sequence[Question], annotators: pd.DataFrame | None) -> Iterator[Section]:
    yield section("questions", "Questions", "sections/questions.html", questions=questions)
    if annotators is None:
        return
    flagged = annotators.assign(flagged=needs_attention(annotators))
    totals = flagged.groupby("annotator", sort=False)[["flagged", "n_annotations"]].sum()
    order = totals.sort_values(list(totals), ascending=False, kind="stable").index
    cells = annotators.set_index(["annotator", "question"]).to_dict("index")
    macros: Any = template("overview.html").module
    rows = (
        macros.row(name, questions, [cells.get((name, q.name)) for q in questions])
        for name in order
    )
    yield listed_section(
        "annotators",
        "Annotators",
        "Who can be trusted on which question?",
        "Each question judges its annotators by the measure that suits it. Its own report "
        "has the intervals, and the evidence for each flag.",
        macros.table(questions, fill(rows, TABLE, len(order)), annotators["flag"].unique()),
    )
