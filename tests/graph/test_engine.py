import operator
import os
import threading
import time
import weakref
from collections import namedtuple
from dataclasses import dataclass

import dask.threaded
import numpy as np
import pytest
import threadpoolctl
from dask.task_spec import Task

from partita.pipeline.graph.engine import Failed, dask_graph
from partita.pipeline.graph.nodes import batched, source, task
from partita.pipeline.graph.upkeep import cache_info, clear_cache, prune_cache
from partita.schemas.errors import Refusal


class Log(list):
    """A record of calls. Its content is no part of a key, as that of a plain list would be."""

    def __reduce__(self):
        return Log, ()


@dataclass(frozen=True)
class Pair:
    first: object
    second: object


def noted(log, name, *inputs):
    log.append(name)
    return name


def scaled(log, factor, items):
    log.append(items)
    return [factor * item for item in items]


def refuse(*inputs):
    raise Refusal("k is too large")


def matrix(log, number):
    value = np.full(3, number)
    log.append(weakref.ref(value))
    return value


def alive(log, *inputs):
    return sum(reference() is not None for reference in log)


def tallies(engine):
    return {stage: (count["computed"], count["cached"]) for stage, count in engine.counts.items()}


def test_the_answer_has_the_shape_of_the_question(engine_for):
    three = task("add", operator.add, source(1), 2)
    Point = namedtuple("Point", "x y")
    leaf = np.zeros(2)
    with engine_for() as engine:
        answer = engine.compute({"a": [three, (three, "text")], "b": Pair(Point(three, None), leaf)})
        assert engine.compute([source(5), [], task("f", dict, [("a", three)], stage={"b": three})]) == [
            5,
            [],
            {"a": 3, "stage": {"b": 3}},
        ]
    assert answer["a"] == [3, (3, "text")]
    assert answer["b"].first.x == 3
    assert answer["b"].second is leaf


def test_a_key_covers_stage_function_arguments_and_inputs():
    assert task("s", max, source([1]), a=1, b=2) == task("s", max, source([1]), b=2, a=1)
    nodes = [task("s", max, 1), task("t", max, 1), task("s", min, 1), task("s", max, 2), task("s", max, a=1)]
    nodes += [task("s", max, source(1)), task("s", max, source(2)), *batched("s", max, [1, 2])]
    assert len(set(nodes)) == len(nodes)


def test_a_warm_run_stops_at_the_first_hits(engine_for):
    log = Log()
    fit = task("fit", noted, log, "fit", task("matrix", noted, log, "matrix", keep=False))
    indices = task("indices", noted, log, "indices", fit)
    with engine_for() as cold:
        cold.compute([indices, indices])
        cold.compute(fit)
    with engine_for() as warm:
        assert [warm.compute(indices), warm.compute(indices)] == ["indices"] * 2
    assert log == ["matrix", "fit", "indices"]
    assert tallies(cold) == {"matrix": (1, 0), "fit": (1, 0), "indices": (1, 0)}
    assert tallies(warm) == {"indices": (0, 1)}
    assert cold.counts["fit"]["seconds"] > 0


def test_a_damaged_entry_is_computed_again_and_repaired(engine_for, tmp_path):
    node = task("s", np.arange, 1000)
    with engine_for() as engine:
        engine.compute(node)
    [entry] = tmp_path.rglob("*.entry")
    entry.write_bytes(entry.read_bytes().replace(np.int64(500).tobytes(), np.int64(501).tobytes()))
    for expected in ((1, 0), (0, 1)):
        with engine_for() as engine:
            assert engine.compute(node)[500] == 500
        assert tallies(engine) == {"s": expected}


def test_a_batch_computes_only_its_needed_and_missing_items_in_one_call(engine_for):
    log = Log()
    with engine_for() as engine:
        assert engine.compute(batched("fit", scaled, [2, 3, 2], log, source(10))) == [20, 30, 20]
    with engine_for() as engine:
        nodes = batched("fit", scaled, range(1, 7), log, source(10))
        assert engine.compute(nodes[4::-1]) == [50, 40, 30, 20, 10]
    assert log == [[2, 3], [1, 4, 5]]
    assert tallies(engine) == {"fit": (3, 2)}


def test_only_the_inputs_of_missing_items_are_loaded(engine_for):
    fits = [task("fit", abs, k) for k in range(3)]
    for count in (2, 3):
        with engine_for() as engine:
            assert engine.compute(batched("indices", scaled, [[f] for f in fits[:count]], Log(), 2))[1] == [
                1,
                1,
            ]
    assert tallies(engine) == {"indices": (1, 2), "fit": (1, 0)}


def test_a_batch_may_repeat_an_item_that_it_depends_on(engine_for):
    [first] = batched("s", scaled, [1], Log(), 2)
    with engine_for() as engine:
        assert engine.compute(batched("s", scaled, [1, first], Log(), 2)) == [2, 4]


def test_a_batch_must_give_one_result_per_item(engine_for):
    with engine_for() as engine, pytest.raises(RuntimeError, match="1 results for 2 items"):
        engine.compute(batched("s", lambda items: items[:1], [1, 2]))


def test_a_long_chain_needs_no_recursion(engine_for):
    node = source(0)
    for _ in range(1500):
        node = task("add", operator.add, node, 1)
    with engine_for(cache=None) as engine:
        assert engine.compute(node) == 1500


def test_what_was_asked_for_is_remembered_without_a_cache(engine_for, tmp_path):
    log = Log()
    first = task("s", noted, log, "first")
    with engine_for(cache=None) as engine:
        engine.compute(first)
        engine.compute([first, task("s", noted, log, "second", first)])
    assert log == ["first", "second"]
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("workers", [1, 2])
def test_a_grid_holds_only_the_matrices_that_it_is_working_on(engine_for, workers):
    log = Log()
    matrices = [task("matrix", matrix, log, number, keep=False) for number in range(12)]
    users = [task("use", alive, log, m, task("draw", abs, k)) for k in range(3) for m in matrices]
    with engine_for() as engine:
        assert max(engine.compute(users, workers=workers)) <= 2 * workers - 1
        assert (len(log), alive(log)) == (12, 0)


def test_held_values_last_for_the_block_and_no_longer(engine_for):
    log = Log()
    held, unused = (task("matrix", matrix, log, number, keep=False) for number in (1, 2))
    with engine_for() as engine:
        with engine.holding([held, unused]):
            with engine.holding([held]):
                engine.compute(task("use", np.sum, held))
            engine.compute(task("use", np.max, held))
            assert (len(log), alive(log)) == (1, 1)
        assert alive(log) == 0


def test_earlier_nodes_start_first(engine_for):
    log = Log()
    shared = task("x", abs, 0, keep=False)
    deeper = task("prepare", abs, shared)
    order = [3, 9, 1, 7, 5, 0, 8, 2]
    inputs = [deeper, deeper, None, shared, deeper, shared, None, None]
    with engine_for(workers=1) as engine:
        engine.compute([task("s", noted, log, *pair) for pair in zip(order, inputs, strict=True)])
    assert log == order


@pytest.mark.parametrize("is_small", [True, False])
def test_a_task_with_a_small_result_overtakes_those_of_a_running_function(engine_for, is_small):
    done = threading.Event()

    def look(patience):
        return done.wait(patience)

    def finish():
        done.set()

    nodes = [task("s", look, 60), task("s", abs, 0), task("s", look, 0), task("s", finish, keep=is_small)]
    with engine_for(cache=None) as engine:
        assert engine.compute(nodes) == [True, 0, is_small, None]


def test_tasks_run_side_by_side_up_to_the_cap(engine_for):
    barrier = threading.Barrier(3, timeout=60)

    def thread_of(number):
        time.sleep(0.005)
        return threading.get_ident()

    with engine_for(workers=3) as engine:
        assert sorted(engine.compute([task("s", lambda _: barrier.wait(), i) for i in range(3)])) == [0, 1, 2]
        assert len(set(engine.compute([task("s", thread_of, i) for i in range(6)], workers=1))) == 1


def test_an_exception_keeps_its_type_and_the_finished_tasks(engine_for):
    fine = task("fine", abs, -1)
    with engine_for() as engine, pytest.raises(Refusal, match="k is too large"):
        engine.compute(task("bad", refuse, fine))
    assert engine_for().peek(fine) == 1


def test_a_tolerated_failure_reaches_its_dependents_alone_and_is_not_cached(engine_for):
    log = Log()
    bad = task("bad", refuse, task("matrix", matrix, log, 1, keep=False))
    nodes = [bad, task("after", len, [bad]), task("fine", abs, -1)]
    with engine_for() as engine:
        failed, after, fine = engine.compute(nodes, tolerate=True)
        assert (type(failed.error), after, fine) == (Refusal, failed, 1)
        assert alive(log) == 0
        with pytest.raises(Refusal):
            engine.compute(bad)
    assert tallies(engine)["after"] == (0, 0)
    assert [engine_for().peek(node) for node in nodes] == [None, None, 1]


def test_an_error_that_is_raised_again_and_again_does_not_grow(engine_for):
    error = TypeError("as from a kernel that does not compile")

    def fail(number):
        raise error

    with engine_for(workers=1) as engine:
        engine.compute([task("bad", fail, number) for number in range(12)], tolerate=True)
    assert len(error.__notes__) == 1


def test_a_failing_item_spares_the_rest_of_its_batch(engine_for):
    nodes = batched("s", lambda items: [6 // item for item in items], [1, 0, task("bad", refuse), 3])
    with engine_for() as engine:
        values = engine.compute(nodes, tolerate=True)
    assert [type(v.error) if isinstance(v, Failed) else v for v in values] == [
        6,
        ZeroDivisionError,
        Refusal,
        2,
    ]


def test_survey_and_peek_compute_and_write_nothing(engine_for, tmp_path):
    log = Log()
    fits = batched("fit", scaled, [1, 2, 3], log, task("matrix", abs, source(2), keep=False))
    with engine_for() as engine:
        assert engine.survey(fits)["fit"] == {"cached": 0, "to_do": 3}
        assert not (tmp_path / "cache").exists()
        engine.compute(fits[0])
    [entry] = tmp_path.rglob("*.entry")
    os.utime(entry, (1, 1))
    with engine_for() as engine:
        assert engine.survey(fits) == {"fit": {"cached": 1, "to_do": 2}, "matrix": {"cached": 0, "to_do": 1}}
        assert engine.survey(fits[0]) == {"fit": {"cached": 1, "to_do": 0}}
        assert [engine.peek(node) for node in fits] == [2, None, None]
    assert (log, engine.counts, entry.stat().st_mtime) == ([[1]], {}, 1)


def test_a_trial_is_written_only_by_the_next_compute(engine_for, tmp_path):
    inner = task("read", abs, -1)
    outer = task("prepare", operator.neg, inner)
    with engine_for() as engine:
        assert engine.trial(outer) == -1
    assert not (tmp_path / "cache").exists()
    with engine_for() as engine:
        engine.trial(outer)
        engine.compute([])
        assert [engine.peek(inner), engine.peek(outer)] == [1, -1]


def test_a_trial_uses_an_entry_only_at_the_next_compute(engine_for, tmp_path):
    node = task("read", abs, -1)
    with engine_for() as engine:
        engine.compute(node)
    (entry,) = tmp_path.rglob("*.entry")
    os.utime(entry, (1, 1))
    with engine_for() as engine:
        engine.trial(node)
        assert entry.stat().st_mtime == 1
        engine.compute([])
        assert entry.stat().st_mtime > 1


def test_the_graph_runs_on_plain_dask():
    log = Log()
    fits = batched("fit", scaled, [1, source(2)], log, task("s", abs, source(-10)))
    total = task("sum", sum, fits)
    graph = dask_graph({"total": total})
    assert log == []
    assert all(isinstance(value, Task) for value in graph.values())
    assert dask.threaded.get(graph, [total.key, fits[1].key]) == (30, 20)


def test_an_unsafe_cache_folder_is_not_looked_after(tmp_path):
    tmp_path.chmod(0o777)
    for use in (cache_info, clear_cache):
        with pytest.raises(Refusal, match="chmod go-w"):
            use(tmp_path)


def test_a_cache_that_cannot_be_created_costs_one_warning(engine_for, tmp_path, caplog):
    (tmp_path / "file").touch()
    with engine_for(cache=tmp_path / "file" / "cache") as engine:
        assert engine.compute([task("s", abs, -i) for i in range(5)]) == [0, 1, 2, 3, 4]
    assert len(caplog.messages) == 1


def test_the_limit_and_the_upkeep_commands(engine_for, tmp_path, monkeypatch):
    monkeypatch.setenv("PARTITA_CACHE_LIMIT", "50kB")
    folder = tmp_path / "cache"
    with engine_for() as engine:
        engine.compute([task("s", bytes, 10_000 + i) for i in range(9)])
    assert cache_info(folder) == f"{folder}: 4 entries (40.2 kB), of at most 50 kB."
    assert prune_cache(folder, 15_000).endswith("removed 3 entries (30.2 kB), kept 1 entry (10.1 kB).")
    assert clear_cache(folder).endswith("kept 0 entries (0 B).")


def test_openmp_has_one_thread_in_every_task(engine_for):
    import sklearn.cluster  # noqa: F401 (it brings OpenMP)

    with engine_for() as engine:
        libraries = engine.compute(task("s", threadpoolctl.threadpool_info))
    assert {library["num_threads"] for library in libraries} == {1}


def test_on_a_drive_without_permissions_every_run_goes_on_without_the_cache(engine_for, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr("partita.cache.folder.is_private", lambda status: False)
    for runs in (1, 2):
        with engine_for() as engine:
            assert engine.compute([task("s", abs, -1), task("s", abs, -2)]) == [1, 2]
        assert ["without the cache" in text and "Other users" in text for text in caplog.messages] == [True] * runs
    assert list(tmp_path.rglob("*.entry")) == []
