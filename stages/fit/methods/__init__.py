"""The methods. Each module here is named after its method and defines one record, `METHOD`.

A record imports its algorithm where it is used, so that settings are checked without loading it.
"""

from importlib import import_module
from pkgutil import iter_modules
from typing import Any

from partita.schemas.errors import unknown
from partita.stages.fit.estimator import estimator_method
from partita.stages.fit.record import Method

METHOD_NAMES = tuple(module.name for module in iter_modules(__path__))


def method_named(method: Any) -> Method:
    """The record of a method's name, or of a scikit-learn clusterer."""
    if not isinstance(method, str):
        return estimator_method(method)
    if method not in METHOD_NAMES:
        raise unknown("method", method, METHOD_NAMES)
    record: Method = import_module(f"{__name__}.{method}").METHOD
    return record
