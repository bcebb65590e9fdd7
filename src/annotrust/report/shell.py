"""The report around its sections, for every kind of answer, and its opening as a notebook view."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd
from markupsafe import Markup

from annotrust.analysis.outcome import Outcome
from annotrust.report.headline import Headline, headline
from annotrust.report.templating import asset, template


class Finding(NamedTuple):
    """A sentence that starts with its `figure` and goes on with `claim`."""

    section: str
    tone: str
    """`plain`, `good`, `warn`, `bad` or `quiet`."""
    figure: str
    claim: str
    detail: str


class Section(NamedTuple):
    id: str
    title: str
    """The section's name in the navigation."""
    html: Markup
    needs_script: bool = False


@dataclass(frozen=True, eq=False, kw_only=True)
class Page:
    """What a kind of answer puts into the report."""

    lede: str
    """What was read, and what was done with it."""
    findings: Sequence[Finding | None]
    preview: pd.DataFrame
    """A few rows of text for the notebook view, whose index is not shown."""
    sections: Iterable[Section]
    """A generator, so that the notebook view does not pay for them."""
    chart: Markup | None = None
    styles: tuple[str, ...] = ()
    """Further style sheets among the templates."""
    scripts: tuple[str, ...] = ()


def section(id: str, title: str, name: str, **context: Any) -> Section:
    """The template `name` as a section. It also gets `id`, and the macros of `section.html`."""
    return Section(id, title, Markup(template("section.html").render(body=name, id=id, **context)))


def render(result: Outcome, page: Page, overview: str = "") -> str:
    """One HTML page that loads nothing from anywhere. It may link to an `overview` of questions."""
    return render_page(
        page,
        **_opening(result),
        question=result.data.source.question,
        overview=overview,
        summary=result.facts,
        citation=result.model.method.citation,
    )


def render_page(
    page: Page,
    *,
    headline: Headline,
    warnings: Sequence[str],
    alerts: Sequence[str] = (),
    question: str | None = None,
    overview: str = "",
    **footer: Any,
) -> str:
    """A page that may be about several results. Its footer needs one's `summary` and `citation`."""
    styles = ("base.css", "page.css", "items.css", "estimates.css", "media.css", *page.styles)
    return template("shell.html").render(
        page=page,
        headline=headline,
        sections=list(page.sections),
        alerts=alerts,
        question=question,
        overview=overview,
        warnings=warnings,
        style=asset(*styles),
        script=asset("common.js", "lists.js", *page.scripts),
        **footer,
    )


def notebook_html(result: Outcome, page: Page) -> str:
    """The opening of the report, without script or styles that could leak out."""
    tables = ["items", "annotators", "annotations"]
    if result.class_probabilities is not None:
        tables.insert(1, "probabilities")
    return template("notebook.html").render(**_opening(result), page=page, tables=tables)


def _opening(result: Outcome) -> dict[str, Any]:
    alerts, warnings = result.facts["alerts"], result.facts["warnings"]
    others = [text for text in warnings if text not in alerts]
    return {"headline": headline(result), "alerts": alerts, "warnings": others}
