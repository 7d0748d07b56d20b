"""The time and peak memory of whole processes."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

PARTITA = Path(sys.executable).with_name("partita")
# These make BLAS run older kernels, or Python parse every module anew, on either side.
UNSET = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "PYTHONDONTWRITEBYTECODE")
# A child's peak memory starts at its parent's, so a small process of its own starts and times it.
LAUNCHER = """
import resource, subprocess, sys, time
began = time.perf_counter()
status = subprocess.call(sys.argv[1:])
print(time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=sys.stderr)
sys.exit(status)
"""


@dataclass(frozen=True)
class Measured:
    seconds: float
    peak_bytes: int
    output: str


def measure(command: Sequence[object], variables: Mapping[str, str] | None = None, status: int = 0) -> Measured:
    environment = {name: value for name, value in os.environ.items() if name not in UNSET} | dict(variables or {})
    launch = [sys.executable, "-c", LAUNCHER, *map(str, command)]
    done = subprocess.run(launch, env=environment, capture_output=True, text=True, check=False)
    if done.returncode != status:
        raise RuntimeError(f"{command} ended with status {done.returncode}:\n{done.stderr}")
    seconds, peak = done.stderr.splitlines()[-1].split()
    return Measured(float(seconds), int(peak) * (1 if sys.platform == "darwin" else 1024), done.stdout)


def partita_run(table: Path, flags: str, out: Path, variables: Mapping[str, str] | None = None) -> Measured:
    """A run with the cache on but empty."""
    with tempfile.TemporaryDirectory() as cache:
        return measure([PARTITA, "run", table, *flags.split(), "--quiet", "--out", out, "--cache", cache], variables)


def planned_bytes(table: Path, flags: str) -> int:
    planned = measure([PARTITA, "plan", table, *flags.split(), "--no-cache", "--json"])
    return int(json.loads(planned.output)["peak_bytes"])


def peer(job: str, table: Path, script: Path | None = None) -> Measured:
    return measure([sys.executable, script or Path(__file__).with_name("peers.py"), job, table])
