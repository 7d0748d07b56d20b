"""A study from Python: run it, look at the clusters, and place a new penguin."""

from pathlib import Path

import pandas as pd

from partita import run

penguins = pd.read_csv(Path(__file__).with_name("penguins.csv"))
result = run(penguins)

print(result.solutions[["solution", "sizes", "score"]])
print(pd.crosstab(penguins["species"], result.labels))

newcomer = pd.DataFrame(
    {"bill_length_mm": [49.0], "bill_depth_mm": [15.2], "flipper_length_mm": [221], "body_mass_g": [5400]}
)
print(result.predict(newcomer)[["cluster", "cluster_distance", "cluster_unusual"]])
result.write("quickstart-results")
