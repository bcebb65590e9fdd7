"""`annotrust shares`: each class's true share, such as a win rate."""

from annotrust.cli import console
from annotrust.cli.decisions import By, Out, show_rows
from annotrust.cli.options import Folder


def shares(folder: Folder, by: By = None, out: Out = None) -> None:
    """Estimate each class's true share of the items, with a 90% interval.

    \b
    Examples:
      annotrust shares results
      annotrust shares results --by model --out win-rates.csv
    """
    import annotrust
    from annotrust.io.write.ownership import save_table

    with console.progress():
        table = annotrust.shares(annotrust.load_result(folder), by=by)
        if out is not None:
            save_table(out, table, job="shares")
    console.warn(table.attrs["warnings"])
    rows = [
        (
            *(row.Index if by else [row.Index]),
            f"{row.share:.1%}",
            f"{row.low:.1%} - {row.high:.1%}",
            f"{row.n_items:,}",
            f"{row.n_sampled:,}",
        )
        for row in table.itertuples()
    ]
    show_rows((*table.index.names, "share", "90% interval", "items", "sampled"), rows, out)
