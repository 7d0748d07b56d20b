"""Splits on other variables that mimic a node's split, for the rows in which its variable is blank."""

from math import isnan

import numpy as np

from partita.schemas.arrays import Bools, Floats, Ints
from partita.schemas.trees import Split
from partita.stages.kernel import kernel
from partita.stages.trees.problem import Problem
from partita.stages.trees.thresholds import midway


@kernel()
def _agreements(values: Floats, order: Ints, nominal: Bools, side: Ints, found: Ints) -> None:
    """For each variable: the most rows that it sends the right way, the rows below, and their side."""
    for variable in range(len(values)):
        x, rows = values[variable], order[variable]
        present = known = balance = 0
        while present < len(rows) and not isnan(x[rows[present]]):
            known += side[rows[present]] != 0
            balance += side[rows[present]]
            present += 1
        # A lead is the number of rows sent the right way less the number sent the wrong way.
        best_lead = known_below = balance_below = 0
        for i in range(present):
            known_below += side[rows[i]] != 0
            balance_below += side[rows[i]]
            if i + 1 < present and x[rows[i]] == x[rows[i + 1]]:
                continue
            if nominal[variable]:
                best_lead += abs(balance_below)
                balance_below = 0
            elif 2 <= known_below <= known - 2 and abs(2 * balance_below - balance) > best_lead:
                best_lead = abs(2 * balance_below - balance)
                found[variable, 1] = i + 1
                found[variable, 2] = 2 * balance_below - balance
        agreement = (known + best_lead) // 2
        # rpart passes over a nominal variable that disagrees on under two rows.
        found[variable, 0] = 0 if nominal[variable] and known - agreement < 2 else agreement


def _by_level(variable: int, x: Floats, side: Ints) -> Split:
    """Each level goes the way of most of its rows, and on a tie the way of most rows."""
    known = (side != 0) & ~np.isnan(x)
    codes, level = np.unique(x[known].astype(int), return_inverse=True)
    balance = np.bincount(level, side[known])
    left = np.where(balance == 0, balance.sum(), balance) < 0
    return Split(variable, left=tuple(codes[left].tolist()), right=tuple(codes[~left].tolist()))


def best_surrogates(problem: Problem, order: Ints, side: Ints, split: Split, most: int) -> list[Split]:
    """Up to `most` surrogates, best first, that agree with `split` on more rows than the majority rule does.

    `side` holds where `split` sends each row of the problem. A blank in the surrogate is a disagreement.
    """
    found = np.zeros((len(order), 3), np.int64)
    _agreements(problem.values, order, problem.nominal, side, found)
    found[split.variable] = 0
    sent = side[order[0]]
    majority = (np.count_nonzero(sent) + abs(sent.sum())) // 2
    surrogates = []
    for variable in np.argsort(-found[:, 0], kind="stable")[:most].tolist():
        agreement, below, side_below = found[variable].tolist()
        if agreement <= majority:
            break
        x, rows = problem.values[variable], order[variable]
        if problem.nominal[variable]:
            surrogates.append(_by_level(variable, x[rows], side[rows]))
        else:
            surrogates.append(Split(variable, midway(x[rows[below - 1]], x[rows[below]]), side_below < 0))
    return surrogates
