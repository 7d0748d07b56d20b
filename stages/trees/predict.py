"""Applies a saved tree to new rows."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from partita.schemas.arrays import Floats
from partita.schemas.trees import TreeModel
from partita.stages.trees.problem import by_variable
from partita.stages.trees.route import predictions


def named(predicted: Floats, classes: Sequence[str]) -> Any:
    """Predictions as the names of their classes, or as they are for regression. NaN is a blank."""
    if not classes:
        return predicted
    codes = np.nan_to_num(predicted, nan=-1).astype(np.intp)
    return pd.array(list(classes), dtype="str").take(codes, allow_fill=True)


def predict(model: TreeModel, values: pd.DataFrame) -> pd.DataFrame:
    """The column `predicted` for coded `values`, on their index."""
    predicted = predictions(model.nodes, by_variable(values, model.columns))
    return pd.DataFrame({"predicted": named(predicted, model.classes)}, index=values.index)


def predictor(model: dict[str, Any]) -> Callable[[pd.DataFrame], pd.DataFrame]:
    """`predict` for the content of a model.json. A damaged one raises pydantic's `ValidationError`."""
    return partial(predict, TreeModel.model_validate(model))
