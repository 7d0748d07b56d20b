"""The tables with a line for each object, in the order of the user's table."""

from typing import Any

import numpy as np
import pandas as pd

from partita.pipeline.prediction.annotate import annotated, free_name
from partita.pipeline.studies.cluster.study import Study
from partita.schemas.arrays import Floats
from partita.stages.fit.partition import labels_of, renumbered
from partita.stages.fit.record import NOISE
from partita.stages.prepare.transforms import feature_names


def _keys(study: Study, columns: dict[str, Any]) -> dict[str, Any]:
    """The objects' row numbers or names and their ids, to stand before `columns`."""
    objects = study.objects
    keys = {objects.key_column: objects.names}
    if objects.kind == "cases" and objects.prepared and objects.prepared.ids is not None:
        keys[free_name(str(study.settings.data.id), {*keys, *columns})] = objects.prepared.ids.array
    return {name: values.take(objects.order) for name, values in keys.items()}


def _with_keys(study: Study, columns: dict[str, Any]) -> pd.DataFrame:
    """The keys and then `columns`, which are given in sorted order."""
    in_table_order = {name: values.take(study.objects.order) for name, values in columns.items()}
    return pd.DataFrame(_keys(study, columns) | in_table_order, copy=False)


def clustered_table(study: Study, unfitted: pd.DataFrame | None) -> pd.DataFrame:
    """`unfitted` has the clusters of the rows that were only placed."""
    objects, stability = study.objects, study.chosen.stability
    added = {"cluster": pd.array(study.clusters, dtype="Int64")}
    if study.names:
        added["cluster_name"] = pd.Series(study.clusters).map({0: "Noise"} | study.names).astype("str").array
    if (probabilities := study.description.probabilities) is not None:
        labels = labels_of(study.chosen.fit)
        added["cluster_probability"] = np.where(labels == NOISE, np.nan, probabilities[np.arange(len(labels)), labels])
    added["cluster_silhouette"] = study.widths
    added["cluster_confidence"] = np.full(len(objects), np.nan) if stability is None else stability["confidence"].values
    if study.description.reversed is not None:
        added["reversed"] = study.description.reversed
    if objects.kind != "cases":
        return _with_keys(study, added)
    by_row = pd.DataFrame(added, index=objects.names - 1, copy=False)
    if unfitted is not None:
        by_row = pd.concat([by_row, unfitted.filter(list(added)).set_axis(unfitted.index - 1)])
    return annotated(study.table, by_row.reindex(range(len(study.table.cells))))


def labels_table(study: Study) -> pd.DataFrame:
    columns = {
        name: renumbered(fitted.labels_in_table_order(value), study.numbers(fitted, value).astype(np.int16))
        for name, fitted, value in study.solutions()
    }
    return pd.DataFrame(_keys(study, columns) | columns, copy=False)


def probabilities_table(study: Study) -> pd.DataFrame | None:
    if (probabilities := study.description.probabilities) is None:
        return None
    numbers = study.numbering.numbers
    return _with_keys(study, {f"p{numbers[c]}": probabilities[:, c] for c in np.argsort(numbers)})


def _numbered(prefix: str, values: Floats) -> dict[str, Floats]:
    return {f"{prefix}{j}": column for j, column in enumerate(values.T, start=1)}


def ordination_table(study: Study) -> pd.DataFrame | None:
    description = study.description
    columns: dict[str, Floats] = {}
    if description.map is not None:
        columns |= _numbered(
            "mds",
            description.map["coordinates"].values if description.coordinates is None else description.coordinates,
        )
    if description.components is not None:
        columns |= _numbered("pc", description.components["scores"].values)
    return _with_keys(study, {"cluster": study.clusters, **columns}) if columns else None


def loadings_table(study: Study) -> pd.DataFrame | None:
    if study.description.components is None or study.objects.kind != "cases":
        return None
    columns = study.chosen.space.columns
    names = feature_names([column.name for column in columns], [column.period or 0.0 for column in columns])
    return pd.DataFrame({"variable": names, **_numbered("pc", study.description.components["loadings"].values)})


def merges_table(study: Study) -> pd.DataFrame | None:
    """The chosen tree, with each leaf numbered by its line in labels.csv."""
    if study.chosen.tree is None:
        return None
    merges, n = study.chosen.tree.values, len(study.objects)
    nodes = np.r_[study.objects.lines, np.arange(n, 2 * n - 1)]
    left, right = np.sort(nodes[merges[:, :2].astype(np.int64)], axis=1).T
    return pd.DataFrame({"left": left, "right": right, "height": merges[:, 2], "size": merges[:, 3].astype(np.int64)})


def dissimilarity_table(study: Study) -> pd.DataFrame | None:
    if study.description.matrix is None:
        return None
    objects = study.objects
    names = objects.names[objects.order]
    header = [str(name) for name in names]
    table = pd.DataFrame(
        study.description.matrix.values[np.ix_(objects.order, objects.order)], columns=header, copy=False
    )
    table.insert(0, free_name(objects.key_column, header), names)
    return table
