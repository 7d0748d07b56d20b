"""New rows through a stored model: reading the model safely, and applying it to tables."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from copy import copy
from inspect import unwrap
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from pydantic import ValidationError

from partita.pipeline.files.manifest import MANIFEST, MODEL, model_file, read_manifest, sha256
from partita.pipeline.prediction.annotate import annotated, with_unused_as_typed
from partita.schemas.errors import Refusal, listed
from partita.schemas.model import MODEL_FORMAT, ClusterModel
from partita.schemas.prepared import Column
from partita.schemas.table import Table
from partita.stages.placement.place import OwnCode, placer
from partita.stages.prepare.coded import coded_frame
from partita.stages.prepare.replay import Replayer

MANY_UNUSUAL, FEW_ROWS = 0.1, 2
NO_MODEL = "Variable mode, a given matrix and biclustering have none."


def _damaged(where: object, fault: object) -> Refusal:
    return Refusal(f"{where} is damaged: {fault}. Restore it, or run the analysis again.")


def read_model(location: Path) -> dict[str, Any]:
    """The model in a run's folder, or in a file of its own."""
    path = model_file(location)
    if not path.is_file():
        raise Refusal(f"There is no model at {path}. Name the folder of a finished run. {NO_MODEL}")
    try:
        model = json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        raise _damaged(path, error) from None
    if not isinstance(model, dict) or not isinstance(model.get("format"), int):
        raise _damaged(path, "it has no format number")
    if model["format"] > MODEL_FORMAT:
        raise Refusal(
            f"{path} is in format {model['format']}, and this release reads up to {MODEL_FORMAT}. Upgrade partita."
        )
    if (location / MANIFEST).is_file() and read_manifest(location)["files"].get(MODEL) != sha256(path):
        raise _damaged(path, "it is not the file that the run wrote")
    return model


def _assigner(model: dict[str, Any], code: OwnCode | None) -> Callable[[pd.DataFrame], pd.DataFrame]:
    if model.get("kind") == "decision_tree":
        from partita.stages.trees.predict import predictor

        return predictor(model)
    return placer(ClusterModel.model_validate(model), code)


class Predictor:
    """Applies a model to tables, and keeps count of what it could not use."""

    def __init__(self, model: dict[str, Any], code: OwnCode | None = None) -> None:
        if code is None and model.get("own_metric"):
            raise Refusal(
                f"The model's metric, {model.get('metric')}, is code of your own, which no file can hold. Predict "
                "from the result of `run`, in the script that defines it."
            )
        try:
            assign = _assigner(model, code)
            self.columns = [Column.model_validate(column) for column in model["columns"]]
            # What a metric has learned is first read when it is used.
            blank = coded_frame(np.full((len(self.columns), 1), np.nan), [c.name for c in self.columns], range(1, 2))
            self.added_names: list[str] = assign(blank).columns.tolist()
        except ValidationError as invalid:
            first = invalid.errors()[0]
            raise _damaged("The model", f"{'.'.join(map(str, first['loc']))} {first['msg']}".strip()) from None
        except (AttributeError, KeyError, TypeError, ValueError, IndexError) as error:
            raise _damaged("The model", error) from None
        # The schemas have passed the trial row, and would take longer than placing a few rows does.
        self._assign = unwrap(assign)
        self._replay, rule = Replayer(self.columns, int(model.get("least_values", 0))), model.get("rule")
        self._lacks_rule = code is None and rule is not None and rule["parameters"] is None
        self._start_counts()

    def _start_counts(self) -> None:
        self.rows = self.unplaced = self.unusual = 0
        self.unseen: dict[str, Counter[str]] = defaultdict(Counter)

    def afresh(self) -> Self:
        """The same model, with counts of its own."""
        other = copy(self)
        other._start_counts()
        return other

    def added_columns(self, table: Table) -> pd.DataFrame:
        """What the model says of each row. Its first column is the cluster or the prediction."""
        replayed = self._replay(table)
        added = self._assign(replayed.values)
        self.rows += len(added)
        self.unplaced += int(added[self.added_names[0]].array.isna().sum())
        self.unusual += int(added["cluster_unusual"].array.sum()) if "cluster_unusual" in added else 0
        for name, levels in replayed.unseen.items():
            self.unseen[name].update(levels)
        return added

    def predict(self, table: Table) -> pd.DataFrame:
        """The table as typed, then the added columns."""
        used = {column.name for column in self.columns}
        return with_unused_as_typed(annotated(table, self.added_columns(table)), table, used)

    def drift_warnings(self) -> Iterator[str]:
        """Signs that the rows so far are not like those that the model was made from."""
        if self._lacks_rule:
            yield "model.json cannot hold this method's own rule, so each row went to the nearest fitted point."
        for column in self.columns:
            if levels := self.unseen.get(column.name):
                effect = "match nothing" if column.type == "nominal" else "count as blanks"
                counts = listed(f"{level} ({count:,})" for level, count in levels.most_common())
                yield f"{column.name} has levels that the model has not seen, which {effect}: {counts}."
        placed = self.rows - self.unplaced
        if self.unusual > max(MANY_UNUSUAL * placed, FEW_ROWS):
            yield (
                f"{self.unusual:,} of {placed:,} rows are unusual, against 1% of the clustered ones. Check that "
                "the columns are in the same units as then."
            )
