"""The methods. Each module here is named after its method and defines one record, `METHOD`.

A record imports its algorithm where it is used, so that settings are checked without loading it.
"""

from importlib import import_module
from pkgutil import iter_modules
from typing import Any

from partita.schemas.errors import unknown
from partita.schemas.recipe import FitOptions
from partita.stages.fit.estimator import estimator_method
from partita.stages.fit.record import Method

METHOD_NAMES = tuple(module.name for module in iter_modules(__path__))


def as_method(method: Any) -> Method:
    """The record of a method's name or of a scikit-learn clusterer. A record stays as it is."""
    if not isinstance(method, str):
        return method if isinstance(method, Method) else estimator_method(method)
    if method not in METHOD_NAMES:
        raise unknown("method", method, METHOD_NAMES)
    record: Method = import_module(f"{__name__}.{method}").METHOD
    return record


def method_of(options: FitOptions) -> Method:
    """The record of the method in `options`, as it stands under them."""
    method = as_method(options.method)
    return method.specialise(method, options) if method.specialise else method
