"""Nodes: values that are described and keyed, but not yet computed.

A key covers the stage, the function, its arguments, the keys of its inputs and the installation. Functions
must be pure, and nothing may change an argument or a result afterwards.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Any

from partita.cache.installation import installation
from partita.cache.keys import Keyed, token
from partita.pipeline.graph import nesting

# Taken on import, so that it describes the code that was loaded even if the files are edited later.
INSTALLATION = installation()
_INSTALLATION_TOKEN = token(INSTALLATION)


@dataclass(frozen=True, eq=False)
class Call:
    """A function with its arguments, which the nodes of one batch share."""

    function: Callable[..., Any]
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    is_batch: bool
    inputs: list["Node"]
    serial: int = field(default_factory=count().__next__)
    """The order of creation, in which every call comes after those that it depends on."""


class Node(Keyed):
    """A value in the graph. Nodes with the same key are equal."""

    __slots__ = ("call", "content", "keep", "key", "position", "stage")

    def __init__(
        self, stage: str, identity: object, call: Call | None, content: Any, keep: bool, position: int = 0
    ) -> None:
        self.token = token(identity)
        self.key = f"{stage}-{self.token}"
        self.stage = stage
        self.call = call
        self.content = content
        """A source's value, or the item of a batch."""
        self.position = position
        """The item's place in its batch."""
        self.keep = keep

    def __hash__(self) -> int:
        return hash(self.key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Node) and self.key == other.key

    def __repr__(self) -> str:
        return f"Node({self.key})"


def source(value: object, key: object = None) -> Node:
    """Data that is keyed by its content, hashed once, and sent to a cluster once.

    Parameters
    ----------
    value
        An array, a table or plain Python values. It must not change afterwards.
    key
        Something that decides the content and is quicker to hash, such as the node that it is a part of.

    Examples
    --------
    >>> source([1, 2]).key == source([1, 2]).key != source([2, 1]).key
    True
    """
    return Node("source", ("source", value) if key is None else ("keyed", key), None, value, keep=False)


def task(stage: str, function: Callable[..., Any], /, *args: Any, keep: bool = True, **kwargs: Any) -> Node:
    """The value of `function(*args, **kwargs)`, with each node in the arguments replaced by its value.

    Parameters
    ----------
    stage
        The name under which it is counted and timed.
    function
        A pure function, which leaves its arguments as they are.
    *args, **kwargs
        Its arguments, which may be or hold nodes.
    keep
        False keeps the value off the disk, which suits one that is big or cheap.

    Examples
    --------
    >>> from partita.pipeline.graph.engine import Engine
    >>> from partita.pipeline.resources import Resources
    >>> with Engine(Resources.resolve(cache=None, quiet=True)) as engine:
    ...     engine.compute(task("add", sum, source([1, 2, 3])))
    6
    """
    call, identity = _call(stage, function, args, kwargs, keep, is_batch=False)
    return Node(stage, identity, call, None, keep)


def batched(
    stage: str,
    function: Callable[..., Sequence[Any]],
    items: Sequence[Any],
    /,
    *args: Any,
    keep: bool = True,
    **kwargs: Any,
) -> list[Node]:
    """One node and one cache entry per item, computed together.

    The items that are needed and not cached run as one task, `function(*args, those_items, **kwargs)`, which
    returns a result for each. An item's result must not depend on which others are in the list.

    Parameters
    ----------
    stage, function, *args, keep, **kwargs
        As for `task`.
    items
        What to compute a result for, such as each k.

    Examples
    --------
    >>> from partita.pipeline.graph.engine import Engine
    >>> from partita.pipeline.resources import Resources
    >>> def powers(base, exponents):
    ...     return [base**exponent for exponent in exponents]
    >>> with Engine(Resources.resolve(cache=None, quiet=True)) as engine:
    ...     engine.compute(batched("raise", powers, [1, 2, 3], 10))
    [10, 100, 1000]
    """
    call, identity = _call(stage, function, args, kwargs, keep, is_batch=True)
    shared = token(identity)
    return [Node(stage, (shared, item), call, item, keep, i) for i, item in enumerate(items)]


def _call(
    stage: str,
    function: Callable[..., Any],
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
    keep: bool,
    is_batch: bool,
) -> tuple[Call, object]:
    call = Call(function, args, kwargs, is_batch, nesting.find((args, kwargs), Node))
    return call, (_INSTALLATION_TOKEN, stage, keep, function, args, sorted(kwargs.items()))
