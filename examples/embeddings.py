"""Cluster vectors in which direction carries the meaning: here the 64 pixels of scikit-learn's images of digits."""

import pandas as pd
from sklearn.datasets import load_digits

from partita import run

pixels, digits = load_digits(return_X_y=True, as_frame=True)
result = run(pixels[:800], metric="cosine", reduce=30, method="spectral", k="2..15", mds="tsne", bootstrap=20)

print(result.summary["chosen"], f"on a map with a trustworthiness of {result.summary['mds']['fit']:.3f}")
print(pd.crosstab(result.labels.rename("cluster"), digits[:800].rename("digit")))
