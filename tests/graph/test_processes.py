"""Promises that hold between processes, or about what a process loads."""

import signal

import pytest

from partita.cache.installation import installed_version


def output(process):
    out, err = process.communicate(timeout=120)
    assert process.returncode == 0, err
    return out.strip()


def test_a_new_process_hits_unless_the_source_or_a_library_changed(script, installed):
    text = """
        from dataclasses import dataclass
        @dataclass(frozen=True)
        class Options:
            names: frozenset = frozenset("abcdef")
        def stage(options):
            return len(options.names) + ("x" in {"x", "y", "z"})
        with Engine(Resources.resolve()) as engine:
            engine.compute(task("s", stage, Options()))
        heavy = {"dask", "distributed", "numba", "rich", "scipy"} & set(sys.modules)
        print(engine.counts["s"]["cached"], *heavy)
    """
    assert output(script(text, PYTHONHASHSEED="1")).startswith("0")
    assert output(script(text, PYTHONHASHSEED="2")) == "1"
    with (installed / "partita" / "stages" / "kernel.py").open("a") as file:
        file.write("EDITED = True\n")
    edited = output(script(text))
    assert edited.startswith("0")
    assert "distributed" not in edited
    (installed / "scipy-99.dist-info").mkdir()
    (installed / "scipy-99.dist-info" / "METADATA").write_text("Name: scipy\nVersion: 99\n")
    assert installed_version("scipy") != "99"
    assert output(script(text)).startswith("0")


STOPPABLE = """
    import hashlib, signal
    signal.signal(signal.SIGINT, signal.default_int_handler)
    def stage(number):
        if number == 5 and os.getenv("HANG"):
            Path("hanging").touch()
            hashlib.pbkdf2_hmac("sha256", b"a long call", b"without the GIL", 2**31 - 1)
        return number
    with Engine(Resources.resolve(workers=1, cache=sys.argv[1])) as engine:
        values = engine.compute([task("s", stage, number) for number in range(8)])
    print(sum(values), engine.counts["s"]["cached"])
"""


def test_a_run_resumes_after_ctrl_c_and_after_a_kill(script, tmp_path, wait_until):
    for stop in (signal.SIGINT, signal.SIGKILL):
        process = script(STOPPABLE, stop.name, HANG="1")
        wait_until((tmp_path / "hanging").exists)
        process.send_signal(stop)
        assert process.wait(timeout=60) == -stop
        (tmp_path / "hanging").unlink()
        assert output(script(STOPPABLE, stop.name)) == "28 5"


def test_two_first_runs_can_share_a_cache(script, tmp_path):
    text = """
        Path(sys.argv[1]).touch()
        while not (Path("a").exists() and Path("b").exists()):
            time.sleep(0.01)
        with Engine(Resources.resolve(quiet=True)) as engine:
            values = engine.compute([task("s", bytes, size) for size in range(300)])
        print(sum(map(len, values)), engine.counts["s"]["cached"])
    """
    new_user = {"PARTITA_CACHE_SECRET": "", "XDG_STATE_HOME": str(tmp_path / "state")}
    for process in [script(text, name, **new_user) for name in "ab"]:
        out, err = process.communicate(timeout=120)
        assert (out.split()[0], err) == ("44850", "")
    assert output(script(text, "a", **new_user)) == "44850 300"


def test_blas_has_one_thread_even_if_a_task_loads_it_and_is_restored(script):
    text = """
        from threadpoolctl import threadpool_info, threadpool_limits
        def threads():
            import scipy.linalg
            return [library["num_threads"] for library in threadpool_info()]
        threadpool_limits(2)
        with Engine(Resources.resolve(cache=None)) as engine:
            during = engine.compute(task("s", threads))
        print(set(during), set(threads()), os.environ["OPENBLAS_NUM_THREADS"], os.getenv("BLIS_NUM_THREADS"))
    """
    assert output(script(text, OPENBLAS_NUM_THREADS="2")) == "{1} {2} 2 None"


def test_resources_load_no_heavy_library(script):
    text = """
        import subprocess
        resolve = "from partita.pipeline.resources import Resources; Resources.resolve()"
        subprocess.run([sys.executable, "-c", f"{resolve}; import sys; print(*sys.modules)"])
    """
    loaded = set(output(script(text)).split())
    assert "partita.pipeline.resources" in loaded
    assert not loaded & {"numpy", "dask", "joblib"}


@pytest.mark.parametrize(
    "place",
    [
        "ctrl_c()",
        "ctypes.CFUNCTYPE(None)(ctrl_c)(); time.sleep(60)",  # Python prints what a callback raises, and goes on.
        "try: ctrl_c()\\n    except KeyboardInterrupt: raise ImportError",
    ],
)
def test_ctrl_c_ends_the_command_with_one_line_wherever_it_strikes(script, place):
    text = f"""
        import ctypes, signal
        from partita.pipeline.cli import commands, process
        def ctrl_c():
            signal.raise_signal(signal.SIGINT)
        exec("def cache(arguments):\\n    {place}")
        signal.signal(signal.SIGINT, signal.default_int_handler)
        commands.cache, process.SECONDS_TO_TIDY_UP = cache, 0.5
        process.start()
    """
    process = script(text, "cache", "info")
    _, err = process.communicate(timeout=120)
    assert (process.returncode, [line[:20] for line in err.splitlines()]) == (130, ["partita: Interrupted"])
