"""The dask graph of a study, to look at or to run on a scheduler of your own."""

from collections import Counter
from pathlib import Path

import dask.threaded

from partita.pipeline import plan

planned = plan(Path(__file__).with_name("penguins.toml"), choose=3)
print(planned)

graph = planned.graph  # Nothing has been fitted yet.
print(Counter(key.partition("-")[0] for key in graph))

fits = dask.threaded.get(graph, [key for key in graph if key.startswith("fit-") and not key.endswith("-batch")])
print("Fitted k:", sorted(fit.attrs["k"] for fit in fits))
