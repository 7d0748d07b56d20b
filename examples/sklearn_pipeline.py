"""partita as the last step of a scikit-learn pipeline, tuned by a grid search."""

from pathlib import Path

import pandas as pd
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from partita import Clusterer

penguins = pd.read_csv(Path(__file__).with_name("penguins.csv"))
measures = penguins.filter(regex="_mm|_g")

clusterer = Clusterer(method="kmeans", scale="none", gap=0, bootstrap=0, verdict=0)
pipeline = make_pipeline(SimpleImputer(), StandardScaler(), PCA(2), clusterer)

# With no `scoring`, each k is judged by the silhouette of the rows that were held out.
search = GridSearchCV(pipeline, {"clusterer__k": [2, 3, 4]}, cv=KFold(2, shuffle=True, random_state=0))
search.fit(measures)

print(search.best_params_)
print(pd.crosstab(penguins["species"], search.predict(measures), colnames=["cluster"]))
print(search.best_estimator_[-1].result_)
