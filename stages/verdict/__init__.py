"""The verdict on whether there are clusters at all.

Tables in this package have a row for each variable, so that every loop over the cases is contiguous, and
their cases are shuffled, so that the leading ones are a random sample.
"""

MOST_CASES, MOST_VALUES = 2000, 3_000_000
"""The most of a table that is examined. They stand here so that reading them loads no library."""
