"""Random streams and samples that depend on what they are for, never on the order in which tasks run."""

from zlib import crc32

import numpy as np

from partita.schemas.arrays import Ints


def stream(seed: int, purpose: str, *numbers: int) -> np.random.Generator:
    """The generator for one `purpose`, and within it for one replicate, k and so on."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(crc32(purpose.encode()), *numbers)))


def sample(n: int, size: int | None, seed: int) -> Ints:
    """The sorted positions of the objects that stand for all n. Up to `size` objects, that is all."""
    if size is None or n <= size:
        return np.arange(n)
    return np.sort(stream(seed, "sample").choice(n, size, replace=False))


def evenly_spaced(n: int, most: int) -> Ints:
    """At most `most` of n positions, in even steps from the first to the last."""
    return np.linspace(0, n - 1, min(n, most)).round().astype(np.int64)
