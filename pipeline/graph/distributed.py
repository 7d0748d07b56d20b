"""Runs jobs on dask.distributed. Results come back as they finish, so workers need no share of the disk."""

import time
import uuid
import warnings
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import CancelledError
from dataclasses import dataclass
from queue import Empty, SimpleQueue
from typing import Any

from distributed import Client, Future, KilledWorker

from partita.pipeline.graph import remote
from partita.pipeline.graph.planning import Job
from partita.pipeline.graph.steps import Failed, StepResult
from partita.schemas.errors import Refusal

SECONDS_WITHOUT_WORKERS = 30.0
_RESUME = "Finished tasks are in the cache, if there is one: run again to resume."


@dataclass(frozen=True)
class Remote:
    """Stands for a value that was left on the cluster."""

    future: Future[StepResult] | None


class DistributedRunner:
    """A client, and the data that has been sent to it."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._sent: dict[str, Future[StepResult]] = {}

    def close(self) -> None:
        self._sent.clear()

    def forget(self, keys: Collection[str]) -> None:
        for key in keys:
            self._sent.pop(key, None)

    def fetch(self, key: str, value: Any) -> Any:
        """`value`, brought here if it was left on the cluster."""
        return value.future.result().values[key] if isinstance(value, Remote) and value.future else value

    def run(
        self,
        jobs: list[Job],
        given: dict[str, Any],
        finished: Callable[[Job, StepResult], None],
        tolerate: bool,
        wanted: Collection[str],
        held: Collection[str],
    ) -> None:
        """Run `jobs`, whose other inputs are `given`. A value comes back only if it is kept or `wanted`."""
        awaited: dict[Future[StepResult], tuple[Job, Future[StepResult] | None]] = {}
        try:
            for job, future in self._submit(jobs, given, tolerate):
                keys = [node.key for node in job.nodes]
                if job.keep or any(key in wanted for key in keys):
                    awaited[future] = job, None
                else:
                    # Whatever has a future here stays in a worker's memory, so only its status is awaited.
                    status = self._start(f"status-{job.key}", 1, remote.status_only, future)
                    awaited[status] = job, future if any(key in held for key in keys) else None
            del future
            given.clear()
            self._collect(awaited, finished, tolerate)
        except Exception as error:
            if isinstance(error, CancelledError) or self._client.status != "running":
                raise Refusal(f"The scheduler went away or cancelled the run. {_RESUME}") from None
            raise
        finally:
            # A traceback would keep these alive, and the cluster busy with tasks that nobody waits for.
            for future in awaited:
                future.release()

    def _start(
        self, name: str, priority: int, function: Callable[..., StepResult], *args: object
    ) -> Future[StepResult]:
        # The same node may be planned with other inputs later, and dask wants one definition per key.
        return self._client.submit(function, *args, key=f"{name}-{uuid.uuid4().hex}", priority=priority)

    def _submit(
        self, jobs: list[Job], given: dict[str, Any], tolerate: bool
    ) -> Iterator[tuple[Job, Future[StepResult]]]:
        made: dict[str, Future[StepResult]] = {}
        with remote.packing() as pack, warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            for rank, job in enumerate(jobs):
                keys = [node.key for node in job.inputs]
                inputs = [made[key] if key in made else self._send(key, given[key], pack) for key in keys]
                step = pack(job.step())
                future = self._start(job.key, -rank, remote.perform, step, remote.installed(), tolerate, keys, *inputs)
                made.update(dict.fromkeys((node.key for node in job.nodes), future))
                yield job, future

    def _send(self, key: str, value: object, pack: Callable[[object], bytes]) -> Future[StepResult]:
        """Sent as a task, which the scheduler can run again. Scattered data would die with its worker."""
        if isinstance(value, Remote) and value.future:
            return value.future
        if key not in self._sent:
            self._sent[key] = self._start(key, 1, remote.unpack, key, pack(value))
        return self._sent[key]

    def _collect(
        self,
        awaited: dict[Future[StepResult], tuple[Job, Future[StepResult] | None]],
        finished: Callable[[Job, StepResult], None],
        tolerate: bool,
    ) -> None:
        done: SimpleQueue[Future[StepResult]] = SimpleQueue()
        for future in awaited:
            future.add_done_callback(done.put)
        while awaited:
            future = self._next(done)
            job, resident = awaited[future]
            outcome = _outcome(job, future, tolerate)
            values = {node.key: outcome.values.get(node.key, Remote(resident)) for node in job.nodes}
            finished(job, StepResult(values, outcome.seconds))
            del awaited[future]
            future.release()

    def _next(self, done: SimpleQueue[Future[StepResult]]) -> Future[StepResult]:
        """The next task to finish. dask itself would wait for ever once the last worker has gone."""
        last_seen = time.monotonic()
        while time.monotonic() - last_seen < SECONDS_WITHOUT_WORKERS:
            try:
                return done.get(timeout=1)
            except Empty:
                if self._has_workers():
                    last_seen = time.monotonic()
        raise Refusal(f"The cluster has had no workers for {SECONDS_WITHOUT_WORKERS:.0f} seconds. {_RESUME}")

    def _has_workers(self) -> bool:
        if self._client.status != "running":
            raise CancelledError
        try:
            return bool(self._client.sync(self._client.scheduler.ncores, callback_timeout=1))
        except OSError:  # The scheduler is busy, or it has gone and the client is about to notice.
            return True


def _outcome(job: Job, future: Future[StepResult], tolerate: bool) -> StepResult:
    try:
        return future.result()
    except KilledWorker as error:
        if not tolerate:
            raise
        return StepResult(dict.fromkeys((node.key for node in job.nodes), Failed.of(error)))
