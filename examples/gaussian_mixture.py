"""A scikit-learn clusterer as a method, with the same sweep, indices and resampling as k-means."""

from pathlib import Path

from sklearn.mixture import GaussianMixture

from partita.pipeline import run

penguins = Path(__file__).with_name("penguins.csv")
result = run(penguins, method=["kmeans", GaussianMixture()], k="2..4", gap=0, bootstrap=20)
print(result)
