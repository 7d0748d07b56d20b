"""Bounds on the input. Each lies well above real use, and anything past one is refused at once."""

MAX_COLUMNS = 100_000
MAX_CELL_CHARACTERS = 100_000
MAX_K = 1_000
MAX_SOLUTIONS = 10_000
MAX_REPLICATES = 10_000
