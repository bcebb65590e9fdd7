"""`ClusterResult`: a result whose large tables stay on the workers."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from copy import copy, deepcopy
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from os import PathLike
from pathlib import Path
from typing import Any

import dask
import dask.dataframe as dd
import pandas as pd
from dask.delayed import delayed
from distributed import wait

from annotrust.analysis.totals import Totals, add
from annotrust.core.errors import OutputError, UnavailableError
from annotrust.core.fit import Fit
from annotrust.engine.cluster import ClusterShards
from annotrust.engine.shards import ClusterShard, Sums
from annotrust.io.write.atomic import Writer
from annotrust.io.write.ownership import write_job
from annotrust.io.write.tables import write_json, write_table
from annotrust.kinds.choice.audit.auditor import ChoiceAuditor
from annotrust.kinds.choice.audit.posterior import prepare_posterior
from annotrust.kinds.choice.measure import ChoiceMeasure
from annotrust.kinds.choice.tables import annotation_table, typed_items
from annotrust.methods import Majority
from annotrust.pipeline.results import Model
from annotrust.pipeline.writing import (
    SUMMARY_FILE,
    check_cluster_output,
    items_with_probabilities,
)
from annotrust.store.folder import AGGREGATE
from annotrust.store.schema import MODEL_FILE

TableOf = Callable[[ChoiceMeasure], Any]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ClusterResult:
    """The tables of a `Result`. Those with a row per item or annotation are Dask DataFrames.

    They can be computed for as long as the cluster runs.
    """

    _shards: ClusterShards
    _outline: Any
    """The `Result` for the few items on the client, those with known answers among them."""
    _cleanup: ExitStack = field(default_factory=ExitStack)

    def __repr__(self) -> str:
        sizes = f"{self._shards.shape.n_annotations:,} annotations"
        return f"<ClusterResult of {self.model.method.name} on {sizes}>"

    @property
    def model(self) -> Model:
        return self._outline.model

    @property
    def items(self) -> dd.DataFrame:
        """Per item: `label`, `confidence`, `n_annotations`, `majority_label` and `tie`."""
        return self._frame(typed_items)

    @property
    def probabilities(self) -> dd.DataFrame:
        """Per item, the probability of each class."""
        return self._frame(_probabilities)

    @property
    def annotations(self) -> dd.DataFrame:
        """Per annotation: `expected_accuracy`, `p_correct` and `reliability`."""
        return self._frame(annotation_table)

    @cached_property
    def annotators(self) -> pd.DataFrame:
        """Per annotator: `n_annotations`, `accuracy` with a 90% interval, `flag` and `reason`."""
        return self._audit.copy()

    @cached_property
    def _audit(self) -> pd.DataFrame:
        return self._auditor.table(self._outline.thresholds.min_accuracy)

    @cached_property
    def _auditor(self) -> ChoiceAuditor:
        shards = copy(self._shards)  # A sweep makes new shards, so this one's are its own.
        prepare_posterior(shards, self.model.method)
        shards.sweep(_keep_known_answers)
        return ChoiceAuditor(self._outline.measure, self.model, shards)

    @cached_property
    def confusions(self) -> pd.DataFrame:
        """Per annotator and true class, the probability of giving each class."""
        return self._auditor.confusion_table()

    @cached_property
    def summary(self) -> dict[str, Any]:
        """Counts, agreement, expected errors, warnings and settings, ready for JSON."""
        return deepcopy(self._facts)

    @cached_property
    def _facts(self) -> dict[str, Any]:
        whole = self._shards.held.map(_of_shard, _totals).total(add)
        return dict(replace(self._outline, whole=whole).facts)

    def write(self, folder: str | PathLike[str], **options: Any) -> list[Path]:
        """Write the tables as Parquet, the summary and the model: all of them or none.

        The workers write the large tables, a file per shard, so they must see `folder` too.
        """
        inputs = self._outline.data.paths
        check_cluster_output(Path(folder), inputs=inputs, **options)
        writers: dict[str, Writer] = {
            "items.parquet/": partial(self._write_parts, _items_with_probabilities),
            "annotators.parquet": partial(write_table, table=self._audit),
            "annotations.parquet/": partial(self._write_parts, annotation_table),
            SUMMARY_FILE: partial(write_json, value=self._facts),
            MODEL_FILE: self.model.save,
        }
        return write_job(folder, AGGREGATE, writers, inputs=inputs)

    def close(self) -> None:
        """Stop the cluster, or leave it, if `aggregate` started or joined one for this result."""
        self._cleanup.close()

    def __enter__(self) -> ClusterResult:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def data(self) -> Any:
        """Whatever needs a whole `Result` starts by asking for this or for `fit`."""
        raise UnavailableError(
            "This needs all the annotations on one machine, but they are on a cluster. Pass "
            "those of the items that interest you to result.model.predict, and use its result."
        )

    fit = measure = explain = to_training_set = data

    def _frame(self, table_of: TableOf) -> dd.DataFrame:
        parts = [delayed(_of_shard)(shard, table_of) for shard in self._shards.held.futures]
        with dask.config.set({"dataframe.convert-string": False}):
            return dd.from_delayed(parts, meta=table_of(self._outline.measure), verify_meta=False)

    def _write_parts(self, table_of: TableOf, folder: Path) -> None:
        folder.mkdir()
        held = self._shards.held
        paths = [folder.absolute() / f"part-{k:05}.parquet" for k in range(len(held.futures))]
        written = held.zip(paths).map(_write_part, table_of)
        wait(written.futures)  # After a failure, nobody may still be writing during the clean-up.
        written.gather()


def _keep_known_answers(shard: ClusterShard) -> Sums:
    Fit(posterior=shard.posterior).made_final(shard.data)
    return ()


def _measure(shard: ClusterShard) -> ChoiceMeasure:
    """A shard by itself, so that its tables are made as on one machine."""
    fit = Fit(
        posterior=shard.posterior,
        expected_accuracy=shard.state["expected_accuracy"],
        reliability=shard.state.get("reliability"),
        raw_correct=shard.state.get("raw_correct"),
        item_columns={name: shard.state[name] for name in shard.state.keys() & {"difficulty"}},
    )
    return ChoiceMeasure(shard.data, fit, Majority())  # No table asks for the method.


def _of_shard(shard: ClusterShard, table_of: TableOf) -> Any:
    return table_of(_measure(shard))


def _totals(measure: ChoiceMeasure) -> Totals:
    return Totals.of(measure.data, measure.expected_losses, measure.own_totals())


def _probabilities(measure: ChoiceMeasure) -> pd.DataFrame:
    return pd.DataFrame(measure.fit.posterior, measure.data.items, measure.data.classes, copy=True)


def _items_with_probabilities(measure: ChoiceMeasure) -> Iterator[pd.DataFrame]:
    return items_with_probabilities(
        typed_items(measure), measure.data, measure.predictions
    ).pieces()


def _write_part(job: tuple[ClusterShard, Path], table_of: TableOf) -> None:
    shard, path = job
    if not path.parent.is_dir():
        raise OutputError("a worker cannot see that folder, which all must share")
    write_table(path, _of_shard(shard, table_of))
