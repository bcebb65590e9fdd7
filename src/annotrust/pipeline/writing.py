"""What `Result.write` puts in a folder."""

from collections.abc import Callable, Collection, Iterable
from contextlib import nullcontext
from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from annotrust.analysis.outcome import Outcome
from annotrust.analysis.review import content_columns, spell_votes
from annotrust.core.arrays import Floats
from annotrust.core.errors import SettingError, check_choice, preview
from annotrust.core.ids import as_text
from annotrust.core.responses import Responses
from annotrust.io.formulas import id_warnings
from annotrust.io.write.atomic import Writer, created
from annotrust.io.write.label_studio import label_studio_warnings
from annotrust.io.write.ownership import check_job, write_job
from annotrust.io.write.probabilities import WithProbabilities
from annotrust.io.write.tables import TABLE_FORMATS, write_json, write_table
from annotrust.registry import KINDS, kind_of
from annotrust.report import decisions, shell
from annotrust.report.pseudonyms import pseudonyms_for, with_pseudonyms
from annotrust.store.folder import (
    AGGREGATE,
    NOTES_FILE,
    OVERVIEW_FILE,
    PREDICT,
    SUMMARY_FILE,
    holds_question,
    ledger_of,
    locked,
    notes_of,
)
from annotrust.store.ledger import (
    LEDGER_FILE,
    entries_of,
    spare_name,
    unused_warnings,
    with_entries,
)
from annotrust.store.schema import MODEL_FILE, PRIOR_FILE, RESULT_FILE, write_model, write_result

REPORT_FILE = "report.html"


@dataclass(frozen=True, kw_only=True)
class Writing:
    """The options of `Result.write`, which a folder remembers."""

    tables: str = "csv"
    export: str | Iterable[str] = ()
    full_items: bool = False
    pseudonyms: bool = False
    from_name: str | None = None
    to_name: str | None = None

    def __post_init__(self) -> None:
        export = [self.export] if isinstance(self.export, str) else list(self.export)
        object.__setattr__(self, "export", export)
        _check_options(self.tables, export)


def write(
    result: Outcome,
    folder: Path,
    writing: Writing,
    *,
    fresh: bool = False,
    is_question: bool = False,
) -> tuple[list[Path], list[str]]:
    """Write every output or none, and give the paths and any warnings about the ledger.

    The result's rulings are added to the folder's ledger, which `fresh` first sets aside.
    `is_question` says that the folder is one of several, even before their overview is written.
    """
    entries = entries_of(result.data)
    with created(folder), locked(folder):
        ledger, also = ledger_of(folder), dict[str, Writer]()
        if fresh and len(ledger):
            also[spare_name(folder)], ledger = partial(write_table, table=ledger), ledger[:0]
        grown = with_entries(ledger, entries)
        n_on_file = len(ledger) if (folder / LEDGER_FILE).exists() else 0
        if also or len(grown) > n_on_file:
            also[LEDGER_FILE] = partial(write_table, table=grown)
        notes = notes_of(folder)
        # After a fresh start no sheet is awaited, but the rounds' names stay taken.
        rounds = {number: {} for number in notes.rounds} if fresh else notes.rounds
        also[NOTES_FILE] = replace(
            notes,
            rounds=rounds,
            writing=asdict(writing),
            has_ledger=bool(len(grown)),
            sketches={name: rows.tolist() for name, rows in result.model.sketches.items()},
        ).write
        warnings = unused_warnings(grown, entries)
        overview = f"../{OVERVIEW_FILE}" * (is_question or holds_question(folder))
        writers = _writers(result, writing, warnings, overview)
        job = PREDICT if result.fit.is_prediction else AGGREGATE
        paths = write_job(folder, job, writers, inputs=result.data.paths, also=also)
    return paths, warnings


def _writers(
    result: Outcome, writing: Writing, warnings: list[str], overview: str
) -> dict[str, Writer]:
    tables, export, pseudonyms = writing.tables, writing.export, writing.pseudonyms
    tags = {"from_name": writing.from_name, "to_name": writing.to_name}
    kind, data = kind_of(result.data), result.data
    if unable := [name for name in export if name not in kind.exports]:
        raise data.refusal(f"The {unable[0]} export")
    if any(tags.values()) and "label-studio" not in export:
        raise SettingError("from_name and to_name are for Label Studio. Add --export label-studio.")
    key = {"pseudonym": pseudonyms_for(data)} if pseudonyms else {}
    own = result.tables()
    items = own.pop("items")
    builders = {"annotators": lambda: result.audit.assign(**key), **own}
    writers: dict[str, Writer] = {
        f"items.{tables}": lambda path: items_with_probabilities(
            items(), data, result.class_probabilities, full=writing.full_items
        ).write(path),
        **{f"{stem}.{tables}": partial(_write_built, build) for stem, build in builders.items()},
        SUMMARY_FILE: partial(_write_summary, result=result, writing=writing, more=warnings),
        REPORT_FILE: lambda path: path.write_text(
            _render(result, pseudonyms, overview), encoding="utf-8"
        ),
        MODEL_FILE: lambda path: write_model(path, result.model),
        RESULT_FILE: lambda path: write_result(path, result),
    }
    if result.prior is not None:
        writers[PRIOR_FILE] = partial(write_model, model=result.prior)
    for name in sorted(export):  # So that mturk-reject wins over mturk.
        options = tags if name == "label-studio" else {}
        writers |= kind.exports[name](result, **options)
    return writers


def render(result: Outcome, *, pseudonyms: bool = False) -> str:
    """The report on `result`: one HTML page of under 5 MB that loads nothing from anywhere.

    With `pseudonyms`, annotators are numbered in place of their ids.

    It lists up to 2,000 annotators, 200 of their cards, 200 items to review and 100 changed labels,
    and its search covers up to 50,000 items. Users' markup shows as text, and a
    Content-Security-Policy admits only the page's own style and script.

    >>> page = annotrust.report.render(result)
    """
    return _render(result, pseudonyms)


def _render(result: Outcome, pseudonyms: bool, overview: str = "") -> str:
    result = with_pseudonyms(result) if pseudonyms else result
    page = (kind := kind_of(result.data)).page(result)
    first = decisions.sections(result, kind.methods["auto"]())
    return shell.render(result, replace(page, sections=chain(first, page.sections)), overview)


def notebook_html(result: Outcome) -> str:
    """The findings and the least sure items, without script or styles that could leak out.

    >>> view = annotrust.report.notebook_html(result)
    """
    return shell.notebook_html(result, kind_of(result.data).page(result))


def check_output(
    folder: Path,
    *,
    job: str = AGGREGATE,
    tables: str = "csv",
    export: Iterable[str] = (),
    inputs: Collection[str] = (),
    **_: object,
) -> list[str]:
    """Refuse what `write` would, before the work that leads up to it. List the earlier output."""
    _check_options(tables, export)
    folder = folder.expanduser()
    with locked(folder) if (folder / NOTES_FILE).exists() else nullcontext():
        return check_job(
            folder, job, [*_file_names(tables), REPORT_FILE, RESULT_FILE], inputs=inputs
        )


def check_cluster_output(
    folder: Path, *, tables: str = "parquet", inputs: Collection[str] = (), **others: object
) -> list[str]:
    """`check_output` for the result of a cluster."""
    if given := ["tables"] * (tables != "parquet") + [name for name in others if others[name]]:
        raise SettingError(f"A cluster writes Parquet alone. Leave {preview(given)} out.")
    if (folder.expanduser() / RESULT_FILE).exists():
        raise SettingError(
            f"{folder} has the results of a run on one machine, whose report and {RESULT_FILE} "
            "would no longer match. Remove them, or write somewhere else (--out)."
        )
    return check_job(folder, AGGREGATE, _file_names(tables), inputs=inputs)


def _check_options(tables: str, export: Iterable[str]) -> None:
    check_choice("tables", tables, TABLE_FORMATS)
    for name in export:
        check_choice("export", name, {tool: 0 for kind in KINDS.values() for tool in kind.exports})


def _file_names(tables: str) -> list[str]:
    names = [f"{table}.{tables}" for table in ("items", "annotators", "annotations")]
    return [*names, SUMMARY_FILE, MODEL_FILE]


def _write_built(build: Callable[[], Any], path: Path) -> None:
    write_table(path, build())


def items_with_probabilities(
    items: pd.DataFrame, data: Responses, probabilities: Floats | None, *, full: bool = False
) -> WithProbabilities:
    items = items.reset_index()
    posterior = np.zeros((len(items), 0)) if probabilities is None else probabilities
    names = [f"p_{label}" for label in as_text(data.classes)[: posterior.shape[1]]]
    if full:
        rows = np.arange(len(items))
        content = content_columns(data, rows, besides=[*items, *names, "votes"])
        items = pd.concat(
            [items, pd.DataFrame({**content, "votes": spell_votes(data, rows)})], axis=1
        )
    return WithProbabilities(items, names, posterior)


def _write_summary(path: Path, result: Outcome, writing: Writing, more: list[str]) -> None:
    warnings = [*result.facts["warnings"], *more, *id_warnings(result.data, writing.tables)]
    if "label-studio" in writing.export:
        warnings += label_studio_warnings(result.data.source)
    write_json(path, {**result.facts, "warnings": warnings})
