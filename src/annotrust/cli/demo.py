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
OFF_TOPIC_ACCURACY = 0.65


def demo(out: Out = Path("demo-output"), seed: Seed = 0, quiet: Quiet = False) -> None:
    """Run the whole job on short reviews, labelled by simulated experts in different topics.

    The simulated input is written to DIR/input, to try other commands on.

    \b
    Examples:
      annotrust demo --out demo-output
    """
    import annotrust

    crowd = _crowd(seed)
    if not quiet:
        console.say(
            "This demo is simulated: a program wrote the reviews and drew every label. Most of\n"
            "its annotators know one topic well and are right two times in three on the others.\n"
        )
    with console.progress(quiet):
        annotations, items, *_ = crowd.write(out / "input")
        result = annotrust.aggregate(annotations, items=items, seed=seed)
        written = result.write(out)
    if not quiet:
        show_result(result, written)
        _show_expertise(result, crowd)
        _show_accuracy(result, crowd)
        _show_measurement(result, crowd, seed)
        console.say(
            f"\nThe same job: annotrust aggregate {annotations} --items {items} --out {out}"
        )


def _crowd(seed: int) -> Crowd:
    from annotrust.simulate import Annotator, crowd
    from annotrust.simulate.reviews import TOPICS

    experts = [Annotator.topic_expert(topic, accuracy=OFF_TOPIC_ACCURACY) for topic in TOPICS]
    panel = [*experts, *experts, Annotator.biased("positive"), Annotator.random()]
    return crowd("text", panel, n_items=N_ITEMS, labels_per_item=LABELS_PER_ITEM, seed=seed)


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


def _show_measurement(result: Result, crowd: Crowd, seed: int) -> None:
    """What the advised review would show, with the true labels as its reviewer."""
    import annotrust

    sheet = annotrust.review(result, doubtful=0, seed=seed)
    sheet["ruling"] = sheet["item"].map(crowd.gold.set_index("item")["label"])
    found = annotrust.aggregate(result.data, rulings=sheet, seed=seed).summary["accuracy"]
    console.say(
        f"\nYour own job has no true labels, so a review measures it. With {len(sheet)} random "
        "items ruled\non, this one is at {estimate:.1%} ({low:.1%} to {high:.1%}).".format(**found)
    )
