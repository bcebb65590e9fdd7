"""`annotrust confused-classes`: where the guidelines need work."""

from pathlib import Path
from textwrap import shorten
from typing import Annotated, Any

import typer

from annotrust.cli import console
from annotrust.cli.options import Folder
from annotrust.core.errors import plural

SHOWN_TEXT = 160

Top = Annotated[int, typer.Option(metavar="N", help="How many pairs of classes to list.")]
Examples = Annotated[int, typer.Option(metavar="N", help="How many items to show for each pair.")]
Out = Annotated[Path | None, typer.Option(metavar="FILE", help="Also write the pairs as a table.")]


def confused_classes(
    folder: Folder, top: Top = 10, examples: Examples = 3, out: Out = None
) -> None:
    """Rank the pairs of classes that get confused, with example items for the guidelines.

    \b
    Examples:
      annotrust confused-classes results
      annotrust confused-classes results --top 3 --examples 10 --out confused.csv
    """
    import annotrust
    from annotrust.io.write.ownership import save_table

    with console.progress():
        result: Any = annotrust.load_result(folder)
        pairs = annotrust.confused_classes(result, top=top, examples=examples)
    if out is not None:
        joined = ["; ".join(map(str, items)) for items in pairs["examples"]]
        save_table(out, pairs.assign(examples=joined), job="confused-classes")
    if pairs.empty and top:
        console.say("No answer differs from its item's label, those of spammers aside.")
    data = result.data
    for pair in pairs.itertuples():
        console.say(
            f"'{pair.first}' and '{pair.second}': {plural(pair.n_answers, 'answer')}, "
            f"{pair.share:.0%} of those that differ from the label"
        )
        for code in data.items.get_indexer(pair.examples):
            text = "" if data.content.text is None else data.content.text[code]
            about = f"{data.items[code]} is '{data.classes[result.measure.winners[0][code]]}'"
            console.say(f"  {about}  {shorten(text, SHOWN_TEXT, placeholder=' ...')}".rstrip())
    if out is not None:
        console.say(f"Wrote {plural(len(pairs), 'pair')} of classes to {out}")
