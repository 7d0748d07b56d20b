"""Placing new rows in the clusters of a finished run."""
