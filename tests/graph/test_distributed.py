"""The same graph on a real cluster of processes."""

import os
import signal
import socket
import sys
import time
from importlib import import_module
from pathlib import Path

import dask
import numpy as np
import pytest
import threadpoolctl

from partita.pipeline.graph import connection, remote
from partita.pipeline.graph.nodes import batched, source, task
from partita.schemas.errors import Refusal

distributed = pytest.importorskip("distributed")


def local_cluster(workers, **options):
    return distributed.LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        silence_logs=50,
        **options,
    )


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """Its workers have a working folder of their own."""
    folder = tmp_path_factory.mktemp("workers")
    with local_cluster(2, processes=True, preload=[f"import os\nos.chdir({str(folder)!r})"]) as cluster:
        cluster.folder = folder
        yield cluster


@pytest.fixture
def client(cluster):
    with distributed.Client(cluster, set_as_default=False) as client:
        client.wait_for_workers(2)
        yield client


@pytest.fixture
def on_cluster(engine_for, cluster, client):
    return lambda **options: engine_for(scheduler=cluster.scheduler_address, **options)


def powers(x, exponents):
    return [(x**exponent).sum() for exponent in exponents]


def refuse():
    raise Refusal("k is too large")


def marked(path, *inputs):
    """Counts its calls in a file."""
    with Path(path).open("a") as file:
        file.write("x")
    return 7


class Parcel:
    """Counts how often this process packs it for a journey."""

    def __init__(self, path):
        self.path, self.home = path, os.getpid()

    def __reduce_ex__(self, protocol):
        if protocol == 5 and os.getpid() == self.home:
            marked(self.path)
        return str, ("content",)


def test_a_cluster_gives_the_same_values_and_fills_the_clients_cache(on_cluster, engine_for, cluster, capsys):
    x = source(np.random.default_rng(0).normal(size=(50, 50)))
    fits = batched("fit", powers, [1, source(2), 3], task("matrix", np.dot, x, x, keep=False))
    nodes = [*fits, task("indices", sum, fits)]
    with engine_for(cache=None) as engine:
        expected = engine.compute(nodes)
    with on_cluster(quiet=False) as engine:
        assert engine.compute(nodes) == expected
        assert engine.compute(task("where", os.getcwd, keep=False)) == str(cluster.folder)
    assert [engine.counts[stage]["computed"] for stage in ("matrix", "fit", "indices")] == [1, 3, 1]
    assert [engine_for().peek(node) for node in nodes] == expected
    assert list(cluster.folder.iterdir()) == []
    assert "fit (3)" in capsys.readouterr().err


def test_an_active_client_is_used_and_left_open(engine_for, cluster):
    with distributed.Client(cluster) as active:
        with engine_for(cache=None) as engine:
            assert engine.compute(task("s", os.getpid)) != os.getpid()
        assert active.status == "running"
    with engine_for(cache=None) as engine:
        assert engine.compute(task("s", os.getpid)) == os.getpid()


def test_a_source_is_sent_once(on_cluster, tmp_path):
    data = source(Parcel(tmp_path / "packed"))
    with on_cluster() as engine:
        for stage in ("first", "second"):
            assert engine.compute([task(stage, str.count, data, letter) for letter in "cnx"]) == [1, 2, 0]
    assert (tmp_path / "packed").read_text() == "x"


def test_a_held_value_stays_on_the_cluster_until_the_block_ends(on_cluster, cluster, tmp_path, wait_until):
    matrix = task("matrix", marked, tmp_path / "calls", keep=False)
    with on_cluster() as engine:
        with engine.holding([matrix]):
            assert [engine.compute(task("use", max, matrix, other)) for other in (1, 9)] == [7, 9]
            assert engine.compute(matrix) == 7
        wait_until(lambda: not cluster.scheduler.tasks)
    assert (tmp_path / "calls").read_text() == "x"


def test_errors_keep_their_type_and_can_be_tolerated(on_cluster):
    class Awkward(Exception):
        def __init__(self, first, second):
            super().__init__(f"{first} and {second}")

    def awkward():
        raise Awkward(1, 2)

    bad = task("bad", refuse, keep=False)
    with on_cluster() as engine:
        with pytest.raises(Refusal, match="k is too large"):
            engine.compute(task("after", abs, bad))
        nodes = [task("after", abs, bad), task("bad", awkward), task("fine", abs, -1)]
        after, other, fine = engine.compute(nodes, tolerate=True)
    assert (type(after.error), fine) == (Refusal, 1)
    assert "1 and 2" in str(other.error)


def test_an_error_leaves_no_work_on_the_cluster(on_cluster, cluster, wait_until):
    slow = [task("slow", time.sleep, 0.2 + i / 1000) for i in range(50)]
    with on_cluster() as engine, pytest.raises(Refusal) as caught:
        engine.compute([task("bad", refuse), task("after", len, [source(1), *slow], keep=False)])
    wait_until(lambda: not cluster.scheduler.tasks)
    assert caught.traceback


def test_a_users_module_need_not_be_on_the_workers(on_cluster, tmp_path, monkeypatch):
    (tmp_path / "only_here.py").write_text("class Answer:\n value = 42\ndef stage(): return Answer()")
    monkeypatch.syspath_prepend(tmp_path)
    module = import_module("only_here")
    with on_cluster() as engine:
        assert isinstance(engine.compute(task("s", module.stage)), module.Answer)
    del sys.modules["only_here"]


def test_workers_hold_blas_to_one_thread(on_cluster, client):
    client.run(lambda: threadpoolctl.threadpool_limits(2) and None)
    with on_cluster() as engine:
        assert {pool["num_threads"] for pool in engine.compute(task("s", threadpoolctl.threadpool_info))} == {1}


def test_a_worker_with_another_installation_is_refused_also_if_it_joins_later(on_cluster, client):
    def claim(version):
        remote.installed()["numpy"] = version

    try:
        with on_cluster() as engine:
            client.run(claim, "1.0")
            with pytest.raises(Refusal, match=r"numpy 1\.0 there"):
                engine.compute(task("s", abs, 1), tolerate=True)
        with pytest.raises(Refusal, match=r"the worker tcp.* numpy 1\.0 there"), on_cluster():
            pass
    finally:
        client.run(claim, remote.installed()["numpy"])


def test_a_worker_killed_in_mid_run_is_survived(on_cluster, tmp_path):
    def fatal(marker, x, number):
        if number == 0 and not marker.exists():
            marker.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return x.sum() + number

    # The task that dies runs where the only copies of the source and the matrix lie.
    x = source(np.ones(100_000))
    first = task("fit", fatal, tmp_path / "killed", task("matrix", np.add, x, x, keep=False), 0)
    with on_cluster() as engine:
        assert engine.compute([first, task("fit", fatal, tmp_path / "killed", x, first)]) == [
            200_000,
            300_000,
        ]
    assert (tmp_path / "killed").exists()


def test_a_task_that_keeps_killing_workers_can_be_tolerated(on_cluster, cluster, monkeypatch):
    monkeypatch.setattr(cluster.scheduler, "allowed_failures", 0)
    with on_cluster() as engine:
        failed = engine.compute(task("after", abs, task("fatal", os._exit, 1)), tolerate=True)
    assert isinstance(failed.error, distributed.KilledWorker)


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(connection, "CONNECT_SECONDS", 2)
    with dask.config.set({"distributed.comm.timeouts.connect": "2s"}):
        yield


@pytest.mark.usefixtures("impatient")
@pytest.mark.parametrize("listens", [False, True])
def test_an_unreachable_or_silent_scheduler_is_refused(engine_for, listens):
    with socket.socket() as own:
        own.bind(("127.0.0.1", 0))
        if listens:
            own.listen()
        address = f"tcp://127.0.0.1:{own.getsockname()[1]}"
        with (
            pytest.raises(Refusal, match=f"No dask scheduler answers at {address}"),
            engine_for(scheduler=address),
        ):
            pass


@pytest.mark.usefixtures("impatient")
def test_a_cluster_without_workers_is_refused(engine_for):
    with local_cluster(0) as empty, pytest.raises(Refusal, match="no workers"):
        engine_for(scheduler=empty.scheduler_address).__enter__()


def test_a_workers_address_is_no_schedulers(engine_for, client):
    with (
        pytest.raises(Refusal, match="that is a worker"),
        engine_for(scheduler=next(iter(client.nthreads()))),
    ):
        pass


@pytest.mark.usefixtures("impatient")
@pytest.mark.parametrize(("lost", "message"), [("workers", "no workers"), ("scheduler", "went away")])
def test_losing_the_cluster_ends_the_run(engine_for, lost, message, monkeypatch):
    if lost == "workers":
        monkeypatch.setattr("partita.pipeline.graph.distributed.SECONDS_WITHOUT_WORKERS", 1)
    with (
        local_cluster(1, processes=False, protocol="tcp://") as small,
        engine_for(scheduler=small.scheduler_address) as engine,
    ):
        small.sync(small.workers[0].close if lost == "workers" else small.scheduler.close)
        with pytest.raises(Refusal, match=message):
            engine.compute(task("s", abs, 1))


def test_a_missing_extra_is_refused(engine_for, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(Refusal, match=r"partita\[distributed\]"), engine_for(scheduler="inproc://nowhere"):
        pass
    with engine_for() as engine:
        assert engine.compute(task("s", abs, -1)) == 1
