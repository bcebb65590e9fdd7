"""`annotrust agreement`: alpha and kappa with their intervals."""

from pathlib import Path
from typing import Annotated, Any

import typer

from annotrust.cli import console
from annotrust.cli.options import Seed, reading_options
from annotrust.core.errors import plural

Sources = Annotated[
    list[Path],
    typer.Argument(metavar="FILE", help="Annotations, or the folder that aggregate wrote."),
]
Level = Annotated[
    str | None,
    typer.Option("--level", metavar="LEVEL", help="For alpha: nominal, ordinal or interval."),
]
Interval = Annotated[
    float, typer.Option(metavar="SHARE", help="The intervals' confidence level, such as 0.95.")
]
PairsFile = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Write Cohen's kappa for each two annotators.")
]
MinShared = Annotated[
    int, typer.Option(metavar="N", help="The fewest items that a pair must share.")
]


@reading_options
def agreement(
    files: Sources,
    level: Level = None,
    interval: Interval = 0.9,
    pairs: PairsFile = None,
    min_shared: MinShared = 10,
    seed: Seed = 0,
    *,
    reading: dict[str, Any],
) -> None:
    """Measure how well the annotators agree.

    \b
    Examples:
      annotrust agreement labels.csv --interval 0.95
      annotrust agreement results --pairs pairs.csv
      annotrust agreement ratings.csv --level ordinal --order poor,fair,good
    """
    import annotrust
    from annotrust.analysis.agreement import level_text
    from annotrust.io.read.tables.loading import paths_in
    from annotrust.io.write.ownership import save_table
    from annotrust.registry import kind_of
    from annotrust.store.schema import RESULT_FILE

    is_result = len(files) == 1 and (files[0] / RESULT_FILE).is_file()
    with console.progress():
        source = annotrust.load_result(files[0]) if is_result else files
        found = annotrust.agreement(source, level=level, interval=interval, seed=seed, **reading)
        if pairs is not None:
            table = found.pairs(min_shared=min_shared)
            save_table(pairs, table, job="agreement", inputs=paths_in(files))
    console.warn(() if is_result else found.data.warnings)
    console.say(
        f"On {plural(found.n_items, found.data.UNIT)} with two or more annotators ({found.level})"
    )
    rows = [
        (kind_of(found.data).measure.coefficients[name], f"{value:.3f}", f"{low:.3f} to {high:.3f}")
        for name, value, low, high in found.coefficients.dropna(subset="value").itertuples()
    ]
    if rows:
        console.table(("", "value", f"{level_text(found.interval)} interval"), rows, indent=2)
    for note in found.notes:
        console.say(note)
    if pairs is not None:
        console.say(f"Wrote {plural(len(table), 'pair')} of annotators to {pairs}")
