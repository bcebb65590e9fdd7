"""`annotrust route`: whom to ask about which item next."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from annotrust.cli import console
from annotrust.cli.options import Folder, Quiet
from annotrust.core.errors import UnavailableError, plural

REPORTED_TARGET = 0.95
SHOWN_ANNOTATORS = 5

Budget = Annotated[
    float, typer.Option(metavar="N", help="How much to spend: labels, unless there are costs.")
]
Out = Annotated[
    Path | None, typer.Option(metavar="FILE", help="The plan. By default, route.csv in DIR.")
]
Candidates = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Allowed pairs: columns item and annotator.")
]
Capacity = Annotated[
    str | None,
    typer.Option(metavar="N|FILE", help="Most labels each; or columns annotator and capacity."),
]
Costs = Annotated[
    str | None,
    typer.Option(metavar="N|FILE", help="A label's price; or columns annotator and cost."),
]
Target = Annotated[
    float | None, typer.Option(metavar="P", help="Leave alone the items at least this confident.")
]
Settled = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Also write which items are settled.")
]


def route(
    folder: Folder,
    budget: Budget,
    out: Out = None,
    candidates: Candidates = None,
    capacity: Capacity = None,
    costs: Costs = None,
    target: Target = None,
    settled: Settled = None,
    quiet: Quiet = False,
) -> None:
    """Plan the next labels: the item and annotator pairs with the most gain per cost.

    \b
    Examples:
      annotrust route results --budget 100
      annotrust route results --budget 500 --capacity 50 --target 0.95
      annotrust route results --budget 20 --costs prices.csv --out plan.csv
    """
    import annotrust
    from annotrust.io.formulas import id_warnings
    from annotrust.io.read.tables.loading import paths_in
    from annotrust.io.write.ownership import save_table

    out, level = out or folder / "route.csv", REPORTED_TARGET if target is None else target
    terms = {"candidates": candidates, "capacity": _amounts(capacity), "costs": _amounts(costs)}
    inputs = paths_in(*terms.values())
    with console.progress(quiet):
        result = annotrust.load_result(folder)
        plan = annotrust.route(result, budget=budget, target=target, **terms)
        done = None if settled is None else annotrust.settled(result, target=level)
        save_table(out, plan, job="route", inputs=inputs)
        if settled is not None and done is not None:
            save_table(settled, done.to_frame(), job="route --settled", inputs=[*inputs, out])
    if quiet:
        return
    console.warn(id_warnings(result.data, out.suffix.lower().removeprefix(".")))
    with suppress(UnavailableError):
        done = annotrust.settled(result, target=level)
        units = plural(len(done), result.data.UNIT)
        console.say(
            f"{done.sum():,} of {units} are settled at confidence {level:g}. "
            "That is the model's view. To measure it, use review and then accept."
        )
    items = plan.drop(columns=["annotator", "gain"]).melt(value_name="id")["id"].nunique()
    console.say(f"Planned {plural(len(plan), 'label')} on {plural(items, 'item')} in {out}")
    is_priced = costs is not None or "cost" in result.audit
    if len(plan) < (1 if is_priced else int(budget)):
        console.say("That is less than the budget: no other allowed pair is expected to help.")
    if len(plan):
        busiest = plan["annotator"].value_counts().head(SHOWN_ANNOTATORS)
        console.table(("asked most", "labels"), busiest.items(), indent=2)


def _amounts(text: str | None) -> float | Path | None:
    if text is None:
        return None
    try:
        return float(text)
    except ValueError:
        return Path(text)
