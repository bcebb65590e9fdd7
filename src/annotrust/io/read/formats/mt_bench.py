"""The judgments of FastChat's MT-Bench: a score for one model, or two games between two.

Scores are the question `score`, and games the question `winner`. The question, replies and
reference answer are cut out of what the judge was sent. With a template other than FastChat's, a
score's text is all that was sent, and a game has no texts.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from annotrust.core.roster import MODEL
from annotrust.io.read.formats.evals import JUDGE_FAILED, as_score, filled, on_question
from annotrust.io.read.formats.tool import Answer, Row, Timing, Tool
from annotrust.io.read.tables.table import Table

_KINDS = {"score": "rating", "winner": "pair"}
_QUESTION = re.compile(r"\[(?:User )?Question\]\n(.*?)\n\n\[The Start of ", re.S)
_BLOCK = re.compile(r"The Start of ([^\n]+?)(?:\]|\|>)\n(.*?)\n(?:\[|<\|)The End of \1", re.S)
_USER_TURN = re.compile(r"^### User:\n(.*?)\n\n### Assistant", re.S | re.M)


class _Shown(NamedTuple):
    """The parts of what the judge was sent, where it has one of FastChat's own templates."""

    question: str
    reference: str | None
    replies: list[str]
    """In the second turn, each is the whole conversation."""


def _recognises(table: Table) -> bool:
    """A table that was made from such a file names the judge without its template."""
    is_single = table.has("model", "score", "judgment")
    is_pair = table.has("model_1", "model_2", "g1_winner", "g2_winner")
    if not (table.has("question_id", "judge") and (is_single or is_pair)):
        return False
    return any(isinstance(judge, list) for judge in table.frame["judge"].iloc[:1])


def _answers(row: Row) -> Iterator[Answer]:
    record = row.cells
    judge, template = record["judge"]
    turn = record.get("turn", 2 if "multi-turn" in template else 1)
    timing = Timing(end=record.get("tstamp"))
    blank = Answer(row=row, item=None, annotator=judge, annotator_type=MODEL, timing=timing)
    if "model" in record:
        yield _scored(blank, turn)
    elif "m1_score" in record:  # Each reply was scored alone, and both games repeat the outcome.
        failed = -1 in (as_score(record["m1_score"]), as_score(record["m2_score"]))
        answer = replace(_game(blank, turn, 1), has_sides=False)
        yield replace(answer, skip=JUDGE_FAILED) if failed else answer
    else:
        yield from (_game(blank, turn, game) for game in (1, 2))


def _scored(blank: Answer, turn: object) -> Answer:
    record = blank.row.cells
    sent, score = record.get("user_prompt", ""), as_score(record.get("score"))
    shown = _shown(sent)
    fields = {
        "system": record["model"],
        "prompt": f"{record['question_id']}:{turn}",
        "text": shown.question or sent,
        "text_pair": next(iter(shown.replies), None),
        "target": shown.reference,
    }
    return replace(
        blank,
        item=f"{record['question_id']}|{record['model']}|{turn}",
        fields=filled(fields),
        values={"score": score},
        only="score",
        skip=JUDGE_FAILED if score in (None, -1) else None,
        reason=record.get("judgment"),
    )


def _game(blank: Answer, turn: object, game: int) -> Answer:
    """The second game shows `model_2` first. Its winner is still written as in the first."""
    record = blank.row.cells
    left, right = ("model_1", "model_2") if game == 1 else ("model_2", "model_1")
    label = {left: "left", right: "right", "tie": "tie"}.get(record.get(f"g{game}_winner", ""))
    shown = _shown(record.get(f"g{game}_user_prompt", ""))
    return replace(
        blank,
        item=f"{record['question_id']}|{record[left]}|{record[right]}|{turn}",
        fields={
            "model_a": record[left],
            "model_b": record[right],
            "prompt_id": f"{record['question_id']}:{turn}",
            "text": shown.question,
            **dict(zip(("response_a", "response_b"), shown.replies, strict=False)),
        },
        values={"winner": label},
        only="winner",
        skip=None if label else JUDGE_FAILED,
        reason=record.get(f"g{game}_judgment"),
    )


def _shown(sent: str) -> _Shown:
    blocks = {name: text.strip() for name, text in _BLOCK.findall(sent)}
    reference = blocks.pop("Reference Answer", None)
    replies = list(blocks.values())
    turns = _QUESTION.findall(sent)[:1] or _USER_TURN.findall(next(iter(replies), ""))
    return _Shown("\n\n".join(turns), reference, replies)


MT_BENCH = Tool(
    name="mt-bench",
    recognises=_recognises,
    answers=_answers,
    revise=on_question,
    kind=lambda question, labels: _KINDS.get(question),
    has_lasting_ids=True,
)
