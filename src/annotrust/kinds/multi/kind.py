"""Any number of classes per item."""

from annotrust.core.ids import as_text
from annotrust.core.selections import SelectionFit
from annotrust.io.write.atomic import Writer
from annotrust.io.write.label_studio import prediction_files, result_value
from annotrust.kinds.multi.codec import MultiCodec
from annotrust.kinds.multi.editor import TickEditor
from annotrust.kinds.multi.page import page
from annotrust.kinds.multi.result import MultiResult
from annotrust.methods.multi import METHODS
from annotrust.registry import Kind


def label_studio(result: MultiResult, **names: str | None) -> dict[str, Writer]:
    control = result.data.source.control or "choices"
    picks = [result_value(name, control)[control][0] for name in as_text(result.data.classes)]
    chosen = (
        [pick for pick, applies in zip(picks, row, strict=True) if applies]
        for row in result.applies
    )
    values = ([{control: own}] if own else [] for own in chosen)
    return prediction_files(
        result.data, result.model.method.name, control, values, result.measure.confidence, **names
    )


KIND = Kind(
    codec=MultiCodec(),
    methods=METHODS,
    fit=SelectionFit,
    result=MultiResult,
    page=page,
    editor=TickEditor,
    exports={"label-studio": label_studio},
)
