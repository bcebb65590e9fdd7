"""Whatever is done to a project, in any order, no ruling is lost and no batch counts twice."""

from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

import annotrust
from annotrust.io.read.tables.table import spell
from annotrust.registry import KINDS
from tests.project.support import add, batch_of, known_in, ledger, started

TENTHS = st.integers(2, 5)
MOVES = st.none() | st.integers(0, 18)


class Killed(BaseException):
    pass


@contextmanager
def killed_after(n_moves):
    """From then on no file can be moved, so the run cannot undo what it did either."""
    moves, move = count(), Path.replace

    def replace(*paths):
        if n_moves is not None and next(moves) >= n_moves:
            raise Killed
        return move(*paths)

    with patch.object(Path, "replace", replace), suppress(Killed):
        yield


class Work(RuleBasedStateMachine):
    """`tenths` are the batches that the project should have, and `rulings` its final answers."""

    def __init__(self, answer):
        super().__init__()
        self.answer, self.directory = answer, TemporaryDirectory()
        self.project = started(self.directory.name, answer, stop=2)
        self.tenths, self.rulings, self.sheets, self.lines = {0, 1}, {}, [], b""

    def teardown(self):
        self.directory.cleanup()

    def size(self, tenths):
        return sum(len(batch_of(self.answer, k, k + 1).annotations) for k in tenths)

    def becomes(self, tenths, n_moves):
        """A killed run has happened wholly or not at all."""
        if n_moves is None or len(self.project.result.data) == self.size(tenths):
            self.tenths = tenths

    @rule(stop=TENTHS, n_moves=MOVES)
    def aggregate(self, stop, n_moves):
        before = self.project.result.data.items
        with killed_after(n_moves):
            started(self.project.folder, self.answer, stop)
        if (
            n_moves is None
            or not before.equals(self.project.result.data.items)
            or self.answer == "pair"
        ):
            self.becomes(set(range(stop)), n_moves)

    @rule(tenth=TENTHS, is_cumulative=st.booleans(), n_moves=MOVES)
    def add(self, tenth, is_cumulative, n_moves):
        start = 0 if is_cumulative else tenth
        with killed_after(n_moves):
            add(self.project, self.answer, start, tenth + 1)
        self.becomes(self.tenths | set(range(start, tenth + 1)), n_moves)

    @rule(seed=st.integers(0, 3))
    def review(self, seed):
        sheet = self.project.review(sample=4, doubtful=3, seed=seed)
        self.sheets.append(sheet[sheet["ruling"].isna()])

    @rule(first=st.integers(0, 3), shift=st.integers(0, 4), n_moves=MOVES)
    def correct(self, first, shift, n_moves):
        """A plain table, often on units that were ruled on otherwise."""
        rows = (
            batch_of(self.answer, 0, 2)
            .everything[:8]
            .drop(columns=["round", "purpose", "drawn_from"])
        )
        other = "(none)" if self.answer == "spans" else rows["suggestion"].iloc[shift]
        self.hand_in(rows[first : first + 2].assign(ruling=other), n_moves)

    @precondition(lambda self: self.sheets)
    @rule(is_oldest=st.booleans(), n_moves=MOVES)
    def fill_in(self, is_oldest, n_moves):
        sheet = self.sheets.pop(0 if is_oldest else -1)
        sheet = sheet[sheet["item"].isin(self.present())]
        if len(sheet):
            self.hand_in(sheet.assign(ruling=sheet["suggestion"]), n_moves)

    def hand_in(self, sheet, n_moves):
        with killed_after(n_moves):
            self.project.rule(sheet)
        given = dict(zip(sheet["item"], map(spell, sheet["ruling"]), strict=True))
        if n_moves is None or given.items() <= known_in(self.project.result).items():
            self.rulings |= given

    def present(self):
        result = self.project.result
        return {*annotrust.review(result, sample=0, doubtful=10**6)["item"], *known_in(result)}

    @invariant()
    def every_ruling_is_there_and_every_batch_once(self):
        result, present = self.project.result, self.present()

        assert len(result.data) == self.size(self.tenths)
        assert known_in(result) == {k: v for k, v in self.rulings.items() if k in present}
        if self.rulings:
            lines = (self.project.folder / "ledger.csv").read_bytes()
            assert lines.startswith(self.lines)
            self.lines, rows = lines, ledger(self.project)
            units = rows["left"] + " or " + rows["right"] if "left" in rows else rows["item"]
            assert dict(zip(units, rows["ruling"], strict=True)) == self.rulings


@pytest.mark.parametrize("answer", KINDS)
def test_steps_in_any_order(answer):
    quick = settings(max_examples=2, stateful_step_count=12)
    run_state_machine_as_test(lambda: Work(answer), settings=quick)
