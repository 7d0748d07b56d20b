"""The six stages as plain functions, with no graph, cache or files."""

from pathlib import Path

import pandas as pd

from partita.schemas.recipe import FitOptions
from partita.stages.dissimilarity.measure import dissimilarity
from partita.stages.fit.partition import fit
from partita.stages.indices.internal import indices
from partita.stages.ordination.classical import classical_scaling
from partita.stages.prepare.cases import prepare
from partita.stages.prepare.scaling import analysis_matrix
from partita.stages.resampling.bootstrap import resample
from partita.stages.resampling.stability import stability

penguins = pd.read_csv(Path(__file__).with_name("penguins.csv"))
prepared = prepare(penguins)
d = dissimilarity(analysis_matrix(prepared.cases, scale="range"), "manhattan")

options = FitOptions(method="pam")
fits = fit(d, range(2, 6), options)
silhouettes = [judged.attrs["silhouette"] for judged in indices(d, fits)]
best = fits[silhouettes.index(max(silhouettes))]
print("k =", best.attrs["k"])
print("stability:", stability([resample(d, best, options)])["stability"].values.round(2))
print("the map's fit:", round(classical_scaling(d).attrs["fit"], 2))

# The stages work on sorted cases. A fit's coordinate is the table's row number.
print(best["cluster"].to_series().sort_index().head())
