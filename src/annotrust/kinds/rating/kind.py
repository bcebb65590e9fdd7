"""A number, or a step of a scale, per item."""

from annotrust.core.ratings import RatingFit
from annotrust.io.read.tables.table import spell
from annotrust.io.write.atomic import Writer
from annotrust.io.write.label_studio import prediction_files, result_value
from annotrust.kinds.rating.codec import RatingCodec
from annotrust.kinds.rating.editor import editor
from annotrust.kinds.rating.page import page
from annotrust.kinds.rating.result import RatingResult
from annotrust.methods.rating import METHODS
from annotrust.registry import Kind


def label_studio(result: RatingResult, **names: str | None) -> dict[str, Writer]:
    """The nearest step, or the score itself for a project that asks for a number."""
    data, fit = result.data, result.fit
    usual = "choices" if data.in_words else "rating" if data.n_classes else "number"
    control = data.source.control or usual
    if control != "number" and data.n_classes:
        labels, sure = data.classes.take(result.measure.nearest), result.measure.confidence
    else:
        labels = fit.score.round(result.measure.decimals if control == "number" else 0)
        sure = 1 / (1 + fit.deviation**2 / (fit.score.var() or 1))
    values = ([result_value(spell(label), control)] for label in labels)
    return prediction_files(data, result.model.method.name, control, values, sure, **names)


KIND = Kind(
    codec=RatingCodec(),
    methods=METHODS,
    fit=RatingFit,
    result=RatingResult,
    page=page,
    editor=editor,
    exports={"label-studio": label_studio},
)
