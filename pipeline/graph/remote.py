"""What runs on a cluster's workers, and how things are packed for the way there and back.

Steps and values travel as opaque bytes, so the scheduler never loads a stage, a library or a user's class.
"""

import pickle
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import Any

import cloudpickle

from partita.cache.code import is_users
from partita.pipeline.graph.blas import one_thread
from partita.pipeline.graph.nodes import INSTALLATION
from partita.pipeline.graph.steps import Failed, Step, StepResult
from partita.schemas.errors import Refusal, listed


@contextmanager
def packing() -> Iterator[Callable[[object], bytes]]:
    """Pickles the user's own code by value. A worker may lack it, or have another version than the key's."""
    registered = cloudpickle.list_registry_pickle_by_value()
    with ExitStack() as undo:
        for name, module in list(sys.modules.items()):
            is_source = str(getattr(module, "__dict__", {}).get("__file__")).endswith(".py")
            if is_source and module.__name__ == name and name not in registered and is_users(name):
                cloudpickle.register_pickle_by_value(module)
                undo.callback(cloudpickle.unregister_pickle_by_value, module)
        yield cloudpickle.dumps


def installed() -> dict[str, str]:
    """The versions and the code fingerprint of the process that this runs in."""
    return INSTALLATION


def require_same(ours: Mapping[str, str], theirs: Mapping[str, str], worker: str) -> None:
    """Refuse a worker whose results could differ from the client's, under whose keys they would be cached."""
    differences = [
        f"{name} {theirs.get(name, 'missing')} there, {ours[name]} here"
        for name in ours
        if theirs.get(name) != ours[name]
    ]
    if differences:
        raise Refusal(
            f"The installation on {worker} differs from this one: {listed(differences)}. "
            "Start the workers from the same installation."
        )


def unpack(key: str, value: bytes) -> StepResult:
    """A value that the client sent, in the form of a step's result."""
    return StepResult({key: pickle.loads(value)})


def perform(packed: bytes, client: Mapping[str, str], tolerate: bool, keys: list[str], *made: StepResult) -> StepResult:
    """Run a pickled step on a worker. `made` holds the value of each of `keys`, and `client` its installation."""
    # Checked with every task, as a worker may join at any time.
    require_same(client, installed(), "a worker")
    step: Step = pickle.loads(packed)
    with one_thread():
        outcome = step.perform({key: m.values[key] for key, m in zip(keys, made, strict=True)}, tolerate)
    failures = {key: _portable(value) for key, value in outcome.values.items() if isinstance(value, Failed)}
    return replace(outcome, values=outcome.values | failures)


def _portable(failed: Failed) -> Failed:
    """An exception with required arguments of its own, or with a handle, does not survive pickling."""
    try:
        return pickle.loads(cloudpickle.dumps(failed))
    except Exception:
        plain = RuntimeError(f"{type(failed.error).__name__}: {failed.error}")
        plain.__notes__ = getattr(failed.error, "__notes__", [])
        return Failed(plain)


def status_only(outcome: StepResult) -> StepResult:
    """The time and the failures of a step whose values stay on the cluster."""
    failures: dict[str, Any] = {k: value for k, value in outcome.values.items() if isinstance(value, Failed)}
    return replace(outcome, values=failures)
