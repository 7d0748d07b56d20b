"""Why a folder cannot be a cache."""


class UnusableCache(Exception):
    """A folder that must not serve as a cache. The message says why, and what to do."""


class SharedFolder(UnusableCache):
    """Other users can write to the folder, as they can to every folder of a drive that has no permissions."""
