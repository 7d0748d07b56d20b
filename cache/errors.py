"""The cache's one exception."""


class UnusableCache(Exception):
    """A folder that must not serve as a cache. The message says why, and what to do."""
