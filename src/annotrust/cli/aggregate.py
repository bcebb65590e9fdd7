"""`annotrust aggregate`: the main job, and what it says when it is done."""

from __future__ import annotations

import json
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from annotrust.cli import console
from annotrust.cli.inspect import describe_layout, describe_size
from annotrust.cli.options import (
    Files,
    FullItems,
    Out,
    Pseudonyms,
    Quiet,
    Seed,
    Settings,
    Tables,
    parse_settings,
    reading_options,
)
from annotrust.cli.questions import ALL, aggregate_all
from annotrust.core.errors import plural, preview

if TYPE_CHECKING:
    from annotrust.api.cluster.result import ClusterResult
    from annotrust.pipeline.results import Result
    from annotrust.registry import Kind

SHOWN_ANNOTATORS = 5

Method = Annotated[
    str | None, typer.Option(metavar="NAME", help="How to aggregate: auto, or as the prior did.")
]
Prior = Annotated[
    Path | None, typer.Option(metavar="MODEL", help="Build on the model of earlier annotations.")
]
Encoder = Annotated[
    str | None,
    typer.Option(metavar="MODEL", help="A sentence-transformers model, by name or folder."),
]
EncoderPrompt = Annotated[
    str | None,
    typer.Option(
        metavar="TEXT", help="What the encoder reads before each text, such as 'query: '."
    ),
]
Device = Annotated[
    str | None, typer.Option(metavar="NAME", help="Where PyTorch runs, such as cpu or cuda.")
]
Scheduler = Annotated[
    str | None,
    typer.Option(
        metavar="ADDRESS", help="Run on Dask, from and to Parquet. local starts a cluster."
    ),
]
Target = Annotated[
    float | None,
    typer.Option(
        metavar="X",
        help="The accuracy or F1 to reach, such as 0.95. For ratings, the largest error.",
    ),
]
MinAccuracy = Annotated[
    float | None,
    typer.Option(
        metavar="SHARE", help="The least accuracy, F1, correlation or skill of an annotator."
    ),
]
Export = Annotated[
    list[str] | None,
    typer.Option(metavar="TOOL", help="Also for label-studio, mace, mturk, conll or spacy."),
]
FromName = Annotated[
    str | None, typer.Option(metavar="TAG", help="The Label Studio tag that asks the question.")
]
ToName = Annotated[
    str | None, typer.Option(metavar="TAG", help="The Label Studio tag that shows the item.")
]


@reading_options
def aggregate(
    files: Files,
    out: Out,
    target: Target = None,
    min_accuracy: MinAccuracy = None,
    method: Method = None,
    prior: Prior = None,
    encoder: Encoder = None,
    encoder_prompt: EncoderPrompt = None,
    device: Device = None,
    settings: Settings = None,
    seed: Seed = 0,
    tables: Tables = None,
    export: Export = None,
    from_name: FromName = None,
    to_name: ToName = None,
    full_items: FullItems = False,
    pseudonyms: Pseudonyms = False,
    scheduler: Scheduler = None,
    quiet: Quiet = False,
    *,
    reading: dict[str, Any],
) -> None:
    """Infer each item's true label, and how far each annotation can be trusted.

    \b
    Examples:
      annotrust aggregate export.json --out results
      annotrust aggregate labels.csv --items texts.csv --gold gold.csv --out results
      annotrust aggregate labels.csv --rulings review.xlsx --target 0.95 --out results
      annotrust aggregate batch.csv --question sentiment --method mace --out results
      annotrust aggregate ratings.csv --answer rating --out results
      annotrust aggregate export.json --question all --out results
      annotrust aggregate ann.xlsx bob.xlsx cho.xlsx --tables xlsx --out results
      annotrust aggregate week2.csv --prior week1/model.annotrust --out week2
      annotrust aggregate parquet-folder --scheduler local --out results
    """
    import annotrust
    from annotrust.api.aggregation import choose_method
    from annotrust.io.read.tables.loading import paths_in
    from annotrust.pipeline.writing import check_cluster_output, check_output
    from annotrust.registry import kind_named

    earlier = None if prior is None else annotrust.load(prior)
    named = {name: value for name, value in (("encoder", encoder), ("device", device)) if value}
    if encoder_prompt is not None:  # An empty one switches off the model's own.
        named["encoder_prompt"] = encoder_prompt
    options = parse_settings(settings) | named
    writing: dict[str, Any] = {"export": export or (), "pseudonyms": pseudonyms}
    writing |= {"full_items": full_items, "from_name": from_name, "to_name": to_name}
    writing |= {"tables": tables} if tables else {}
    fitting = {"method": method, "prior": earlier, "seed": seed, **options, **reading}
    fitting |= {"target": target, "min_accuracy": min_accuracy}
    if reading.get("question") == ALL:
        return aggregate_all(files, out, fitting | {"scheduler": scheduler}, writing, quiet=quiet)
    answer = reading.get("answer") if earlier is None else earlier.method.answer
    choose_method(kind_named(answer), method, options, earlier)  # Or --set could reach `read`.
    inputs = paths_in(files, *(value for value in reading.values() if isinstance(value, Path)))
    check = check_output if scheduler is None else check_cluster_output
    replaced = check(out, inputs=inputs, **writing)
    result: Result | ClusterResult
    with console.progress(quiet):
        if scheduler is None:
            result = annotrust.aggregate(files, **fitting)
            written = result.write(out, **writing)
        else:
            with annotrust.aggregate(files, scheduler=scheduler, **fitting) as result:
                written = result.write(out, **writing)
    if not quiet:
        show_result(result, written, replaced)


def show_result(
    result: Result | ClusterResult, written: list[Path], replaced: Iterable[str] = ()
) -> None:
    """Print what was read, what was found, and where the files are."""
    from annotrust.registry import kind_named

    folder = written[0].parent
    # The written summary also has the warnings about writing.
    summary = json.loads((folder / "summary.json").read_text(encoding="utf-8"))
    kind = kind_named(summary["answer"])
    console.warn(summary["warnings"])
    for topic, fact in _facts(kind, summary).items():
        console.say(f"{topic:<11}{fact}")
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
