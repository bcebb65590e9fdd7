"""In a terminal, ambiguous input is a question and no error."""

import shlex
import sys

from annotrust.cli import console
from annotrust.core.errors import AmbiguousInput, InputError


def is_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def choose_offer(error: AmbiguousInput) -> list[str]:
    """Show each reading with its first answers, and return the flags of the one that is chosen."""
    from rich.prompt import Prompt

    console.say(error.problem)
    for number, (flags, outcome, first) in enumerate(error.offers, 1):
        console.say(f"\n{number}. {shlex.join(flags)}\n   gives {outcome}")
        rows = (
            [cell[:40] for cell in row]
            for row in first.astype(object).fillna("").astype(str).to_numpy()
        )
        console.table(list(first), rows, indent=5)
    numbers = [str(number + 1) for number in range(len(error.offers))]
    answer = Prompt.ask("\nWhich is right?", choices=[*numbers, "none"])
    if answer == "none":
        raise InputError(f"No reading was chosen.{error.last_resort}")
    flags = error.offers[int(answer) - 1][0]
    console.say(f"Reading with {shlex.join(flags)}\n")
    return flags
