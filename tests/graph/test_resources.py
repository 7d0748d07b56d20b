import os
import resource
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from partita.pipeline.resources import Resources, format_size, machine, parse_size
from partita.schemas.errors import Refusal

GB = 10**9


@pytest.mark.parametrize(
    ("text", "size"), [("2GB", 2 * GB), (" 1.5 gib ", 3 * 2**29), ("500M", GB // 2), ("0", 0), (12, 12)]
)
def test_sizes_are_read(text, size):
    assert parse_size(text) == size


@pytest.mark.parametrize("text", ["", "GB", "-1GB", "2 gallons", "1,5GB", "nan", "inf", "9" * 400, True, None])
def test_other_text_is_no_size(text):
    with pytest.raises(Refusal, match="is not a size"):
        parse_size(text)


def test_sizes_are_written_to_three_digits():
    sizes = [0, 999, 999_700, 1_250_000_000, 720 * GB, 8e15]
    assert list(map(format_size, sizes)) == ["0 B", "999 B", "1 MB", "1.25 GB", "720 GB", "8000 TB"]


@pytest.mark.parametrize(
    "option",
    [
        *({"workers": value} for value in (0, -1, 1.5, True, "2", 10**6)),
        *({"memory": value} for value in (0, "8", "0GB")),
        *({"scheduler": value} for value in ("", 8786)),
        *({"cache": value} for value in ("", 3, "a\0b")),
    ],
)
def test_bad_values_are_refused_by_name(option):
    with pytest.raises(Refusal, match=f"^{next(iter(option))} is"):
        Resources.resolve(**option)


def test_given_values_are_kept():
    assert Resources.resolve(3, "host:1", "2GB", "here", True) == Resources(3, "host:1", 2 * GB, Path("here"), True)
    assert Resources.resolve().cache == Path(".partita-cache")
    assert Resources.resolve(cache=False).cache is Resources.resolve(cache=None).cache is None


@pytest.fixture
def resolve_in(tmp_path, monkeypatch):
    """The defaults on a machine with 8 cores and 100 GB free, inside the given control groups."""
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(8), raising=False)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=100 * GB))
    monkeypatch.setattr(resource, "getrlimit", lambda _: (resource.RLIM_INFINITY,) * 2)
    monkeypatch.setattr(machine, "MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr(machine, "GROUPS", tmp_path)

    def resolve(files):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{content}\n")
        resources = Resources.resolve()
        return resources.workers, resources.memory / GB

    return resolve


def test_without_limits_the_machine_counts(resolve_in):
    assert resolve_in({}) == (8, 80)
    assert resolve_in({"membership": "0::/", "cpu.max": "max 100000", "memory.max": "max"}) == (8, 80)


def test_the_limits_of_an_enclosing_version_2_group_count(resolve_in):
    files = {
        "membership": "0::/job/step",
        "job/step/memory.max": "max",
        "job/cpu.max": "250000 100000",
        "job/memory.max": 6 * GB,
        "job/memory.current": 4 * GB,
        "job/memory.stat": f"anon {GB}\nactive_file {GB}\ninactive_file {2 * GB}",
    }
    assert resolve_in(files) == (3, 4)


def test_the_limits_of_a_version_1_container_count(resolve_in):
    files = {
        "membership": "4:cpu,cpuacct:/docker/abc\n3:memory:/docker/abc",
        "cpu/cpu.cfs_quota_us": 50_000,
        "cpu/cpu.cfs_period_us": 100_000,
        "memory/memory.limit_in_bytes": 3 * GB,
        "memory/memory.usage_in_bytes": GB // 2,
    }
    assert resolve_in(files) == (1, 2)


def test_a_limit_on_address_space_counts(resolve_in, monkeypatch):
    monkeypatch.setattr(resource, "getrlimit", lambda _: (psutil.Process().memory_info().vms + 5 * GB,) * 2)
    assert resolve_in({})[1] == pytest.approx(4, abs=0.1)
