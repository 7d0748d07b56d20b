"""Gives freed memory back to the system."""

import ctypes
import sys


def release_freed_memory() -> None:
    """Have glibc return what it holds in reserve. Elsewhere, do nothing.

    It keeps what a thread has freed for that thread alone, so without this the peaks of a run's rounds add up.
    """
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
