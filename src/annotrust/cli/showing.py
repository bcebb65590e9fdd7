"""What the commands that write results say when they are done."""

from __future__ import annotations

import json
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from annotrust.cli import console
from annotrust.cli.inspect import describe_layout, describe_size
from annotrust.core.errors import plural, preview

if TYPE_CHECKING:
    from annotrust.api.cluster.result import ClusterResult
    from annotrust.api.overview import Results
    from annotrust.api.project import Project
    from annotrust.pipeline.results import Result
    from annotrust.registry import Kind

SHOWN_ANNOTATORS = 5


def show_step(project: Project, result: Result | Results, replaced: Iterable[str] = ()) -> None:
    """Print what a step of a project found, and the next one."""
    from annotrust.api.overview import Results

    for remark in project.written.remarks:
        console.say(remark)
    if isinstance(result, Results):
        _show_questions(project, result)
    else:
        show_result(result, project.written.paths, replaced)
    if (status := project.status(result)).command:
        console.say(f"{status.reason}\n  {status.command}")


def _show_questions(project: Project, results: Results) -> None:
    from annotrust.api.overview import question_folders
    from annotrust.api.status import in_folder
    from annotrust.pipeline.overview import described
    from annotrust.store.folder import OVERVIEW_FILE

    console.warn([*results.warnings, *project.written.warnings])
    for question in described(results, question_folders(project.folder, list(results))):
        warnings, folder = question.result.facts["warnings"], project.folder / question.folder
        console.warn(f"{question.name}: {warning}" for warning in warnings)
        console.say(f"{question.name} ({question.result.data.answer}), in {folder}")
        for topic, fact in question.lines.items():
            console.say(f"  {topic:<11}{in_folder(fact, folder)}")
    console.say(f"\nOpen {project.folder / OVERVIEW_FILE} to look through the results.")


def show_result(
    result: Result | ClusterResult, written: list[Path], replaced: Iterable[str] = ()
) -> None:
    """Print what was read, what was found, and where the files are."""
    from annotrust.api.status import in_folder
    from annotrust.registry import kind_named
    from annotrust.store.folder import SUMMARY_FILE

    folder = written[0].parent
    # The written summary also has the warnings about writing.
    summary = json.loads((folder / SUMMARY_FILE).read_text(encoding="utf-8"))
    kind = kind_named(summary["answer"])
    console.warn(summary["warnings"])
    for topic, fact in _facts(kind, summary).items():
        console.say(f"{topic:<11}{in_folder(fact, folder)}")
    _show_annotators(kind, result)
    console.say(f"\nWrote {', '.join(path.name for path in written)} to {folder}")
    if stale := sorted(name for name in replaced if folder / name not in written):
        console.say(f"Removed {', '.join(stale)}, which an earlier run wrote")
    if (report := folder / "report.html") in written:
        console.say(f"Open {report} to look through the results.")
    else:
        console.say("A run on a cluster has no report.")


def _facts(kind: Kind, summary: dict[str, Any]) -> dict[str, str]:
    source, unit = summary["source"], kind.codec.data_type.UNIT
    sizes = summary["n_annotations"], summary["n_items"], summary["n_annotators"]
    content = [
        f"{part} from {source[part]!r}" if source.get(part, part) != part else part
        for part in summary["content"]
    ]
    if summary["n_gold"]:
        content.append(f"gold for {plural(summary['n_gold'], unit)}")
    if summary["n_rulings"]:
        content.append(f"rulings on {plural(summary['n_rulings'], unit)}")
    facts = {
        "Read": describe_size(*sizes, source),
        **describe_layout(source),
        "Classes": preview(summary["classes"], 8),
        "Content": ", ".join(content),
        **kind.lines(summary),
    }
    return {topic: fact for topic, fact in facts.items() if fact}


def _show_annotators(kind: Kind, result: Result | ClusterResult) -> None:
    first, *others = kind.result.auditor_type.columns
    judged = result.annotators.dropna(subset=first.name)
    # By the top of the interval, so that a few unlucky answers do not head the list.
    worst = judged.nsmallest(SHOWN_ANNOTATORS, first.ends[1] if first.interval else first.name)
    if len(worst) < 2:
        return
    columns = {
        "annotator": [str(annotator)[:40] for annotator in worst.index],
        "labels": worst["n_annotations"].map("{:,}".format),
        first.title.lower(): worst[first.name].map(first.write),
    }
    if first.interval:
        low, high = (worst[end].map(first.write) for end in first.ends)
        columns["90% interval"] = low + (" to " if low.str.startswith("-").any() else " - ") + high
    columns |= {other.title.lower(): worst[other.name].map(other.write) for other in others}
    console.say("\nLeast reliable annotators")
    rows = zip(*columns.values(), worst["flag"], strict=True)
    console.table((*columns, "flag"), rows, indent=2)
