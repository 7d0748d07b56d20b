"""Runs jobs on dask's local scheduler, with threads."""

from bisect import insort
from collections.abc import Callable
from concurrent.futures import Future
from queue import SimpleQueue
from threading import Event, Thread
from typing import Any

import dask.local
from dask.task_spec import Task, TaskRef

from partita.pipeline.graph.blas import one_thread
from partita.pipeline.graph.planning import Job, producers_of
from partita.pipeline.graph.steps import StepResult


class _DaemonPool:
    """Python waits for the standard pool's threads at exit, so Ctrl-C would wait for a running kernel."""

    def __init__(self, workers: int) -> None:
        self._queue: SimpleQueue[Callable[[], None] | None] = SimpleQueue()
        self._threads = [Thread(target=self._serve, name="partita", daemon=True) for _ in range(workers)]
        for thread in self._threads:
            thread.start()

    def _serve(self) -> None:
        with one_thread():
            while work := self._queue.get():
                work()
                del work  # It holds the task's inputs.

    def submit(self, function: Callable[..., Any], /, *args: Any) -> Future[Any]:
        future: Future[Any] = Future()

        def work() -> None:
            try:
                future.set_result(function(*args))
            except BaseException as error:
                future.set_exception(error)

        self._queue.put(work)
        return future

    def shutdown(self, wait: bool) -> None:
        for _ in self._threads:
            self._queue.put(None)
        for thread in self._threads if wait else ():
            thread.join()


def _in_order(jobs: list[Job]) -> tuple[Any, ...]:
    """Scheduler callbacks that keep its stack of ready tasks in the order of `jobs`.

    That order keeps few matrices in memory at once. dask's local scheduler takes no priorities, so this edits
    the state that it shows to callbacks, which is why its version is bounded.

    A job with a small result may overtake those whose function is running already. Jobs that hold the GIL then
    run beside kernels, and not all at once.
    """
    urgency = {job.key: -rank for rank, job in enumerate(jobs)}.__getitem__
    functions, may_overtake = {job.key: job.call.function for job in jobs}, {job.key for job in jobs if job.keep}

    def start(graph: object, state: dict[str, Any]) -> None:
        state["ready"].sort(key=urgency)

    def after(key: str, result: object, graph: object, state: dict[str, Any], worker: object) -> None:
        fresh = [state["ready"].pop() for user in state["dependents"][key] if user not in state["waiting"]]
        ready, running = state["ready"], [functions[other] for other in state["running"]]
        for user in fresh:
            insort(ready, user, key=urgency)
        if ready and functions[ready[-1]] in running:
            others = (other for other in reversed(ready) if other in may_overtake and functions[other] not in running)
            if chosen := next(others, None):
                ready.remove(chosen)
                ready.append(chosen)

    return None, start, None, after, None


def run_on_threads(
    jobs: list[Job],
    given: dict[str, Any],
    finished: Callable[[Job, StepResult], None],
    tolerate: bool,
    workers: int,
) -> None:
    """Run `jobs`, calling `finished` on each one's thread. `given` has their other inputs, and is emptied."""
    producers = producers_of(jobs)
    # Each job takes its share away, so a given value is freed with the last job that uses it.
    shares = {job: {node.key: given[node.key] for node in job.inputs if node not in producers} for job in jobs}
    given.clear()
    abandoned = Event()

    def work(job: Job, *made: StepResult) -> StepResult:
        keys = (node.key for node in job.inputs if node in producers)
        inputs = shares.pop(job) | {key: outcome.values[key] for key, outcome in zip(keys, made, strict=True)}
        outcome = job.step().perform(inputs, tolerate)
        if not abandoned.is_set():
            finished(job, outcome)
        return outcome

    graph = {
        job.key: Task(job.key, work, job, *(TaskRef(producers[node].key) for node in job.inputs if node in producers))
        for job in jobs
    }
    ends = graph.keys() - {key for task in graph.values() for key in task.dependencies}
    workers = min(workers, len(jobs))
    pool = _DaemonPool(workers)
    try:
        dask.local.get_async(
            pool.submit, workers, graph, list(ends), cache={}, callbacks=[_in_order(jobs)], chunksize=1
        )
    except KeyboardInterrupt:
        abandoned.set()
        raise
    finally:
        # After an error the running tasks finish, and are kept.
        pool.shutdown(wait=not abandoned.is_set())
