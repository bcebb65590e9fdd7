"""`annotrust aggregate`: the main job, and what it says when it is done."""

from pathlib import Path
from typing import Annotated, Any

import typer

from annotrust.cli import console
from annotrust.cli.helping import METHOD, OUTPUT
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
from annotrust.cli.showing import show_result, show_step

Method = Annotated[
    str | None,
    typer.Option(
        metavar="NAME", rich_help_panel=METHOD, help="How to aggregate: auto, or as the prior did."
    ),
]
Prior = Annotated[
    Path | None,
    typer.Option(
        metavar="MODEL", rich_help_panel=METHOD, help="Build on the model of earlier annotations."
    ),
]
Encoder = Annotated[
    str | None,
    typer.Option(
        metavar="MODEL",
        rich_help_panel=METHOD,
        help="A sentence-transformers model, by name or folder.",
    ),
]
EncoderPrompt = Annotated[
    str | None,
    typer.Option(
        metavar="TEXT",
        rich_help_panel=METHOD,
        help="What the encoder reads before each text, such as 'query: '.",
    ),
]
Device = Annotated[
    str | None,
    typer.Option(
        metavar="NAME", rich_help_panel=METHOD, help="Where PyTorch runs, such as cpu or cuda."
    ),
]
Scheduler = Annotated[
    str | None,
    typer.Option(
        metavar="ADDRESS",
        rich_help_panel=METHOD,
        help="Run on Dask, from and to Parquet. local starts a cluster.",
    ),
]
Fresh = Annotated[
    bool,
    typer.Option(
        "--fresh",
        rich_help_panel=OUTPUT,
        help="Set the folder's rulings and gold aside, and start anew.",
    ),
]
Target = Annotated[
    float | None,
    typer.Option(
        metavar="X",
        help="The accuracy or F1 to reach, such as 0.95. For ratings and text, the largest error.",
    ),
]
MinAccuracy = Annotated[
    float | None,
    typer.Option(
        metavar="SHARE",
        rich_help_panel=OUTPUT,
        help="The least accuracy, F1, correlation or skill of an annotator.",
    ),
]
Export = Annotated[
    list[str] | None,
    typer.Option(
        metavar="TOOL",
        rich_help_panel=OUTPUT,
        help="Also for label-studio, mace, mturk, conll, spacy or coco.",
    ),
]
FromName = Annotated[
    str | None,
    typer.Option(
        metavar="TAG", rich_help_panel=OUTPUT, help="The Label Studio tag that asks the question."
    ),
]
ToName = Annotated[
    str | None,
    typer.Option(
        metavar="TAG", rich_help_panel=OUTPUT, help="The Label Studio tag that shows the item."
    ),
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
    fresh: Fresh = False,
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
      annotrust aggregate labels.csv --target 0.95 --out results
      annotrust aggregate batch.csv --question sentiment --method mace --out results
      annotrust aggregate ratings.csv --answer rating --out results
      annotrust aggregate export.json --question all --out results
      annotrust aggregate ann.xlsx bob.xlsx cho.xlsx --tables xlsx --out results
      annotrust aggregate week2.csv --prior week1/model.annotrust --out week2
      annotrust aggregate parquet-folder --scheduler local --out results
    """
    import annotrust
    from annotrust.api.aggregation import choose_method
    from annotrust.api.questions import ALL
    from annotrust.io.read.tables.loading import paths_in
    from annotrust.pipeline.writing import check_cluster_output, check_output
    from annotrust.registry import kind_named

    earlier = None if prior is None else annotrust.load(prior)
    named = {name: value for name, value in (("encoder", encoder), ("device", device)) if value}
    if encoder_prompt is not None:  # An empty one switches off the model's own.
        named["encoder_prompt"] = encoder_prompt
    options = parse_settings(settings) | named
    writing: dict[str, Any] = {"export": export or ()} | (
        {"pseudonyms": True} if pseudonyms else {}
    )
    writing |= {"full_items": full_items, "from_name": from_name, "to_name": to_name}
    writing |= {"tables": tables} if tables else {}
    fitting = {"method": method, "prior": earlier, "seed": seed, **options, **reading}
    fitting |= {"target": target, "min_accuracy": min_accuracy}
    replaced: list[str] = []
    if reading.get("question") == ALL:
        fitting |= {"scheduler": scheduler, "answer": _by_question(reading.get("answer"))}
    else:
        answer = reading.get("answer") if earlier is None else earlier.method.answer
        choose_method(kind_named(answer), method, options, earlier)  # Or --set could reach `read`.
        inputs = paths_in(files, *(value for value in reading.values() if isinstance(value, Path)))
        check = check_output if scheduler is None else check_cluster_output
        replaced = check(out, inputs=inputs, **writing)
    if scheduler is None or reading.get("question") == ALL:
        project = annotrust.Project(out)
        with console.progress(quiet):
            result = project.aggregate(files, fresh=fresh, **fitting, **writing)
        return None if quiet else show_step(project, result, replaced)
    with (
        console.progress(quiet),
        annotrust.aggregate(files, scheduler=scheduler, **fitting) as spread,
    ):
        written = spread.write(out, **writing)
    return None if quiet else show_result(spread, written, replaced)


def _by_question(answer: str | None) -> str | dict[str, str] | None:
    """A kind, or a list such as `tone=choice,stars=rating`."""
    if answer is None or "=" not in answer:
        return answer
    pairs = (pair.rpartition("=") for pair in answer.split(","))
    return {question.strip(): kind.strip() for question, _, kind in pairs}
