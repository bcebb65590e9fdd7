"""Reading a free text per item."""

import numpy as np
import pandas as pd

from annotrust.core.arrays import Array, Bools
from annotrust.core.errors import InputError
from annotrust.core.texts import Texts
from annotrust.core.words import NO_WORDS, words_of
from annotrust.io.read import known
from annotrust.io.read.codec import Codec
from annotrust.io.read.formats.tool import Tool
from annotrust.io.read.labels import class_key
from annotrust.io.read.options import ReadOptions
from annotrust.io.read.tables.table import Table, spell
from annotrust.io.read.texts import TEXT_AREA, TextReader, to_texts
from annotrust.io.read.vocabulary import is_failure


class TextCodec(Codec[Texts]):
    data_type = Texts
    reader = TextReader()

    encode = staticmethod(to_texts)

    def recognises(self, tool: Tool, tables: list[Table], options: ReadOptions) -> bool:
        try:
            return self.reader.export(tool, tables, options)[0].source.control == TEXT_AREA
        except InputError:
            return False

    def skips(self, data: Texts, rows: pd.DataFrame, options: ReadOptions) -> Bools:
        """Words such as `not sure` are an answer to an item for which an annotator wrote them."""
        is_skip = super().skips(data, rows, options)
        for k in np.flatnonzero(is_skip):
            unit, words = rows["unit"].iloc[k], words_of(spell(rows["label"].iloc[k])).keys
            is_skip[k] = not words or words not in set(data.words[slice(*data.offsets[unit:][:2])])
        return is_skip

    def parse(
        self, data: Texts, rows: pd.DataFrame, options: ReadOptions, *, is_gold: bool
    ) -> tuple[Texts, Array]:
        texts = [spell(label).strip() for label in rows["label"]]
        if any(is_lost := [text[0] == "#" and is_failure(class_key(text)) for text in texts]):
            raise known.error_in(
                rows,
                is_lost,
                "{label} is what a spreadsheet makes of a text that starts with = or -. Type the "
                f"text again after an apostrophe, or {NO_WORDS} if it has no words.",
            )
        return data, np.array(texts, object)
