"""What `model.annotrust` and `result.annotrust` hold.

The keys are the names of the dataclasses' fields, so renaming one makes a new format. A field that
is added needs a default. `migrate.py` brings earlier formats up to this one.
"""

import json
from dataclasses import fields
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd

from annotrust.analysis.outcome import Outcome
from annotrust.core.batches import Batches
from annotrust.core.content import Content
from annotrust.core.errors import ModelFileError, SettingError
from annotrust.core.fit import Parameters
from annotrust.core.ids import as_text
from annotrust.core.responses import Responses
from annotrust.core.roster import Roster
from annotrust.core.rulings import Coverage, Rulings
from annotrust.core.source import Source
from annotrust.core.thresholds import Thresholds
from annotrust.methods.registry import resolve_among, stored_name
from annotrust.methods.trained import TrainedMethod
from annotrust.registry import KINDS, kind_named
from annotrust.store.archive import check_fields, read_archive, write_archive
from annotrust.store.migrate import migrate

MODEL_FILE = "model.annotrust"
RESULT_FILE = "result.annotrust"
PRIOR_FILE = "prior.annotrust"

T = TypeVar("T")


def write_model(path: Path, model: TrainedMethod) -> None:
    """Store a method by its name and options, with what it learned."""
    method = {"answer": model.method.answer, "method": stored_name(model.method)}
    own = {"settings": model.method.settings(), "parameters": _keyed(model.parameters)}
    write_archive(path, "model", method | _keyed(model, "method", "sketches") | own)


def read_model(path: Path) -> TrainedMethod:
    """What `write_model` stored."""
    with read_archive(path, "model") as tree:
        migrate(tree)
        try:
            kind = kind_named(tree["answer"])
            method = resolve_among(kind.methods, tree["method"], tree["settings"])
        except SettingError as error:
            raise ModelFileError(
                f"{path} needs a newer annotrust, or a method of your own, whose class must first "
                f"be given to annotrust.methods.register under the stored name. {error}"
            ) from error
        parameters = _built(Parameters, tree["parameters"])
        model = _built(TrainedMethod, tree, method=method, parameters=parameters)
        records = {"track_record": model.track_record, "earlier_record": model.earlier_record}
        for name, array in {**records, **parameters.per_annotator}.items():
            if array is not None and len(array) != len(model.annotators):
                raise ValueError(f"{name} does not have one row per annotator")
        return model


def write_result(path: Path, result: Outcome) -> None:
    """Store the data and the fit. The parameters are left to the model's file beside it."""
    data = result.data
    nested = {
        "rulings": _keyed(data.rulings)
        | {"log": _columns(data.rulings.log), "coverage": _keyed(data.rulings.coverage)},
        "batches": _keyed(data.batches),
        "roster": _keyed(data.roster),
        "content": _keyed(data.content),
        "item_fields": _columns(data.item_fields),
        "batch": None if data.source.batch is None else _columns(data.source.batch),
    }
    tree = {
        "answer": data.answer,
        "method": stored_name(result.model.method),
        "model": _fingerprint(result.model),
        "data": _keyed(data, "paths") | nested,
        "fit": _keyed(result.fit, "parameters"),
        "thresholds": _keyed(result.thresholds),
    }
    write_archive(path, "result", tree)


def read_result(path: Path, model: TrainedMethod) -> Outcome:
    """What `write_result` stored."""
    with read_archive(path, "result") as tree:
        migrate(tree)
        kind, stored = KINDS[tree["answer"]], tree["data"]
        batch = pd.DataFrame(dict(stored["batch"])) if stored["batch"] else None
        data = _built(
            kind.codec.data_type,
            stored,
            content=_built(Content, stored["content"]),
            rulings=_rulings(stored["rulings"]),
            batches=_built(Batches, stored.get("batches", {})),
            roster=_built(Roster, stored.get("roster", {})),
            source=Source(**stored["source"], batch=batch),
            item_fields=pd.DataFrame(),
        )
        data = data.with_item_fields(pd.DataFrame(dict(stored["item_fields"]), index=data.items))
        check_fields(data.source)
        _check_pair(tree, data, model, path)
        fit = _built(kind.fit, tree["fit"], parameters=model.parameters_for(data.annotators))
        thresholds = _built(Thresholds, tree["thresholds"])
        result = kind.result(data=data, fit=fit, model=model, thresholds=thresholds)
        _check_lengths(result)
        return result


def _rulings(stored: dict[str, Any]) -> Rulings:
    log = pd.DataFrame(dict(stored.get("log", ())), dtype=object)
    return _built(Rulings, stored, log=log, coverage=_built(Coverage, stored.get("coverage", {})))


def _check_lengths(result: Outcome) -> None:
    data, probabilities = result.data, result.class_probabilities
    fits = [
        len(data.rulings.units) == len(data.rulings.values),
        probabilities is None or probabilities.shape == (data.n_items, data.n_classes),
        *(len(getattr(data, name)) == len(data) for name in data.PER_ANSWER),
        len(data.unit_gold) == data.n_units,
    ]
    if not all(fits):
        raise ValueError("its parts differ in length")


def _check_pair(tree: dict[str, Any], data: Responses, model: TrainedMethod, path: Path) -> None:
    """A result without a fingerprint can only be compared by its method and classes."""
    method = model.method.answer, stored_name(model.method)
    is_alike = (
        tree["model"] == _fingerprint(model)
        if tree.get("model")
        else data.classes.equals(model.classes)
    )
    if not is_alike or (data.answer, tree["method"]) != method:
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
    """The columns as pairs, since they may have any name and a key becomes part of a path."""
    return [(name, column.to_numpy()) for name, column in table.items()]


def _keyed(value: Any, *besides: str) -> dict[str, Any]:
    return {f.name: getattr(value, f.name) for f in fields(value) if f.name not in besides}


def _built(cls: type[T], stored: dict[str, Any], **own: Any) -> T:
    """Undo `_keyed`. An absent key leaves its default in place."""
    found = {f.name: stored[f.name] for f in fields(cls) if f.name in stored}  # type: ignore[arg-type]
    built = cls(**{key: tuple(v) if isinstance(v, list) else v for key, v in found.items()} | own)
    check_fields(built)
    return built
