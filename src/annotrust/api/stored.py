"""A whole `Result` on disk, so that later commands go on from exactly what was inferred."""

from dataclasses import fields
from os import PathLike
from pathlib import Path
from typing import Any

from annotrust.core.annotations import Annotations
from annotrust.core.content import Content
from annotrust.core.errors import InputError
from annotrust.core.fit import Fit
from annotrust.core.result import Result
from annotrust.io.archive import read_archive, write_archive

MODEL_FILE = "model.annotrust"
RESULT_FILE = "result.annotrust"


def write_result(path: Path, result: Result) -> None:
    """Store the data and the fit. The parameters are left to the model's file beside it."""
    data, fit = _fields(result.data), _fields(result.fit)
    del fit["parameters"]
    data["content"] = _fields(result.data.content)
    write_archive(path, "result", {"method": result.model.method.name, "data": data, "fit": fit})


def load_result(folder: str | PathLike[str]) -> Result:
    """Read back the result that `Result.write` or `annotrust aggregate` put in `folder`."""
    from annotrust.api.model import load  # A model's results write themselves through this module.

    path = Path(folder).expanduser() / RESULT_FILE
    if not path.is_file():
        raise InputError(
            f"There is no {RESULT_FILE} in {folder}. Name the folder that "
            "`annotrust aggregate --out` wrote, in a run without --scheduler."
        )
    model = load(path.parent)
    with read_archive(path, "result") as tree:
        if tree["method"] != model.method.name:
            raise ValueError("the model beside it is of another method")
        content = Content(**_with_tuples(tree["data"].pop("content")))
        data = Annotations(**_with_tuples(tree["data"]), content=content)
        parameters = model._parameters_for(data.annotators)
        return model._result(data, Fit(**_with_tuples(tree["fit"]), parameters=parameters))


def _fields(value: Any) -> dict[str, Any]:
    return {field.name: getattr(value, field.name) for field in fields(value)}


def _with_tuples(values: dict[str, Any]) -> dict[str, Any]:
    return {name: tuple(v) if isinstance(v, list) else v for name, v in values.items()}
