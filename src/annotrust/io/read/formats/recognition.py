"""The tools whose exports can be read, and which of them wrote a table."""

from dataclasses import replace

import pandas as pd

from annotrust.core.errors import preview
from annotrust.io.read.formats.alpaca_eval import ALPACA_EVAL
from annotrust.io.read.formats.appen import APPEN
from annotrust.io.read.formats.argilla import ARGILLA
from annotrust.io.read.formats.coco import COCO
from annotrust.io.read.formats.doccano import DOCCANO
from annotrust.io.read.formats.inspect_ai import INSPECT
from annotrust.io.read.formats.label_studio import LABEL_STUDIO
from annotrust.io.read.formats.langfuse import LANGFUSE
from annotrust.io.read.formats.lewidi import LEWIDI
from annotrust.io.read.formats.mt_bench import MT_BENCH
from annotrust.io.read.formats.mturk import MTURK
from annotrust.io.read.formats.prodigy import PRODIGY
from annotrust.io.read.formats.promptfoo import PROMPTFOO
from annotrust.io.read.formats.sagemaker import SAGEMAKER
from annotrust.io.read.formats.toloka import TOLOKA
from annotrust.io.read.formats.tool import Tool
from annotrust.io.read.formats.zooniverse import ZOONIVERSE
from annotrust.io.read.options import ReadOptions
from annotrust.io.read.tables.table import Table

_ALL = (
    LABEL_STUDIO,
    MTURK,
    TOLOKA,
    PRODIGY,
    ARGILLA,
    DOCCANO,
    APPEN,
    ZOONIVERSE,
    LEWIDI,
    SAGEMAKER,
    INSPECT,
    PROMPTFOO,
    LANGFUSE,
    MT_BENCH,
    ALPACA_EVAL,
    COCO,
)
TOOLS = {tool.name: tool for tool in _ALL}


def recognise(table: Table, options: ReadOptions) -> tuple[Tool | None, Table]:
    """The tool that wrote a table, if any, and the table with its header as that tool spells it."""
    if options.format not in TOOLS and (options.format or options.annotators):
        return None, table
    for tool in [TOOLS[options.format]] if options.format else _ALL:
        if tool.recognises(table):
            return tool, table
        header = [tool.respell(str(column)) for column in table.columns]
        is_other = header != table.columns and len(set(header)) == len(header)
        if is_other and tool.recognises(replace(table, frame=pd.DataFrame(columns=header))):
            return tool, replace(table, frame=table.frame.set_axis(header, axis=1))
    if options.format and table.columns:
        raise table.error(
            f"this is no {options.format} export: it has {preview(table.columns, 10)}. "
            "Leave the format out, to have it recognised."
        )
    return None, table
