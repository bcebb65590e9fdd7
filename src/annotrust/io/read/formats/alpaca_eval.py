"""AlpacaEval's `annotations.json`: a judge's preference between two outputs.

A fractional preference gives the answer's confidence: 1.2 is a win for `generator_1` with 0.8.
Equal outputs are skipped, because the judge never saw them.
"""

from collections.abc import Iterator

from annotrust.core.errors import InputError
from annotrust.core.roster import MODEL
from annotrust.io.read.formats.evals import JUDGE_FAILED
from annotrust.io.read.formats.identity import digest
from annotrust.io.read.formats.tool import UNNAMED, Answer, Row, Tool
from annotrust.io.read.tables.table import Record

_FIELDS = {
    "instruction": "instruction",
    "model_a": "generator_1",
    "model_b": "generator_2",
    "response_a": "output_1",
    "response_b": "output_2",
}


def _answers(row: Row) -> Iterator[Answer]:
    record = row.cells
    fields = {name: record.get(key) for name, key in _FIELDS.items()}
    preference = float(record.get("preference", -1))
    skip = JUDGE_FAILED if preference == -1 else None
    # The chance that the second output is the better. Older versions write 0 for a tie.
    second = 0.5 if skip or preference == 0 else preference - 1
    if not 0 <= second <= 1:
        raise InputError(f"the preference {preference:g} is not from 1 to 2. Mend it.")
    yield Answer(
        row=row,
        item=digest(fields),
        annotator=record["annotator"],
        annotator_type=MODEL,
        fields=fields,
        values={UNNAMED: "tie" if second == 0.5 else "right" if second > 0.5 else "left"},
        skip="equal outputs" if fields["response_a"] == fields["response_b"] else skip,
        has_sides=False,
        confidence=max(second, 1 - second) if second not in (0, 0.5, 1) else None,
        reason=_reason(record),
    )


def _reason(record: Record) -> str | None:
    """A completion may be an object, with the judge's words or with only log probabilities."""
    said = record.get("preference_raw_completion", record.get("raw_completion"))
    said = said.get("concise_explanation") if isinstance(said, dict) else said
    return said if isinstance(said, str) else None


ALPACA_EVAL = Tool(
    name="alpaca-eval",
    recognises=lambda table: table.has(*_FIELDS.values(), "annotator", "preference"),
    answers=_answers,
    kind=lambda question, labels: "pair",
    has_lasting_ids=True,
)
