"""A table with a column of probabilities per class, of which there may be thousands."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from annotrust.core import progress
from annotrust.core.arrays import Floats, row_blocks
from annotrust.core.threads import in_threads
from annotrust.io.write.tables import (
    CSV_CELLS,
    CSV_THREADS,
    PIECE_CELLS,
    csv_header,
    csv_lines,
    write_table,
)

MAX_IN_FULL, STEPS = 10_000_000, 10**6
"""A CSV file with more probabilities has six decimals. In full it would be three times the size."""


class WithProbabilities(NamedTuple):
    table: pd.DataFrame
    names: Sequence[str]
    probabilities: Floats

    def write(self, path: Path) -> None:
        if path.suffix == ".csv" and self.probabilities.size > MAX_IN_FULL:
            self._write_rounded(path)
        else:
            write_table(path, self.pieces())

    def pieces(self) -> Iterator[pd.DataFrame]:
        """Since with many classes there is no room for a copy of the probabilities."""
        for rows in row_blocks(len(self.table), self.table.shape[1] + len(self.names), PIECE_CELLS):
            piece = self.table[rows]
            shares = pd.DataFrame(self.probabilities[rows], index=piece.index, columns=self.names)
            yield pd.concat([piece, shares], axis=1)

    def _write_rounded(self, path: Path) -> None:
        """There are only so many rounded numbers, so each is spelled once and then looked up."""
        numbers = pa.array(np.arange(STEPS + 1) / STEPS).cast(pa.string())
        cells = pc.binary_join_element_wise("", numbers, ",").cast(pa.binary())

        def text_of(rows: slice) -> bytes:
            steps = (self.probabilities[rows] * STEPS).round().astype(np.int32)
            _, offsets, text = cells.take(steps.ravel()).buffers()
            ends = np.frombuffer(offsets, np.int32)[: steps.size + 1 : len(self.names)]
            lines = zip(csv_lines(self.table[rows]), ends[:-1], ends[1:], strict=True)
            return b"".join(part for line, a, b in lines for part in (line, text[a:b], b"\n"))

        blocks = row_blocks(len(self.table), len(self.names), CSV_CELLS)
        with path.open("wb") as file, progress.stage("Writing items", len(blocks)) as advance:
            file.write(csv_header([*map(str, self.table.columns), *self.names]))
            for text in in_threads(text_of, blocks, most=CSV_THREADS):
                file.write(text)
                advance()
