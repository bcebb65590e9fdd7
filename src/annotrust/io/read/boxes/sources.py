"""A source of boxes, handed to the reader of its format."""

import re
from typing import Any

from annotrust.core.errors import InputError, preview
from annotrust.io.read.boxes import folders, plain
from annotrust.io.read.boxes.drawings import COLUMNS
from annotrust.io.read.boxes.exports import read_box_export
from annotrust.io.read.formats.tool import Tool
from annotrust.io.read.marks import MarkReader
from annotrust.io.read.namesakes import ItemFiles
from annotrust.io.read.options import ReadOptions, refuse_columns
from annotrust.io.read.raw import RawAnswers
from annotrust.io.read.sources import read_answers
from annotrust.io.read.tables.files import BOX_FORMATS, File
from annotrust.io.read.tables.loading import files_among, folders_among
from annotrust.io.read.tables.table import Table


class BoxReader(MarkReader):
    columns = COLUMNS
    label_names = plain.LABELS
    own_flags = " A box has the columns x, y, width and height, or xmin, ymin, xmax and ymax."

    with_marks = staticmethod(plain.with_boxes)

    def place_columns(self, table: Table, options: ReadOptions) -> dict[str, Any]:
        return plain.place_columns(table, options)

    def export(self, tool: Tool, tables: list[Table], options: ReadOptions) -> list[RawAnswers]:
        return read_box_export(tool, tables, options)

    def read(self, source: Any, options: ReadOptions) -> list[RawAnswers]:
        """XML and YOLO's files are no tables, so they are looked for first."""
        files = files_among(source, options)
        formats = {*filter(None, (file.box_format for file in files))}
        formats = formats or ({"yolo"} if _is_emptied(files, options) else set())
        formats = formats if options.format is None else {options.format} & {*BOX_FORMATS}
        if not formats:
            return read_answers(source, options, self)
        if len(formats) > 1:
            raise InputError(f"There are files of {preview(formats)}. Choose one with --format.")
        own = [file for file in files if file.box_format in formats]
        refuse_columns(options, format := formats.pop())
        if not (own := list(filter(_may_be_yolo, files)) if format == "yolo" else own):
            raise InputError(f"Found no {format} files there. Name their folder or paths.")
        unread = [f for f in files if f.path.suffix.lower() not in (".xml", ".txt")]
        unread = [f for f in unread if f.path.name not in folders.CLASS_LISTS]
        return self.beside(
            self._of_files(format, own, files, source, options), source, unread, options
        )

    def _of_files(
        self, format: str, own: list[File], files: list[File], source: Any, options: ReadOptions
    ) -> list[RawAnswers]:
        if format == "cvat":
            return folders.read_cvat(own, options, is_gold=self.is_gold)
        items = ItemFiles([file.path for file in own], options, is_gold=self.is_gold)
        own = [file for file in own if file.path in items.named]
        if format == "voc":
            return [folders.read_voc(own, items)]
        depth = 1 if options.earlier is None else 3  # A batch may be one person's round.
        above = sorted({own for folder in folders_among(source) for own in folder.parents[:depth]})
        lists = [folder / name for folder in above for name in folders.CLASS_LISTS]
        return [folders.read_yolo(own, items, [*files_among(lists, options), *files], options)]


def _is_emptied(files: list[File], options: ReadOptions) -> bool:
    """Whether this is a batch of YOLO's files that are all empty, and so show no format."""
    if options.earlier is None or options.earlier.source.format != "yolo":
        return False
    own = [file.data.strip() for file in files if _may_be_yolo(file)]
    return bool(own) and not any(own)


def _may_be_yolo(file: File) -> bool:
    """Any other text among YOLO's files is an empty or a damaged one, unless it lists names."""
    return (
        file.path.suffix.lower() == ".txt"
        and file.holds_data
        and file.path.name not in folders.CLASS_LISTS
        and not re.match(rb"\W*[^\W\d]|\S+\.[a-zA-Z]{3}", file.data)
    )
