"""Replicates go in fixed batches, so that neither the workers nor their total changes a task's key."""

BATCH = 5


def in_batches(count: int) -> list[range]:
    return [range(start, min(start + BATCH, count)) for start in range(0, count, BATCH)]
