"""From a table to a whole cluster study: whether there are clusters, how many, which, and how stable."""

from partita.pipeline import load, plan, run, verify

__all__ = ["load", "plan", "run", "verify"]
