"""Which questions an export or a table has."""

from annotrust.core.errors import AmbiguousInput, InputError
from annotrust.io.read.criteria import is_criterion, questions_in_paths
from annotrust.io.read.formats.choices import all_questions
from annotrust.io.read.formats.export import parse_export
from annotrust.io.read.formats.recognition import recognise
from annotrust.io.read.options import ReadOptions
from annotrust.io.read.reader import Reader
from annotrust.io.read.sources import read_answers
from annotrust.io.read.tables.table import Table


def list_questions(tables: list[Table], options: ReadOptions, reader: Reader) -> list[str]:
    """The questions' names, or none where there is one question that needs no naming."""
    recognised = [recognise(table, options) for table in tables]
    questions = []
    for tool in dict.fromkeys(tool for tool, _ in recognised):
        own = [table for other, table in recognised if other is tool]
        try:
            if tool is not None:
                questions += all_questions(parse_export(tool, own, None)[1])
            else:
                read_answers(own, options, reader)
        except AmbiguousInput as error:
            questions += error.questions
        except InputError:
            continue  # Another kind may read it. If none does, the same error comes again.
    inside = list(dict.fromkeys(questions))
    named = [*dict.fromkeys(filter(None, questions_in_paths(tables, options)))]
    before = None if options.earlier is None else options.earlier.source.question
    goes_by_paths = is_criterion(before) and not any(map(is_criterion, inside))
    return named if len(inside) < 2 and len(named) > (0 if goes_by_paths else 1) else inside
