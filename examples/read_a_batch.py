"""Reads what `batch_by_group.py` wrote, as a later step of a nightly job would: with pandas alone."""

from pathlib import Path

import pandas as pd

folder = Path("islands")
groups = pd.read_csv(folder / "groups.csv", dtype={"group": str, "folder": str}, keep_default_na=False)
finished = groups[groups["status"] == "ok"]
penguins = pd.concat(pd.read_csv(folder / name / "clustered.csv") for name in finished["folder"])

print(finished[["group", "k", "stability"]].to_string(index=False))
print(pd.crosstab([penguins["island"], penguins["cluster"]], penguins["species"]))
