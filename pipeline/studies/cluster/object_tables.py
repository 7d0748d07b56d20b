"""The tables with a line for each object, in the order of the user's table."""

from typing import Any

import numpy as np
import pandas as pd

from partita.pipeline.prediction.annotate import annotated, free_name
from partita.pipeline.studies.cluster.study import Study
from partita.schemas.arrays import Floats


def _keys(study: Study, columns: dict[str, Any]) -> dict[str, Any]:
    """The objects' row numbers or names and their ids, to stand before `columns`."""
    subject = study.subject
    keys = {subject.key_column: subject.names}
    if subject.kind == "cases" and subject.prepared and subject.prepared.ids is not None:
        keys[free_name(str(study.settings.data.id), {*keys, *columns})] = subject.prepared.ids.array
    return {name: values.take(subject.order) for name, values in keys.items()}


def _with_keys(study: Study, columns: dict[str, Any]) -> pd.DataFrame:
    """The keys and then `columns`, which are given in sorted order."""
    in_table_order = {name: values.take(study.subject.order) for name, values in columns.items()}
    return pd.DataFrame(_keys(study, columns) | in_table_order, copy=False)


def clustered_table(study: Study) -> pd.DataFrame:
    subject, stability = study.subject, study.chosen.trust.stability
    added = {"cluster": pd.array(study.clusters, dtype="Int64")}
    if study.names:
        added["cluster_name"] = pd.Series(study.clusters).map(study.names).astype("str").array
    added["cluster_silhouette"] = study.widths
    added["cluster_confidence"] = np.full(len(subject), np.nan) if stability is None else stability["confidence"].values
    if subject.kind != "cases":
        return _with_keys(study, added)
    by_row = pd.DataFrame(added, index=subject.names - 1, copy=False).reindex(range(len(study.table.cells)))
    return annotated(study.table, by_row)


def labels_table(study: Study) -> pd.DataFrame:
    columns = {
        name: study.numbers(finalist, k).astype(np.int16)[finalist.labels_in_table_order(k)]
        for name, finalist, k in study.solutions()
    }
    return pd.DataFrame(_keys(study, columns) | columns, copy=False)


def _numbered(prefix: str, values: Floats) -> dict[str, Floats]:
    return {f"{prefix}{j}": column for j, column in enumerate(values.T, start=1)}


def ordination_table(study: Study) -> pd.DataFrame | None:
    portrait = study.portrait
    columns: dict[str, Floats] = {}
    if portrait.map is not None:
        columns |= _numbered(
            "mds",
            portrait.map["coordinates"].values if portrait.coordinates is None else portrait.coordinates,
        )
    if portrait.components is not None:
        columns |= _numbered("pc", portrait.components["scores"].values)
    return _with_keys(study, {"cluster": study.clusters, **columns}) if columns else None


def loadings_table(study: Study) -> pd.DataFrame | None:
    if study.portrait.components is None or study.subject.kind != "cases":
        return None
    names = [column.name for column in study.chosen.entry.space.columns]
    return pd.DataFrame({"variable": names, **_numbered("pc", study.portrait.components["loadings"].values)})


def merges_table(study: Study) -> pd.DataFrame | None:
    """The chosen tree, with each leaf numbered by its line in labels.csv."""
    if study.chosen.sweep.tree is None:
        return None
    merges, n = study.chosen.sweep.tree.values, len(study.subject)
    nodes = np.r_[study.subject.lines, np.arange(n, 2 * n - 1)]
    left, right = np.sort(nodes[merges[:, :2].astype(np.int64)], axis=1).T
    return pd.DataFrame({"left": left, "right": right, "height": merges[:, 2], "size": merges[:, 3].astype(np.int64)})


def dissimilarity_table(study: Study) -> pd.DataFrame | None:
    if study.portrait.matrix is None:
        return None
    subject = study.subject
    names = subject.names[subject.order]
    header = [str(name) for name in names]
    table = pd.DataFrame(study.portrait.matrix.values[np.ix_(subject.order, subject.order)], columns=header, copy=False)
    table.insert(0, free_name(subject.key_column, header), names)
    return table
