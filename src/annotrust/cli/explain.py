"""`annotrust explain`: why one item got its label."""

from textwrap import shorten
from typing import Annotated, Any

import typer

from annotrust.cli import console
from annotrust.cli.options import Folder

SHOWN_CLASSES = 4
SHOWN_TEXT, SHOWN_REASON = 300, 600

Item = Annotated[str, typer.Argument(metavar="ITEM", help="The item's id.", show_default=False)]


def explain(folder: Folder, item: Item) -> None:
    """Show why an item got its label: the prior, and what each vote added.

    \b
    Example:
      annotrust explain results t17
    """
    import pandas as pd

    import annotrust
    from annotrust.core.ids import locate
    from annotrust.kinds.choice.report.points import sides

    result: Any = annotrust.load_result(folder)  # Other kinds do not get past `explain`.
    steps = result.explain(item)
    (code,) = codes = locate([item], result.data.items)
    label, confidence = (
        result.data.classes[result.measure.winners[0][code]],
        result.measure.confidence[code],
    )
    console.say(f"{item} is '{label}' with confidence {confidence:.1%}")
    for text in result.data.content.texts():
        if text[code]:
            console.say(f"  {shorten(text[code], SHOWN_TEXT, placeholder=' ...')}")
    for side in next(sides(result, codes)):
        total = ("Total", sum(line.points for line in side.lines))
        console.say()
        console.table(
            (f"For '{side.label}' ({side.probability:.1%})", "points"), [*side.lines, total]
        )

    leading = result.data.classes[(-result.fit.posterior[code]).argsort(stable=True)]
    names = [f"for_{name}" for name in leading[:SHOWN_CLASSES]]
    rows = [
        (
            step["annotator"] if step["source"] == "vote" else f"({step['source']})",
            "" if pd.isna(step["label"]) else step["label"],
            "" if pd.isna(step["expected_accuracy"]) else f"{step['expected_accuracy']:.0%}",
            *(f"{step[name]:+.2f}" for name in names),
            f"{step['confidence']:.1%}",
        )
        for step in steps.to_dict("records")
    ]
    unit = "natural logs" if result.model.method.probabilistic else "shares of the scores"
    console.say(f"\nStep by step, in {unit}:")
    console.table(("", "label", "expected accuracy", *names, "confidence so far"), rows)
    if "reason" in steps and len(given := steps[steps["reason"].fillna("") != ""]):
        console.say("\nTheir reasons:")
        for vote in given.itertuples():
            reason = shorten(vote.reason, SHOWN_REASON, placeholder=" ...")
            console.say(f"  {vote.annotator} ({vote.label}): {reason}")
