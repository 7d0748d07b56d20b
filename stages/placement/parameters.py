"""A fit's parameters as plain JSON, and back. No pickle is involved, and no class but scikit-learn's is made."""

from typing import Any

import numpy as np


class NotStorable(TypeError):
    """A value that JSON cannot hold, such as a function or an object of the user's own class."""


def _estimator_classes() -> dict[str, type]:
    from sklearn.utils import all_estimators

    return dict(all_estimators())


def to_json(value: Any) -> Any:
    """Arrays, scikit-learn's estimators and plain containers as JSON values. Each but a list is tagged."""
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "biuf":
        values = np.asarray(value).astype(object)
        # JSON has no number for NaN or infinity, and NumPy reads their names.
        values[~np.isfinite(value)] = np.asarray(value)[~np.isfinite(value)].astype(str)
        return {"array": values.tolist(), "dtype": value.dtype.name}
    if isinstance(value, float) and not np.isfinite(value):
        return to_json(np.float64(value))
    if value is None or type(value) in (bool, int, float, str):
        return value
    if isinstance(value, list):
        return [to_json(item) for item in value]
    if isinstance(value, tuple):
        return {"tuple": to_json(list(value))}
    if isinstance(value, dict) and all(isinstance(key, str) for key in value):
        return {"dict": {key: to_json(item) for key, item in value.items()}}
    if type(value).__module__.startswith("sklearn.") and type(value) in _estimator_classes().values():
        return {"estimator": type(value).__name__, "state": to_json(vars(value))}
    raise NotStorable(type(value).__name__)


def from_json(stored: Any) -> Any:
    """The value that `to_json` was given."""
    match stored:
        case {"array": values, "dtype": dtype} if np.dtype(dtype).kind in "biuf":
            return np.array(values, dtype=dtype)[()]
        case {"tuple": list(items)}:
            return tuple(from_json(items))
        case {"dict": dict(items)}:
            return {key: from_json(item) for key, item in items.items()}
        case {"estimator": name, "state": state}:
            estimator: Any = object.__new__(_estimator_classes()[name])
            vars(estimator).update(from_json(state))
            return estimator
        case dict():
            raise ValueError("a parameter is of no known kind")
    return [from_json(item) for item in stored] if isinstance(stored, list) else stored
