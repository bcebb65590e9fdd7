"""A source of spans, handed to the reader of its format."""

from codecs import BOM_UTF8
from dataclasses import replace
from pathlib import PurePath
from typing import Any

from annotrust.core.errors import InputError
from annotrust.io.read.formats.tool import Tool
from annotrust.io.read.marks import MarkReader
from annotrust.io.read.namesakes import ItemFiles
from annotrust.io.read.options import ReadOptions, refuse_columns
from annotrust.io.read.owners import Owners, owners_of
from annotrust.io.read.per_person import of_their_owners
from annotrust.io.read.raw import RawAnswers
from annotrust.io.read.renumbering import with_texts_as_ids
from annotrust.io.read.rounds import SPLITS, TOOLS_WORDS
from annotrust.io.read.sources import read_answers
from annotrust.io.read.spans.brat import read_brat
from annotrust.io.read.spans.conll import looks_like_conll, read_conll
from annotrust.io.read.spans.exports import read_span_export
from annotrust.io.read.spans.offsets import COLUMNS
from annotrust.io.read.spans.plain import LABELS, span_columns, with_spans
from annotrust.io.read.tables.decoding import to_utf8
from annotrust.io.read.tables.files import CONLL, File, route_to, short_names
from annotrust.io.read.tables.loading import files_among
from annotrust.io.read.tables.table import Table


class SpanReader(MarkReader):
    columns = COLUMNS
    label_names = LABELS
    own_flags = " --start-column and --end-column name the offsets."
    exact_text = True

    with_marks = staticmethod(with_spans)

    def place_columns(self, table: Table, options: ReadOptions) -> dict[str, Any]:
        return span_columns(table, options)

    def export(self, tool: Tool, tables: list[Table], options: ReadOptions) -> list[RawAnswers]:
        return read_span_export(tool, tables, options)

    def read(self, source: Any, options: ReadOptions) -> list[RawAnswers]:
        """brat's and CoNLL's files are no tables, so they are looked for first."""
        files = files_among(source, options)
        if anns := [file for file in files if file.path.suffix == ".ann"]:
            wanted = [file for file in files if file.path.suffix in (".ann", ".txt")]
            texts, warnings = _decoded(wanted, options)
            # brat counts a byte order mark as a character.
            texts |= {
                f.path: f"\ufeff{texts[f.path]}" for f in wanted if f.data.startswith(BOM_UTF8)
            }
            paths, parts = [file.path for file in anns], SPLITS | TOOLS_WORDS
            read = [read_brat(texts, ItemFiles(paths, options, is_gold=self.is_gold, parts=parts))]
        elif tagged := [file for file in files if _is_conll(file, options)]:
            texts, warnings = _decoded(tagged, options)
            read = self._conll(texts, options)
        elif options.format in ("brat", "conll"):
            raise InputError(f"Found no {options.format} files there. Name their folder or paths.")
        else:
            return read_answers(source, options, self)
        refuse_columns(options, read[0].source.format)
        read[0] = replace(read[0], warnings=[*warnings, *read[0].warnings])
        return self.beside(read, source, [f for f in files if f.path not in texts], options)

    def _conll(self, texts: dict[PurePath, str], options: ReadOptions) -> list[RawAnswers]:
        """A file per annotator, a folder per annotator, or a column per annotator in one file."""
        routes = [route_to(path.parent, path.stem) for path in texts]
        is_even = len({*map(len, routes)}) == 1
        owners = owners_of(routes, options, are_folders=is_even and len(routes) > 1)
        documents = ["/".join(_document(owners, k, self.is_gold)) for k in range(len(routes))]
        if not self.is_gold and owners.has_one_each and not is_even:
            documents = [""] * len(routes)  # A latecomer's folder is no document.
        names = short_names(texts)
        has_documents = len({*documents}) > 1 and options.item_ids != "shared"
        is_owned = len(texts) > 1 or self.is_gold or bool(options.annotator_like)
        is_owned |= not all(map(str.isdecimal, options.known_annotators))
        parts = [
            read_conll(
                texts[path],
                names[path],
                owner if is_owned else None,
                f"{document}:" if has_documents and document else "",
                options.missing or (),
            )
            for path, owner, document in zip(texts, owners.names, documents, strict=True)
        ]
        parts = with_texts_as_ids(parts, options.earlier)
        return parts if self.is_gold else of_their_owners(parts, owners, options)


def _document(owners: Owners, k: int, is_gold: bool) -> tuple[str, ...]:
    """What a file's path says besides its annotator."""
    beside, rest = owners.beside(k), owners.rest(k, is_gold=is_gold)[1]
    return (beside, *rest) if beside and not (is_gold or owners.has_one_each) else rest


def _is_conll(file: File, options: ReadOptions) -> bool:
    suffix = file.path.suffix.lower()
    if suffix in CONLL or (options.format == "conll" and file.holds_data):
        return True
    may_be = options.format is None and suffix in ("", ".txt", ".tsv")
    return may_be and looks_like_conll(file.data[:20_000].decode(errors="replace") + "\n")


def _decoded(files: list[File], options: ReadOptions) -> tuple[dict[PurePath, str], list[str]]:
    found = {file.path: to_utf8(file.data, file.path.name, options.encoding) for file in files}
    warnings = [warning for _, own in found.values() for warning in own]
    return {path: text.decode() for path, (text, _) in found.items()}, warnings[:3]
