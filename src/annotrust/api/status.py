"""`Status`: where a project stands, and the command for its next step."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from annotrust.analysis.verdict import HERE, MET, review_command
from annotrust.api.reviewing import download_name
from annotrust.core.errors import plural, preview
from annotrust.pipeline.results import Result
from annotrust.report.headline import terminal_lines
from annotrust.store.folder import ledger_of, notes_of
from annotrust.store.ledger import entries_of, unused_warnings


@dataclass(frozen=True)
class Status:
    lines: Mapping[str, Mapping[str, str]]
    """The lines by question and topic. A project's only question has the empty name."""
    command: str | None
    """What to run next, as it can be pasted. It is None if nothing is waiting."""
    reason: str

    def __str__(self) -> str:
        parts = []
        for question, lines in self.lines.items():
            parts += [question] * bool(question)
            parts += [f"{'  ' * bool(question)}{topic:<11}{fact}" for topic, fact in lines.items()]
        return "\n".join([*parts, "", self.reason, *[f"  {self.command}"] * bool(self.command)])

    def __repr__(self) -> str:
        return str(self)


def status_of(results: Mapping[str, Result], folders: Mapping[str, Path]) -> Status:
    lines, steps = {}, []
    for name, result in results.items():
        folder, ledger = folders[name], ledger_of(folders[name])
        waiting = _waiting(folder, ledger)
        lines[name] = {
            topic: in_folder(fact, folder)
            for topic, fact in _lines(result, ledger, waiting).items()
            if fact
        }
        if step := _next_step(result, waiting):
            steps.append(
                (in_folder(step[1], folder), f"Next, {step[0]}{f' for {name}' * bool(name)}:")
            )
    command, reason = steps[0] if steps else (None, "Nothing is waiting. add takes the next batch.")
    return Status(lines, command, reason)


def in_folder(text: str, folder: Path) -> str:
    """Put the folder's path in each command, where a result has only a dot."""
    for command in ("annotrust review", "annotrust rule"):
        text = text.replace(f"{command} {HERE} ", f"{command} {for_shell(folder)} ")
    return text


def for_shell(path: Path) -> str:
    return shlex.quote(f"./{path}" if str(path).startswith("-") else str(path))


def _lines(result: Result, ledger: pd.DataFrame, waiting: list[Path]) -> dict[str, str]:
    data, facts, unit = result.data, result.facts, result.data.UNIT
    n_batches = len(np.unique(np.searchsorted(data.batches.ends, data.arrival, side="right")))
    return {
        "Answers": f"{len(data):,} on {plural(data.n_items, 'item')} by "
        f"{plural(data.n_annotators, 'annotator')}" + f", in {n_batches} batches" * (n_batches > 1),
        "Known": _known(result, ledger),
        "Unused": " ".join(unused_warnings(ledger, entries_of(data))),
        "Measured": _measured(result),
        **terminal_lines(facts, result.measure.figure, unit),
        "Disputed": preview(data.rulings.disputed, 8),
        "Alerts": " ".join(facts["alerts"]),
        "Waiting": ", ".join(map(str, waiting)),
    }


def _known(result: Result, ledger: pd.DataFrame) -> str:
    facts, unit = result.facts, result.data.UNIT
    parts = [f"gold for {plural(facts['n_gold'], unit)}"] * bool(facts["n_gold"])
    if facts["n_rulings"]:
        rounds, people = (
            sorted(set(ledger.get(name, ())) - {""}) for name in ("round", "reviewer")
        )
        who = f" by {preview(people)}" if people else ""
        when = f" in {plural(len(rounds), 'round')}" if rounds else ""
        parts.append(f"rulings on {plural(facts['n_rulings'], unit)}{when}{who}")
    return ", ".join(parts) or "nothing"


def _measured(result: Result) -> str:
    data, quality, unit = result.data, result.quality, result.data.UNIT
    if quality.n_unmeasured:
        measured = plural(data.n_units - quality.n_unmeasured, unit)
        return f"{measured}, but not the {quality.n_unmeasured:,} that the sample does not cover"
    return f"all {plural(data.n_units, unit)}" if quality.basis == "sample" else "nothing"


def _waiting(folder: Path, ledger: pd.DataFrame) -> list[Path]:
    """The sheets of the latest round that nobody has handed in, or their downloads if found."""
    number, sheets = next(reversed(notes_of(folder).rounds.items()), ("", {}))
    done = set(ledger["reviewer"][ledger["round"] == number]) if len(ledger) else set()
    waiting = [
        folder / path for who, path in sheets.items() if who not in done and (who or not done)
    ]
    found = []
    for sheet in waiting:
        places = (place / download_name(sheet, folder) for place in (sheet.parent, Path()))
        found += [next((path for path in places if path.is_file()), sheet)]
    return [path for path in found if path.is_file()]


def _next_step(result: Result, waiting: list[Path]) -> tuple[str, str] | None:
    """The next step, in words, and as a command."""
    data, verdict, rulings = result.data, result.facts["verdict"], result.data.rulings
    if waiting:
        files = " ".join(map(for_shell, waiting))
        return (
            "fill in the sheet and hand it in, or what its page downloads",
            f"annotrust rule {HERE} {files}",
        )
    again = len(result.to_ask_again)
    if result.quality.basis == "model":
        sample = result.facts["first_sample"]
        return "measure it on a random sample", review_command(sample=sample, doubtful=again)
    skipped = np.setdiff1d(
        data.locate_units(rulings.coverage.skipped), data.locate_units(rulings.disputed)
    )
    if again or (len(skipped) and not (verdict and verdict["outcome"] == MET)):
        return "rule on what is still open", review_command(sample=len(skipped), doubtful=again)
    if not verdict or verdict["outcome"] == MET:
        return None
    if 0 < verdict["to_sample"] < verdict["to_review"]:
        return "decide the target with a larger sample", review_command(sample=verdict["to_sample"])
    return "reach the target by mending doubtful answers", review_command(
        doubtful=verdict["to_review"]
    )
