"""The stored formats: what `model.annotrust` and `result.annotrust` hold, key by key.

Users have files with these keys, so none may change. A key that is added must be optional.
Each kind of answer adds the keys in its `stored`. Format 2 is format 1 with the key `answer`.
"""

import json
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from typing import Any

import pandas as pd

from annotrust.analysis.outcome import Outcome
from annotrust.core.bars import Bars
from annotrust.core.content import Content
from annotrust.core.errors import ModelFileError, SettingError
from annotrust.core.fit import Parameters
from annotrust.core.ids import as_text
from annotrust.core.responses import Responses
from annotrust.core.rulings import Rulings
from annotrust.core.source import Source
from annotrust.io.archive import check_fields, read_archive, write_archive
from annotrust.kinds.base import Kind
from annotrust.kinds.registry import DEFAULT, KINDS, kind_named, kind_of
from annotrust.methods.registry import resolve_among, stored_name
from annotrust.methods.trained import TrainedMethod

MODEL_FILE = "model.annotrust"
RESULT_FILE = "result.annotrust"

# Keys whose values are in attributes of the same names. To rename one, map it by hand below.
MODEL = ("seed", "classes", "annotators", "track_record", "earlier_record")
PARAMETERS = ("shared", "per_annotator", "newcomer")
DATA = ("item", "annotator", "items", "annotators", "classes")
READING = ("metadata", "skipped", "warnings")
CONTENT = ("text", "text_pair", "numbers", "number_names", "embeddings", "probabilities")
FIT = ("reliability", "history", "converged", "is_prediction", "evidence", "details", "warnings")
RULINGS = ("items", "labels", "sample", "n_skipped", "alerts")
BARS = ("target", "min_accuracy")


def write_model(path: Path, model: TrainedMethod) -> None:
    """Store a method by its name and options, with what it learned."""
    kind = KINDS[model.method.answer]
    tree = {"method": stored_name(model.method, kind.methods), "settings": model.method.settings()}
    tree |= _keyed(model, MODEL) | {"parameters": _keyed(model.parameters, PARAMETERS)}
    _write(path, "model", kind, tree)


def read_model(path: Path) -> TrainedMethod:
    """What `write_model` stored."""
    with read_archive(path, "model") as tree:
        try:
            kind = kind_named(tree.get("answer", DEFAULT.name))
            method = resolve_among(kind.methods, tree["method"], tree["settings"])
        except SettingError as error:
            raise ModelFileError(
                f"{path} needs a newer annotrust, or a method of your own, whose class must first "
                f"be given to annotrust.methods.register under the stored name. {error}"
            ) from error
        parameters = Parameters(**_attributes(tree["parameters"], PARAMETERS))
        model = TrainedMethod(method=method, parameters=parameters, **_attributes(tree, MODEL))
        check_fields(model, parameters)
        records = {"track_record": model.track_record, "earlier_record": model.earlier_record}
        for name, array in {**records, **parameters.per_annotator}.items():
            if array is not None and len(array) != len(model.annotators):
                raise ValueError(f"{name} does not have one row per annotator")
        return model


def write_result(path: Path, result: Outcome) -> None:
    """Store the data and the fit. The parameters are left to the model's file beside it."""
    data, kind = result.data, kind_of(result.data)
    more = {
        "source": data.source,
        "rulings": _keyed(data.rulings, RULINGS),
        "content": _keyed(data.content, CONTENT),
        "item_fields": _columns(data.item_fields),
        "batch": None if data.source.batch is None else _columns(data.source.batch),
    }
    tree = {
        "method": stored_name(result.model.method, kind.methods),
        "model": _fingerprint(result.model),
        "data": _keyed(data, DATA + READING + kind.stored.data) | more,
        "fit": _keyed(result.fit, FIT + kind.stored.fit),
        "bars": _keyed(result.bars, BARS),
    }
    kind.to_stored(tree)
    _write(path, "result", kind, tree)


def read_result(path: Path, model: TrainedMethod) -> Outcome:
    """What `write_result` stored."""
    with read_archive(path, "result") as tree:
        kind = KINDS[tree.get("answer", DEFAULT.name)]
        kind.from_stored(tree)
        batch = pd.DataFrame(dict(pairs)) if (pairs := tree["data"].get("batch")) else None
        data = kind.data_type(
            **_attributes(tree["data"], DATA + READING + kind.stored.data),
            content=Content(**_attributes(tree["data"]["content"], CONTENT)),
            source=Source(**tree["data"]["source"], batch=batch),
        )
        # Before gold was checked, all of it counted as a random sample.
        rulings = tree["data"].get("rulings", {"sample": data.items[data.has_gold]})
        data = replace(data, rulings=Rulings(**_attributes(rulings, RULINGS)))
        fields = dict(tree["data"].get("item_fields", ()))
        data = data.with_item_fields(pd.DataFrame(fields, index=data.items))
        fit = kind.fit_type(**_attributes(tree["fit"], FIT + kind.stored.fit))
        bars = Bars(**_attributes(tree.get("bars", {}), BARS))
        check_fields(data, data.content, data.source, data.rulings, fit, bars)
        _check_pair(tree, data, model, path)
        fit = replace(fit, parameters=model.parameters_for(data.annotators))
        result: Outcome = kind.outcome_type(data=data, fit=fit, model=model, bars=bars)
        _check_lengths(result)
        return result


def _write(path: Path, what: str, kind: Kind, tree: dict[str, Any]) -> None:
    version = kind.stored.format_version
    write_archive(path, what, {"answer": kind.name, **tree} if version > 1 else tree, version)


def _check_lengths(result: Outcome) -> None:
    data, probabilities = result.data, result.class_probabilities
    fits = [
        len(data.rulings.items) == len(data.rulings.labels),
        probabilities is None or probabilities.shape == (data.n_items, data.n_classes),
        *(len(getattr(data, name)) == len(data) for name in data.PER_ANSWER),
        *(len(getattr(data, name)) == data.n_items for name in data.PER_ITEM),
    ]
    if not all(fits):
        raise ValueError("its parts differ in length")


def _check_pair(tree: dict[str, Any], data: Responses, model: TrainedMethod, path: Path) -> None:
    """A result without a fingerprint can only be compared by its method and classes."""
    method = model.method.answer, stored_name(model.method, kind_of(data).methods)
    is_alike = (data.answer, tree["method"]) == method and data.classes.equals(model.classes)
    if not is_alike or tree.get("model") not in (None, _fingerprint(model)):
        raise ModelFileError(
            f"The {MODEL_FILE} beside {path} is from another run. Put back the one that was "
            "written with it, or run aggregate again."
        )


def _fingerprint(model: TrainedMethod) -> str:
    """What tells one run's model from another's."""
    ids = json.dumps(
        [model.seed, *(as_text(x).tolist() for x in (model.classes, model.annotators))]
    )
    return sha256(ids.encode() + model.track_record.tobytes()).hexdigest()


def _columns(table: pd.DataFrame) -> list[tuple[str, Any]]:
    """As pairs, since a column may have any name and a key becomes part of a path."""
    return [(name, column.to_numpy()) for name, column in table.items()]


def _keyed(value: object, keys: tuple[str, ...]) -> dict[str, Any]:
    return {key: getattr(value, key) for key in keys}


def _attributes(stored: dict[str, Any], keys: tuple[str, ...]) -> dict[str, Any]:
    """The keywords that build the object again. An absent key leaves its default in place."""
    found = {key: stored[key] for key in keys if key in stored}
    return {name: tuple(v) if isinstance(v, list) else v for name, v in found.items()}
