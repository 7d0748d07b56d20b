"""The table that a study is given, as a node."""

from weakref import WeakKeyDictionary

from partita.cache.keys import token
from partita.pipeline.graph.nodes import Node, source
from partita.schemas.table import Table

_TOKENS: WeakKeyDictionary[Table, str] = WeakKeyDictionary()


def table_token(table: Table) -> str:
    """The token of a table's content. A table is read anew for each run and never changes, so it is hashed once."""
    if table not in _TOKENS:
        _TOKENS[table] = token(table)
    return _TOKENS[table]


def table_source(table: Table) -> Node:
    return source(table, table_token(table))
