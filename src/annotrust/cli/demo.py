"""`annotrust demo`: the whole job on simulated data, scored against the truth."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from annotrust.cli import console
from annotrust.cli.aggregate import show_result
from annotrust.cli.options import Out, Quiet, Seed

if TYPE_CHECKING:
    from annotrust.pipeline.results import Result
    from annotrust.simulate import Crowd

N_ITEMS = 600
LABELS_PER_ITEM = 4


def demo(out: Out = Path("demo-output"), seed: Seed = 0, quiet: Quiet = False) -> None:
    """Run the whole job on short reviews, labelled by simulated experts in different topics.

    The simulated input is written to DIR/input, to try other commands on.

    \b
    Examples:
      annotrust demo --out demo-output
    """
    import annotrust

    crowd = annotrust.simulate.crowd(
        "text", "topic-experts", n_items=N_ITEMS, labels_per_item=LABELS_PER_ITEM, seed=seed
    )
    if not quiet:
        console.say(
            "This demo is simulated: a program wrote the reviews and drew every label. Most of\n"
            "its annotators know one topic well and are right half the time on the others.\n"
        )
    with console.progress(quiet):
        annotations, items, *_ = crowd.write(out / "input")
        result = annotrust.aggregate(annotations, items=items, seed=seed)
        written = result.write(out)
    if not quiet:
        show_result(result, written)
        _show_expertise(result, crowd)
        _show_accuracy(result, crowd)
        console.say(
            f"\nThe same job: annotrust aggregate {annotations} --items {items} --out {out}"
        )


def _show_expertise(result: Result, crowd: Crowd) -> None:
    scores = result.annotations.join(crowd.topics, on="item")
    expected = scores.pivot_table("expected_accuracy", "annotator", "topic", observed=True)
    console.say(
        "\nWho to trust on what: expected accuracy, learned from the texts and labels alone"
    )
    rows = [(name, *(f"{share:.0%}" for share in row)) for name, *row in expected.itertuples()]
    console.table(("annotator", *expected), rows, indent=2)


def _show_accuracy(result: Result, crowd: Crowd) -> None:
    from annotrust.kinds.choice.metrics import accuracy

    data = result.data
    truth = data.classes.get_indexer(crowd.gold.set_index("item")["label"][data.items])
    scored = {"majority vote": data.votes(), "annotrust": result.fit.posterior}
    console.say("\nAgainst the true labels, which the fit never saw")
    rows = [(name, f"{accuracy(scores, truth):.1f}%") for name, scores in scored.items()]
    console.table(("labels by", "accuracy"), rows, indent=2)
