"""Turns plain functions into keyed, memoized, timed dask tasks."""
