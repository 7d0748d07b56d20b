"""Finds the dask.distributed cluster that a run should use, and refuses one that cannot serve."""

import asyncio
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec
from typing import TYPE_CHECKING

from partita.pipeline.graph import remote
from partita.schemas.errors import Refusal

if TYPE_CHECKING:
    from distributed import Client

    from partita.pipeline.graph.distributed import DistributedRunner

CONNECT_SECONDS = 4.0


@contextmanager
def connect(address: str | None) -> Iterator["DistributedRunner | None"]:
    """The cluster at `address`, or else that of the active client, which stays open, or else None."""
    if find_spec("distributed") is None:
        if address:
            raise Refusal("--scheduler needs dask.distributed: pip install 'partita[distributed]'.")
        yield None
        return
    from partita.pipeline.graph.distributed import DistributedRunner

    with ExitStack() as cleanup:
        client = cleanup.enter_context(_open(address)) if address else _active()
        cluster = None
        if client:
            _inspect(client)
            cluster = DistributedRunner(client)
            cleanup.callback(cluster.close)
        yield cluster


def _active() -> "Client | None":
    from distributed import default_client

    try:
        return default_client()
    except ValueError:
        return None


async def _knock(address: str) -> None:
    """`Client` waits for ever, whatever its timeout, on a port that accepts and then stays silent."""
    from distributed import Security, rpc

    security = Security().get_connection_args("client")
    async with asyncio.timeout(CONNECT_SECONDS), rpc(address, connection_args=security) as server:
        if (kind := (await server.identity())["type"]) != "Scheduler":
            raise OSError(f"that is a {kind.lower()}")


def _open(address: str) -> "Client":
    from distributed import Client

    try:
        # On a thread of its own, as a notebook's already has an event loop.
        with ThreadPoolExecutor(1) as thread:
            thread.submit(asyncio.run, _knock(address)).result()
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False, name="partita")
    except Exception as error:  # A bad address, silence, or an answer from something else.
        reason = str(error) or "timed out"
        raise Refusal(
            f"No dask scheduler answers at {address} ({reason}). Start one with `dask scheduler` and give "
            "its address, such as tcp://127.0.0.1:8786, or leave --scheduler out."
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
