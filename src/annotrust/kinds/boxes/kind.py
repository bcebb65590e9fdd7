"""Rectangles on an image, each with a class."""

from annotrust.core.boxes import BoxFit
from annotrust.kinds.boxes.codec import BoxCodec
from annotrust.kinds.boxes.editor import BoxEditor
from annotrust.kinds.boxes.exports import EXPORTS
from annotrust.kinds.boxes.page import page
from annotrust.kinds.boxes.result import BoxResult
from annotrust.methods.boxes import METHODS
from annotrust.registry import Kind

KIND = Kind(
    codec=BoxCodec(),
    methods=METHODS,
    fit=BoxFit,
    result=BoxResult,
    page=page,
    describe=lambda summary: {"Boxes": f"{summary['method']} found {summary['n_boxes']:,}"},
    editor=BoxEditor,
    exports=EXPORTS,
)
