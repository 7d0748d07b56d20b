"""Finds the dask.distributed cluster that a run should use, and refuses one that cannot serve."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec
from typing import TYPE_CHECKING

from partita.pipeline.graph import remote
from partita.schemas.errors import Refusal

if TYPE_CHECKING:
    from distributed import Client

    from partita.pipeline.graph.cluster import Cluster

CONNECT_SECONDS = 4.0


@contextmanager
def connect(address: str | None) -> Iterator["Cluster | None"]:
    """The cluster at `address`, or else that of the active client, which stays open, or else None."""
    if find_spec("distributed") is None:
        if address:
            raise Refusal("--scheduler needs dask.distributed: pip install 'partita[distributed]'.")
        yield None
        return
    from partita.pipeline.graph.cluster import Cluster

    with ExitStack() as cleanup:
        client = cleanup.enter_context(_open(address)) if address else _active()
        cluster = None
        if client:
            _inspect(client)
            cluster = Cluster(client)
            cleanup.callback(cluster.close)
        yield cluster


def _active() -> "Client | None":
    from distributed import default_client

    try:
        return default_client()
    except ValueError:
        return None


def _open(address: str) -> "Client":
    from distributed import Client

    try:
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False, name="partita")
    except Exception as error:  # A bad address, silence, or an answer from something else.
        raise Refusal(
            f"No dask scheduler answers at {address} ({error}). Start one with `dask scheduler` and give its "
            "address, such as tcp://127.0.0.1:8786, or leave --scheduler out."
        ) from None


def _inspect(client: "Client") -> None:
    address = client.scheduler.address
    try:
        client.wait_for_workers(1, timeout=CONNECT_SECONDS)
    except TimeoutError:
        raise Refusal(f"The cluster has no workers. Start some with `dask worker {address}`.") from None
    try:
        client.run_on_scheduler(remote.installed)
        installations = client.run(remote.installed)
    except Exception as error:
        raise Refusal(
            f"The cluster at {address} cannot load partita ({error}). "
            "Start the scheduler and the workers from the same installation as this one."
        ) from None
    for worker, theirs in installations.items():
        remote.require_same(remote.installed(), theirs, f"the worker {worker}")
