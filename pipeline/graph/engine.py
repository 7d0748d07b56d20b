"""Computes nodes: from memory, from the cache, or as dask tasks on threads or a cluster."""

import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from threading import Lock
from typing import TYPE_CHECKING, Any, Self

from partita.cache.store import MISSING, Store
from partita.pipeline.graph import nesting
from partita.pipeline.graph.blas import one_thread
from partita.pipeline.graph.export import dask_graph
from partita.pipeline.graph.nodes import Node
from partita.pipeline.graph.planning import Job, plan
from partita.pipeline.graph.progress import progress_for
from partita.pipeline.graph.steps import Failed, StepResult
from partita.pipeline.graph.upkeep import store_for_run
from partita.pipeline.resources import Resources

if TYPE_CHECKING:
    from partita.pipeline.graph.distributed import DistributedRunner

__all__ = ["Engine", "Failed", "dask_graph"]


class Engine:
    """One run's scheduler, cache and memory. Use it as a context manager, from one thread.

    Parameters
    ----------
    resources
        The workers, the memory and the cache folder to use.
    store
        A cache that is open already, for resources that name none. Its owner keeps it within its limit.

    Attributes
    ----------
    counts
        Per stage, the nodes `computed`, the nodes `cached` and the `seconds` that its tasks took in sum. A
        node counts once. One that failed does not count, nor one that a cache hit made needless.

    Examples
    --------
    >>> from partita.pipeline.graph.nodes import source, task
    >>> numbers = source([1, 2, 3])
    >>> with Engine(Resources.resolve(cache=None, quiet=True)) as engine:
    ...     engine.compute({"sum": task("add", sum, numbers), "most": task("compare", max, numbers)})
    {'sum': 6, 'most': 3}
    """

    def __init__(self, resources: Resources, store: Store | None = None) -> None:
        self.resources = resources
        self.counts: dict[str, dict[str, Any]] = {}
        self._store = store_for_run(resources.cache) if resources.cache else store
        self._progress = progress_for(resources.quiet)
        self._distributed: DistributedRunner | None = None
        self._remembered: dict[str, Any] = {}
        self._held: dict[str, Any] = {}
        self._holds: Counter[str] = Counter()
        self._unwritten: dict[Node, Any] = {}
        self._untouched: set[str] = set()
        self._counted: set[str] = set()
        self._lock = Lock()
        self._cleanup = ExitStack()

    def __enter__(self) -> Self:
        with ExitStack() as cleanup:
            if self.resources.scheduler or "distributed" in sys.modules:
                from partita.pipeline.graph.connection import connect

                self._distributed = cleanup.enter_context(connect(self.resources.scheduler))
            cleanup.enter_context(one_thread())
            cleanup.callback(self._progress.close)
            self._cleanup = cleanup.pop_all()
        return self

    def __exit__(self, *error: object) -> None:
        self._remembered, self._held, self._unwritten = {}, {}, {}
        self._cleanup.close()
        if self._store and self.resources.cache:
            self._store.trim()

    def compute(self, nested: Any, *, tolerate: bool = False, workers: int | None = None) -> Any:
        """`nested` with each node replaced by its value, which is remembered until the engine closes.

        Parameters
        ----------
        nested
            A node, or lists, tuples, dicts and dataclass instances that hold nodes. Earlier ones start first.
        tolerate
            Give `Failed` for a node that raises and for its dependents, and finish the rest.
        workers
            The most tasks to run at once on this machine. A cluster's workers have their own memory.

        Examples
        --------
        >>> from partita.pipeline.graph.nodes import task
        >>> with Engine(Resources.resolve(cache=None, quiet=True)) as engine:
        ...     fine, failed = engine.compute([task("read", int, "7"), task("read", int, "?")], tolerate=True)
        >>> fine, type(failed.error).__name__
        (7, 'ValueError')
        """
        while self._store and self._unwritten:
            node, value = self._unwritten.popitem()
            self._store.save(node.token, value)
        while self._store and self._untouched:
            self._store.touch(self._untouched.pop())
        return self._compute(nested, tolerate, workers, write=True)

    def trial(self, nested: Any, *, tolerate: bool = False, workers: int | None = None) -> Any:
        """As `compute`, but nothing is written until the next `compute`: a refused run leaves no trace.

        Parameters
        ----------
        nested, tolerate, workers
            As for `compute`.

        Examples
        --------
        >>> from partita.pipeline.graph.nodes import task
        >>> with Engine(Resources.resolve(cache=None, quiet=True)) as engine:
        ...     engine.trial(task("add", sum, [1, 2]))
        3
        """
        return self._compute(nested, tolerate, workers, write=False)

    @contextmanager
    def holding(self, nodes: object) -> Iterator[None]:
        """Keep these nodes' values, once they are computed, until the block ends and no longer.

        Parameters
        ----------
        nodes
            A node, or lists, tuples, dicts and dataclass instances that hold nodes.

        Examples
        --------
        >>> from partita.pipeline.graph.nodes import task
        >>> shared = task("sort", sorted, [3, 1, 2], keep=False)
        >>> with Engine(Resources.resolve(cache=None, quiet=True)) as engine, engine.holding(shared):
        ...     [engine.compute(task("end", end, shared)) for end in (min, max)], engine.counts["sort"]["computed"]
        ([1, 3], 1)
        """
        keys = Counter({node.key for node in nesting.find(nodes, Node)})
        self._holds += keys
        try:
            yield
        finally:
            self._holds -= keys
            self._held = {key: value for key, value in self._held.items() if key in self._holds}
            if self._distributed:
                self._distributed.forget(keys.keys() - self._holds.keys())

    def survey(self, nested: object) -> dict[str, dict[str, int]]:
        """Per stage, the nodes that a new run would find `cached` and have `to_do`. Writes nothing.

        Parameters
        ----------
        nested
            A node, or lists, tuples, dicts and dataclass instances that hold nodes.

        Examples
        --------
        >>> from partita.pipeline.graph.nodes import task
        >>> with Engine(Resources.resolve(cache=None, quiet=True)) as engine:
        ...     engine.survey(task("add", sum, [1, 2]))
        {'add': {'cached': 0, 'to_do': 1}}
        """
        stages: dict[str, dict[str, int]] = {}

        def is_cached(node: Node) -> bool:
            cached = node.keep and self._store is not None and node.token in self._store
            if node.call:
                stages.setdefault(node.stage, {"cached": 0, "to_do": 0})["cached" if cached else "to_do"] += 1
            return cached

        plan(nesting.find(nested, Node), is_cached)
        return stages

    def peek(self, node: Node) -> Any:
        """The node's value if the cache has it, or else None. Writes nothing.

        Parameters
        ----------
        node
            What to look up. It is never computed.

        Examples
        --------
        >>> from partita.pipeline.graph.nodes import task
        >>> with Engine(Resources.resolve(cache=None, quiet=True)) as engine:
        ...     engine.peek(task("add", sum, [1, 2])) is None
        True
        """
        value = self._store.load(node.token, touch=False) if self._store else MISSING
        return None if value is MISSING else value

    def _compute(self, nested: Any, tolerate: bool, workers: int | None, write: bool) -> Any:
        asked = nesting.find(nested, Node)
        wanted = {node.key for node in asked}
        given: dict[str, Any] = {}

        def is_available(node: Node) -> bool:
            if (value := self._look_up(node, write)) is MISSING:
                return False
            if isinstance(value, Failed) and not tolerate:
                raise value.error
            given[node.key] = value
            self._retain(node, value, node.key in wanted)
            return True

        def finished(job: Job, outcome: StepResult) -> None:
            for node in job.nodes:
                self._retain(node, outcome.values[node.key], node.key in wanted)
                self._save(node, outcome.values[node.key], write)
            self._record(job, outcome)

        if jobs := plan(asked, is_available):
            self._progress.expect(Counter(node.stage for job in jobs for node in job.nodes))
            if self._distributed:
                self._distributed.run(jobs, given, finished, tolerate, wanted, set(self._holds))
            else:
                from partita.pipeline.graph.threads import run_on_threads

                limit = self.resources.workers if workers is None else max(1, workers)
                run_on_threads(jobs, given, finished, tolerate, min(limit, self.resources.workers))
        return nesting.replace(nested, Node, self._answer)

    def _look_up(self, node: Node, write: bool) -> Any:
        if node.call is None:
            return node.content
        if (value := self._in_memory(node)) is MISSING and node.keep and self._store:
            value = self._store.load(node.token, touch=write)
            if value is not MISSING:
                self._count(node, "cached")
                if not write:
                    self._untouched.add(node.token)
        return value

    def _in_memory(self, node: Node) -> Any:
        return self._remembered.get(node.key, self._held.get(node.key, self._unwritten.get(node, MISSING)))

    def _answer(self, node: Node) -> Any:
        value = self._in_memory(node)
        return self._distributed.fetch(node.key, value) if self._distributed else value

    def _retain(self, node: Node, value: object, wanted: bool) -> None:
        if node.key in self._holds:
            self._held[node.key] = value
        elif wanted or isinstance(value, Failed):
            self._remembered[node.key] = value

    def _save(self, node: Node, value: object, write: bool) -> None:
        if self._store and node.keep and not isinstance(value, Failed):
            if write:
                self._store.save(node.token, value)
            else:
                self._unwritten[node] = value

    def _record(self, job: Job, outcome: StepResult) -> None:
        with self._lock:
            self._tally(job.stage)["seconds"] += outcome.seconds
            for node in job.nodes:
                if not isinstance(outcome.values[node.key], Failed):
                    self._count(node, "computed")
            self._progress.advance(job.stage, len(job.nodes))

    def _count(self, node: Node, how: str) -> None:
        if node.key not in self._counted:
            self._counted.add(node.key)
            self._tally(node.stage)[how] += 1

    def _tally(self, stage: str) -> dict[str, Any]:
        return self.counts.setdefault(stage, {"computed": 0, "cached": 0, "seconds": 0.0})
