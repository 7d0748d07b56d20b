"""What a worker does: one call, timed, with its inputs filled in."""

import time
import traceback
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from partita.pipeline.graph import nesting
from partita.schemas.errors import Refusal


@dataclass(frozen=True)
class Failed:
    """Stands for the value of a node that raised `error`, or that depends on one that did."""

    error: Exception

    @classmethod
    def of(cls, error: Exception) -> Self:
        """The failure for an error, whose traceback is kept as a note unless it is a refusal."""
        # Numba raises one error object again and again. Each note would quote all the earlier ones.
        is_noted = any("Traceback" in note for note in getattr(error, "__notes__", ()))
        if not isinstance(error, Refusal) and not is_noted:
            error.add_note("".join(traceback.format_exception(error)).rstrip())
        # A live traceback would keep the task's inputs in memory for as long as the failure is remembered.
        error.__cause__ = error.__context__ = None
        return cls(error.with_traceback(None))


@dataclass(frozen=True)
class StepResult:
    """The values of a step by their nodes' keys, and how long it took."""

    values: dict[str, Any]
    seconds: float = 0.0


class Placeholder:
    """Stands for a node in a step's arguments, so that the step does not carry the graph behind that node."""

    def __init__(self, key: str) -> None:
        self.key = key


@dataclass(frozen=True)
class Step:
    """A call that gives the values of `keys`. A batch has one of `items` for each of them."""

    keys: list[str]
    function: Callable[..., Any]
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    items: list[Any] | None

    def perform(self, inputs: Mapping[str, Any], tolerate: bool) -> StepResult:
        """Make the call, given its inputs by key. With `tolerate`, an error gives `Failed` values."""
        start = time.perf_counter()
        values = self._tolerantly(inputs) if tolerate else self._call(inputs, self.items)
        return StepResult(dict(zip(self.keys, values, strict=True)), time.perf_counter() - start)

    def _call(self, inputs: Mapping[str, Any], items: list[Any] | None) -> Sequence[Any]:
        args, kwargs, filled = nesting.replace((self.args, self.kwargs, items), Placeholder, lambda i: inputs[i.key])
        if items is None:
            return [self.function(*args, **kwargs)]
        results = list(self.function(*args, list(filled), **kwargs))
        if len(results) != len(items):
            raise RuntimeError(f"{self.function!r} gave {len(results)} results for {len(items)} items.")
        return results

    def _tolerantly(self, inputs: Mapping[str, Any]) -> Sequence[Any]:
        if failed := _failure((self.args, self.kwargs), inputs):
            return [failed] * len(self.keys)
        if self.items is None:
            return self._attempt(inputs, None)
        failures = [_failure(item, inputs) for item in self.items]
        sound = [item for item, failed in zip(self.items, failures, strict=True) if not failed]
        results = iter(self._attempt(inputs, sound) if sound else ())
        return [failed or next(results) for failed in failures]

    def _attempt(self, inputs: Mapping[str, Any], items: list[Any] | None) -> Sequence[Any]:
        try:
            return self._call(inputs, items)
        except Exception as error:
            if items is None or len(items) == 1:
                return [Failed.of(error)]
        # One by one, since an item's fate must not depend on which others happened to be uncached.
        return [self._attempt(inputs, [item])[0] for item in items]


def _failure(nested: object, inputs: Mapping[str, Any]) -> Failed | None:
    values = (inputs[place.key] for place in nesting.find(nested, Placeholder))
    return next((value for value in values if isinstance(value, Failed)), None)
