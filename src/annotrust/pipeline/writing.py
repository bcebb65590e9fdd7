"""What `Result.write` puts in a folder."""

from collections.abc import Callable, Collection, Iterable
from functools import partial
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
from annotrust.io.write.atomic import Writer
from annotrust.io.write.label_studio import label_studio_warnings
from annotrust.io.write.ownership import check_job, write_job
from annotrust.io.write.probabilities import WithProbabilities
from annotrust.io.write.tables import TABLE_FORMATS, write_json, write_table
from annotrust.registry import KINDS, kind_of
from annotrust.report import shell
from annotrust.report.pseudonyms import pseudonyms_for, with_pseudonyms
from annotrust.store.schema import MODEL_FILE, RESULT_FILE, write_model, write_result

SUMMARY_FILE, REPORT_FILE = "summary.json", "report.html"


def write(
    result: Outcome,
    folder: Path,
    tables: str,
    export: str | Iterable[str],
    full_items: bool,
    pseudonyms: bool,
    tags: dict[str, str | None],
) -> list[Path]:
    """Write every output or none."""
    kind, data = kind_of(result.data), result.data
    export = [export] if isinstance(export, str) else list(export)
    _check_options(tables, export)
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
            items(), data, result.class_probabilities, full=full_items
        ).write(path),
        **{f"{stem}.{tables}": partial(_write_built, build) for stem, build in builders.items()},
        SUMMARY_FILE: lambda path: write_json(path, _summary(result, tables, export)),
        REPORT_FILE: lambda path: path.write_text(
            render(result, pseudonyms=pseudonyms), encoding="utf-8"
        ),
        MODEL_FILE: lambda path: write_model(path, result.model),
        RESULT_FILE: lambda path: write_result(path, result),
    }
    for name in sorted(export):  # So that mturk-reject wins over mturk.
        options = tags if name == "label-studio" else {}
        writers |= kind.exports[name](result, **options)
    job = "predict" if result.fit.is_prediction else "aggregate"
    return write_job(folder, job, writers, inputs=result.data.paths)


def render(result: Outcome, *, pseudonyms: bool = False) -> str:
    """The report on `result`: one HTML page of under 5 MB that loads nothing from anywhere.

    With `pseudonyms`, annotators are numbered in place of their ids.

    >>> page = annotrust.report.render(result)
    """
    result = with_pseudonyms(result) if pseudonyms else result
    return shell.render(result, kind_of(result.data).page(result))


def notebook_html(result: Outcome) -> str:
    """The findings and the least sure items, without script or styles that could leak out.

    >>> view = annotrust.report.notebook_html(result)
    """
    return shell.notebook_html(result, kind_of(result.data).page(result))


def check_output(
    folder: Path,
    *,
    job: str = "aggregate",
    tables: str = "csv",
    export: Iterable[str] = (),
    inputs: Collection[str] = (),
    **_: object,
) -> list[str]:
    """Refuse what `write` would, before the work that leads up to it. List the earlier output."""
    _check_options(tables, export)
    return check_job(folder, job, [*_file_names(tables), REPORT_FILE, RESULT_FILE], inputs=inputs)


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
    return check_job(folder, "aggregate", _file_names(tables), inputs=inputs)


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


def _summary(result: Outcome, tables: str, export: list[str]) -> dict[str, object]:
    warnings = id_warnings(result.data, tables)
    if "label-studio" in export:
        warnings += label_studio_warnings(result.data.source)
    return {**result.facts, "warnings": [*result.facts["warnings"], *warnings]}
