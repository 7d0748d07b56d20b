"""The prepare stage for a study that has no metric to choose."""

import re
from dataclasses import replace

from partita.schemas.errors import Refusal
from partita.schemas.prepared import Prepared
from partita.schemas.settings import DataSettings
from partita.schemas.table import Table
from partita.stages.prepare.cases import prepare

_REMEDIES = {
    "the metric gower or (a place in `numeric`)": r"\1",
    "the metric gower(, jaccard or matching)?": "a `recode` to numbers",
    ", or choose a metric that can use them": "",
    "No recipe can use": "Biclustering cannot use",
    "profile the clusters": "profile the blocks",
}


def _without_metrics(text: str) -> str:
    for pattern, remedy in _REMEDIES.items():
        text = re.sub(pattern, remedy, text)
    return text


def prepare_numbers(table: Table, data: DataSettings) -> Prepared:
    """The numeric columns in the table's order. The others get a remedy that works for biclustering."""
    try:
        prepared = prepare(table, data, sort=False)
    except Refusal as refusal:
        raise Refusal(_without_metrics(str(refusal))) from None
    reasons = {name: _without_metrics(reason) for name, reason in prepared.excluded_columns.items()}
    return replace(prepared, excluded_columns=reasons)
