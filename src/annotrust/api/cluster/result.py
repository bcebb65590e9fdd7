"""`ClusterResult`: a result whose large tables stay on the workers."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from copy import copy, deepcopy
from dataclasses import dataclass, field
from functools import cached_property, partial
from os import PathLike
from pathlib import Path
from typing import Any

import dask
import dask.dataframe as dd
import pandas as pd
from dask.delayed import delayed
from distributed import wait

from annotrust.analysis import summary
from annotrust.analysis.audit import Audit, prepare_posterior
from annotrust.analysis.coefficients import Tally
from annotrust.analysis.known import made_final
from annotrust.analysis.open_items import OpenItems
from annotrust.api.fitted import Model
from annotrust.api.stored import MODEL_FILE
from annotrust.api.writing import (
    SUMMARY_FILE,
    check_cluster_output,
    items_with_probabilities,
)
from annotrust.core.errors import OutputError, UnsupportedDataError
from annotrust.core.fit import Fit
from annotrust.core.labelling import Labelling
from annotrust.engine.cluster import ClusterShards
from annotrust.engine.shards import ClusterShard, Sums
from annotrust.io.write.atomic import Writer
from annotrust.io.write.ownership import write_job
from annotrust.io.write.tables import write_json, write_table
from annotrust.kinds.choice.kind import typed_items

TableOf = Callable[[Labelling], Any]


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
        return self._frame(Labelling.probability_table)

    @property
    def annotations(self) -> dd.DataFrame:
        """Per annotation: `expected_accuracy`, `p_correct` and `reliability`."""
        return self._frame(Labelling.annotation_table)

    @cached_property
    def annotators(self) -> pd.DataFrame:
        """Per annotator: `n_annotations`, `accuracy` with a 90% interval, `flag` and `reason`."""
        return self._audit.copy()

    @cached_property
    def _audit(self) -> pd.DataFrame:
        return self._account.table(self.model, self._outline.bars)

    @cached_property
    def _account(self) -> Audit:
        shards = copy(self._shards)  # A sweep makes new shards, so this one's are its own.
        prepare_posterior(shards, self.model.method)
        shards.sweep(_keep_known_answers)
        return Audit.of(shards, self._outline)

    @cached_property
    def confusions(self) -> pd.DataFrame:
        """Per annotator and true class, the probability of giving each class."""
        return self._account.confusion_table()

    @cached_property
    def summary(self) -> dict[str, Any]:
        """Counts, agreement, expected errors, warnings and settings, ready for JSON."""
        return deepcopy(self._facts)

    @cached_property
    def _facts(self) -> dict[str, Any]:
        held, outline = self._shards.held, self._outline
        totals = summary.Totals(*held.map(_of_labelling, summary.add_up).total())
        rest = OpenItems(*held.map(_of_labelling, OpenItems.of).total())
        tally = Tally(*held.map(summary.tally).total())
        return summary.describe(outline, self.model, outline.bars, totals, rest, tally)

    def write(self, folder: str | PathLike[str], **options: Any) -> list[Path]:
        """Write the tables as Parquet, the summary and the model: all of them or none.

        The workers write the large tables, a file per shard, so they must see `folder` too.
        """
        inputs = self._outline.data.paths
        check_cluster_output(Path(folder), inputs=inputs, **options)
        writers: dict[str, Writer] = {
            "items.parquet/": partial(self._write_parts, _items_with_probabilities),
            "annotators.parquet": partial(write_table, table=self._audit),
            "annotations.parquet/": partial(self._write_parts, Labelling.annotation_table),
            SUMMARY_FILE: partial(write_json, value=self._facts),
            MODEL_FILE: self.model.save,
        }
        return write_job(folder, "aggregate", writers, inputs=inputs)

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
        raise UnsupportedDataError(
            "This needs all the annotations on one machine, but they are on a cluster. Pass "
            "those of the items that interest you to result.model.predict, and use its result."
        )

    fit = explain = to_training_set = data

    def _frame(self, table_of: TableOf) -> dd.DataFrame:
        parts = [delayed(_of_labelling)(shard, table_of) for shard in self._shards.held.futures]
        with dask.config.set({"dataframe.convert-string": False}):
            return dd.from_delayed(parts, meta=table_of(self._outline), verify_meta=False)

    def _write_parts(self, table_of: TableOf, folder: Path) -> None:
        folder.mkdir()
        held = self._shards.held
        paths = [folder.absolute() / f"part-{k:05}.parquet" for k in range(len(held.futures))]
        written = held.zip(paths).map(_write_part, table_of)
        wait(written.futures)  # After a failure, nobody may still be writing during the clean-up.
        written.gather()


def _keep_known_answers(shard: ClusterShard) -> Sums:
    made_final(shard.data, Fit(posterior=shard.posterior))
    return ()


def _labelling(shard: ClusterShard) -> Labelling:
    """A shard by itself, so that its tables are made as on one machine."""
    fit = Fit(
        posterior=shard.posterior,
        expected_accuracy=shard.state["expected_accuracy"],
        reliability=shard.state.get("reliability"),
        item_columns={name: shard.state[name] for name in shard.state.keys() & {"difficulty"}},
    )
    return Labelling(data=shard.data, fit=fit)


def _of_labelling(shard: ClusterShard, table_of: TableOf) -> Any:
    return table_of(_labelling(shard))


def _items_with_probabilities(result: Labelling) -> Iterator[pd.DataFrame]:
    return items_with_probabilities(typed_items(result), result.data, result.fit.posterior).pieces()


def _write_part(job: tuple[ClusterShard, Path], table_of: TableOf) -> None:
    shard, path = job
    if not path.parent.is_dir():
        raise OutputError("a worker cannot see that folder, which all must share")
    write_table(path, _of_labelling(shard, table_of))
