"""Sets as bits in 64-bit words, one set to a line."""

import numpy as np

from partita.schemas.arrays import Bools, Ints


def packed(masks: Bools) -> Ints:
    """Each line of `masks` as words."""
    count, size = masks.shape
    octets = np.zeros((count, -(-size // 64) * 8), dtype=np.uint8)
    octets[:, : -(-size // 8)] = np.packbits(masks, axis=1)
    return octets.view(np.int64)


def unpacked(words: Ints, size: int) -> Bools:
    """The masks over `size` members that `words` stand for."""
    return np.unpackbits(words.view(np.uint8), axis=1, count=size).view(np.bool_)


def sizes(words: Ints) -> Ints:
    """The number of members of each set."""
    return np.bitwise_count(words.view(np.uint64)).sum(axis=-1, dtype=np.int64)
