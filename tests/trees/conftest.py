import operator
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from partita.schemas.prepared import Column
from partita.schemas.settings.decision_tree import TreeSettings
from partita.stages.trees.fit import fit_tree


def _coded(frame):
    values, columns = {}, []
    for name, cells in frame.items():
        if pd.api.types.is_numeric_dtype(cells):
            values[name] = cells.to_numpy(float)
            columns.append(Column(name=name))
        else:
            levels = cells.astype("category").cat
            kind = "ordinal" if levels.ordered else "nominal"
            columns.append(Column(name=name, type=kind, levels=tuple(levels.categories)))
            values[name] = np.where(levels.codes < 0, np.nan, levels.codes + columns[-1].first_code)
    return pd.DataFrame(values, dtype=float).rename_axis("row"), columns


def _meets(frame, rule):
    met = np.ones(len(frame), bool)
    for condition in re.split(r" and (?!<)", rule):
        name, verb, rest = re.fullmatch(r"(\w+) (is|in|not in|from|(?=[<>])) ?(.*)", condition).groups()
        cells = frame[name]
        if verb == "from":
            met &= cells.between(*rest.split(" to ")).to_numpy()
        elif verb:
            met &= cells.isin(rest.strip("{}").split(", ")).to_numpy() != (verb == "not in")
        else:
            for sign, bound in map(str.split, rest.split(" and ")):
                met &= {"<": operator.lt, ">=": operator.ge}[sign](cells.to_numpy(), float(bound))
    return met


@pytest.fixture(scope="session")
def coded():
    """A frame as coded cases and their columns. Text is nominal, and an ordered Categorical is ordinal."""
    return _coded


@pytest.fixture(scope="session")
def fit():
    """Fits a tree for the column y of a frame; by default with no cross-validation."""

    def fitted(frame, **settings):
        return fit_tree(*_coded(frame), TreeSettings(**{"target": "y", "folds": 0, "prune": "none"} | settings))

    return fitted


@pytest.fixture(scope="session")
def leaf_by_rules():
    """Reads rules as a person would, and gives the position of the one rule that each row meets."""

    def leaves(frame, rules):
        met = np.array([_meets(frame, rule) for rule in rules])
        assert (met.sum(axis=0) == 1).all()
        return met.argmax(axis=0)

    return leaves


@pytest.fixture
def mixed():
    """Numbers and categories with blanks, three targets (amount, two, four) and a fold for each row."""
    return pd.read_csv(Path(__file__).with_name("mixed.csv"))
