"""What users hold after a fit: a `Result` has its `Model`, which gives more results."""

from __future__ import annotations

import warnings
from collections.abc import Iterable
from contextlib import nullcontext
from copy import deepcopy
from dataclasses import dataclass, field, fields, replace
from functools import cached_property, partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import numpy as np
import pandas as pd

from annotrust.analysis.measure import NO_CLASSES, Measure
from annotrust.analysis.outcome import M, Outcome
from annotrust.core.errors import InputError, SettingError, UnavailableError, preview
from annotrust.core.ids import locate
from annotrust.core.responses import R, Responses
from annotrust.core.thresholds import Thresholds
from annotrust.io.write.atomic import is_interrupted, write_file
from annotrust.methods.frames.base import F
from annotrust.methods.trained import TrainedMethod
from annotrust.pipeline.jobs import predict
from annotrust.pipeline.overview import write_overview
from annotrust.pipeline.reading import read_batch
from annotrust.pipeline.writing import Writing, notebook_html, write
from annotrust.registry import KINDS, kind_of
from annotrust.store.folder import holds_question, locked, model_at, notes_of, root_of
from annotrust.store.schema import (
    MODEL_FILE,
    PRIOR_FILE,
    RESULT_FILE,
    read_result,
    write_model,
)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Model(TrainedMethod):
    """What a fit learned, ready for new items."""

    def __repr__(self) -> str:
        classes = f" and {len(self.classes):,} classes" if len(self.classes) else ""
        return f"<Model: {self.method.name} with {len(self.annotators):,} annotators{classes}>"

    def predict(self, annotations: Any = None, *, items: Any = None, **options: Any) -> Result:
        """Judge a new batch with what was learned, and learn nothing from it.

        `annotations`, `items` and the options are those of `annotrust.read`. Items may come
        with content alone. An annotator whom the model has not seen counts as a newcomer.

        The batch is taken to have the class mix that the model saw. For classes and multi-select
        answers, `auto` follows another mix if the answers plainly show one.
        """
        data = self._read(annotations, items, options)
        parameters = self.parameters_for(data.annotators)
        final = predict(KINDS[self.method.answer], data, self.method, parameters)
        cautions = (*final.fit.warnings, *self._cautions(final))
        fit = replace(final.fit, warnings=cautions, is_prediction=True)
        return as_result(replace(final, fit=fit), self, Thresholds())

    def expected_accuracy(self, items: Any, **options: Any) -> pd.DataFrame:
        """Who to trust on new items: per item and annotator, the chance of a right answer.

        A model that does not use content gives each annotator's overall accuracy on every item.
        """
        data = items if isinstance(items, Responses) else self._read(None, items, options)
        data = replace(data.take(np.zeros(len(data), dtype=bool)), annotators=self.annotators)
        table = self.method.expected_accuracy(data, self.parameters)
        if table is None:
            right, given = self.track_record.T
            overall = (right + right.sum() / max(given.sum(), 1)) / (given + 1)
            table = np.tile(overall, (data.n_items, 1))
        return pd.DataFrame(table, index=data.items, columns=self.annotators, copy=False)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model to one file, which `annotrust.load` reads.

        The file is a zip of a JSON manifest and NumPy arrays, without any pickle. Ids that are
        numbers, booleans, strings, timestamps or tuples keep their types, and any other id is
        stored as text. A loaded model predicts exactly as this one does.
        """
        write_file(path, lambda scratch: write_model(scratch, self))

    def _read(self, annotations: Any, items: Any, options: dict[str, Any]) -> Any:
        if (
            annotations is None
            and items is None
            and not {"embeddings", "probabilities"} & {*options}
        ):
            raise SettingError("There is nothing to predict. Give annotations, items or both.")
        return read_batch(annotations, self, {"items": items, **options})

    def _cautions(self, final: Measure[Any, Any]) -> Iterable[str]:
        data = final.data
        if not len(data) and data.n_units > 1 and not np.ptp(final.predictions, axis=0).any():
            yield (
                f"This {self.method.name} model makes no use of content, so items without "
                "annotations all get the same probabilities. Fit auto with items to predict them."
            )
        strangers = data.annotators[locate(data.annotators, self.annotators) < 0]
        if len(strangers) and self.parameters.per_annotator:
            yield (
                f"The model has not seen the work of {preview(strangers)}, and treats each as a "
                "newcomer. Pass the model as the prior of aggregate to learn about them."
            )


@dataclass
class Origin:
    folder: Path | None = None
    """Where a result was last written to or loaded from. A review of it follows that project."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Result(Outcome[R, F, M]):
    """Final answers and who can be trusted, with the same tables for every method.

    Each kind of answer has a subclass, such as `ChoiceResult`, with its own columns and tables.

    >>> result = annotrust.aggregate("annotations.csv")
    >>> doubtful = result.items.nsmallest(10, "confidence")
    >>> flagged = result.annotators.query("flag != 'ok'")
    """

    model: Model
    origin: Origin = field(default_factory=Origin)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {self.model.method.name} on {self.data!r}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(type(self), **{f.name: getattr(self, f.name) for f in fields(self)}), ()

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            """Say which kind lacks it, or else let a property raise its own error."""
            if name.startswith("_") or hasattr(type(self), name) or name == "data":
                return object.__getattribute__(self, name)
            raise self.data.refusal(name)

    # These are the caller's to edit: nothing in the package reads them.

    @cached_property
    def items(self) -> pd.DataFrame:
        """Per item: the final answer, and how sure it is."""
        return self.item_table()

    @cached_property
    def probabilities(self) -> pd.DataFrame:
        """Per item, the probability of each class or step."""
        if (table := self.class_probabilities) is None:
            raise UnavailableError(NO_CLASSES)
        return pd.DataFrame(table, self.data.items.copy(), self.data.classes.copy(), copy=True)

    @cached_property
    def annotations(self) -> pd.DataFrame:
        """Per annotation: the answer as it was read, and its `reliability`."""
        return self.annotation_table()

    @cached_property
    def annotators(self) -> pd.DataFrame:
        """Per annotator: `n_annotations`, figures with 90% intervals, `flag` and `reason`."""
        return self.audit.copy()

    @cached_property
    def summary(self) -> dict[str, Any]:
        """Counts, agreement, quality, warnings and settings, ready for JSON."""
        return deepcopy(self.facts)

    def annotators_by(self, column: Any) -> pd.DataFrame:
        """Per annotator and value of a column of the items: their figure, with a 90% interval.

        With few labels per item, differences between the groups are understated, because the method
        weighs an annotator alike in all of them unless content tells it otherwise. A comparison of
        items from two groups is in the group `(mixed)`.
        """
        return self.auditor.by(column)

    def write(
        self,
        folder: str | PathLike[str],
        *,
        tables: str = "csv",
        export: str | Iterable[str] = (),
        full_items: bool = False,
        pseudonyms: bool = False,
        from_name: str | None = None,
        to_name: str | None = None,
    ) -> list[Path]:
        """Write the tables, summary, report and model into `folder`: all of them or none.

        Only what an earlier `write` left there, and nobody has edited since, is replaced. The
        result's rulings are added to the folder's ledger, and a warning names any in it that the
        result was made without.

        Parameters
        ----------
        tables
            `csv`, `parquet`, `jsonl` or `xlsx`.
        export
            Tools to write files for as well, such as `label-studio` and `mace`.
        full_items
            Whether the table of items also has their texts, other columns and votes.
        pseudonyms
            Whether the report numbers the annotators. Their table then says who is who.
        from_name, to_name
            For Label Studio: the names of the project's control tag, and of the tag it is about.
        """
        writing = Writing(
            tables=tables,
            export=export,
            full_items=full_items,
            pseudonyms=pseudonyms,
            from_name=from_name,
            to_name=to_name,
        )
        paths, unused = write_result_and_overview(self, Path(folder).expanduser(), writing)
        for warning in unused:
            warnings.warn(warning, stacklevel=2)
        return paths

    def _repr_html_(self) -> str:
        return notebook_html(self)


def write_result_and_overview(
    result: Result, folder: Path, writing: Writing, *, fresh: bool = False
) -> tuple[list[Path], list[str]]:
    """`write`, and if the folder is that of one of several questions, their overview too."""
    with locked(folder):
        written = write(result, folder, writing, fresh=fresh)
        result.origin.folder = folder.absolute()
        if holds_question(folder):
            notes = notes_of(root := root_of(folder))
            results = {
                question: result if name == folder.resolve().name else load_result(root / name)
                for question, name in notes.questions.items()
                if (root / name / RESULT_FILE).is_file()
            }
            write_overview(results, root, notes)
    return written


def as_result(
    final: Measure[Any, Any],
    model: TrainedMethod,
    thresholds: Thresholds,
    prior: TrainedMethod | None = None,
) -> Any:
    """A fit as users get it."""
    model = model if isinstance(model, Model) else Model(**vars(model))
    result_type = kind_of(final.data).result
    return result_type(
        data=final.data, fit=final.fit, model=model, thresholds=thresholds, prior=prior
    )


def load(path: str | PathLike[str]) -> Model:
    """Read a model from the file that `Model.save` wrote, or the folder that `aggregate` did.

    A file that is damaged, has a newer format or names an unknown method raises `ModelFileError`.

    >>> result.model.save("model.annotrust")
    >>> judged = annotrust.load("model.annotrust").predict(frame, items="items.csv")
    """
    path = Path(path).expanduser()
    return Model(**vars(model_at(path / MODEL_FILE if path.is_dir() else path)))


def load_result(folder: str | PathLike[str]) -> Result:
    """Read back the result that `Result.write` or `annotrust aggregate` put in `folder`.

    >>> result.write("results")
    >>> result = annotrust.load_result("results")
    """
    folder = Path(folder).expanduser()
    # Only then is the lock taken, since a folder that is only read may be read-only.
    with locked(folder) if is_interrupted(folder) else nullcontext():
        notes = notes_of(folder)
        if notes.questions:
            raise InputError(
                f"{folder} has several questions. Name the folder of one: "
                f"{preview([str(folder / name) for name in notes.questions.values()], 10)}."
            )
        if not (folder / RESULT_FILE).is_file():
            raise InputError(
                f"There is no {RESULT_FILE} in {folder}. Name the folder that aggregate wrote "
                "(--out), in a run without --scheduler."
            )
        result = cast(Result, read_result(folder / RESULT_FILE, load(folder)))
        has_prior = result.model.earlier_record is not None and (folder / PRIOR_FILE).is_file()
        prior = load(folder / PRIOR_FILE) if has_prior else None
    return replace(result, prior=prior, origin=Origin(folder.absolute()))
