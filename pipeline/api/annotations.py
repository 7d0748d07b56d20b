"""What editors complete. `python docs/reference.py` writes this from the settings and the schemas."""

# fmt: off
# ruff: noqa: E501
from collections.abc import Iterable, Mapping
from os import PathLike
from typing import TYPE_CHECKING, Any, Literal

from partita.pipeline.resources import ResourceKeywords

if TYPE_CHECKING:
    import pandas as pd


class TableAttributes:
    """The tables that a result may have."""

    agreement: "pd.DataFrame"
    """A line for each pair of finalists."""
    biclusters: "pd.DataFrame"
    case_memberships: "pd.DataFrame"
    clustered: "pd.DataFrame"
    """The table as typed, with every row in its order, and then these. In variable mode and for a given matrix there is a line for each object instead."""
    clusters: "pd.DataFrame"
    """A line for each solution and cluster. The figures from resampling are given for finalists."""
    consensus: "pd.DataFrame"
    """The cross-table of the chosen solution against the consensus of its resamples."""
    dissimilarity: "pd.DataFrame"
    leaves: "pd.DataFrame"
    loadings: "pd.DataFrame"
    """A line for each clustered variable, in case mode."""
    members: "pd.DataFrame"
    merges: "pd.DataFrame"
    """The chosen tree, as a SciPy linkage matrix. Leaves count the lines of labels.csv from 0."""
    ordination: "pd.DataFrame"
    """A line for each object: where it lies on the maps."""
    overlap: "pd.DataFrame"
    predicted: "pd.DataFrame"
    probabilities: "pd.DataFrame"
    """A line for each object, if the chosen method gives probabilities."""
    profiles: "pd.DataFrame"
    """A line for each solution, cluster, variable and level. Under auto or above 1,000 columns, for finalists only."""
    pruning: "pd.DataFrame"
    solutions: "pd.DataFrame"
    """A line for each recipe and each value that it sweeps. A method's own figures follow these columns."""
    sweep: "pd.DataFrame"
    tests: "pd.DataFrame"
    """A line for each described variable, chosen cluster and level. Clustered variables get no test."""
    variable_memberships: "pd.DataFrame"
    variables: "pd.DataFrame"
    """A line for each solution and variable, in case mode."""


class Keywords(ResourceKeywords, total=False):
    """Every setting by its key, and every table by its name."""

    seed: int | None
    """Drives every random draw."""
    bootstrap_seed: int | None
    """Drives the resamples. Default: the value of seed."""
    sample_size: int | Literal["all"] | None
    """Above this many objects, the costliest figures rest on a sample of this size; 'all' for no sampling."""
    data: Mapping[Any, Any] | None
    """Where the data is, and what its columns mean."""
    cluster: Mapping[Any, Any] | None
    """What is clustered and how. Lists for transform, scale, reduce, method, metric and linkage make a grid."""
    gower: Mapping[Any, Any] | None
    """How Gower's coefficient treats each column."""
    mixture: Mapping[Any, Any] | None
    """The classes of a mixture, and how they are fitted."""
    hdbscan: Mapping[Any, Any] | None
    """How large and how dense a cluster of HDBSCAN must be."""
    spectral: Mapping[Any, Any] | None
    """The graph of spectral clustering."""
    bicluster: Mapping[Any, Any] | None
    """Finds blocks: sets of cases that are alike on some of the variables."""
    decision_tree: Mapping[Any, Any] | None
    """Fits a classification or regression tree for one column."""
    checks: Mapping[Any, Any] | None
    """The tests, the resampling and the map. 0, false and 'none' each switch a check off."""
    output: Mapping[Any, Any] | None
    """What is written, and what the clusters are called."""
    path: str | PathLike[str] | None
    """The table, relative to the analysis file."""
    kind: Literal["table", "dissimilarity"] | None
    """A table of cases (the default), or a square or triangular matrix with names in its first column."""
    columns: str | Iterable[str] | None
    """The columns to analyse. Default: every usable column. Wherever columns are named, 'q1:q20' is a range and 'spend_*' a pattern."""
    exclude: str | Iterable[str] | None
    """Columns to leave out."""
    describe: str | Iterable[str] | None
    """Columns that are profiled by cluster but never clustered. A blank there never costs a row."""
    id: str | None
    """A column of unique names, which stands beside `row` in every output."""
    sample_weight: str | None
    """A column of sampling weights, which is never clustered. A row of weight 0 is placed, but not fitted."""
    truth: str | None
    """A column of known groups to compare the clusters with. It is never clustered, and never used to choose."""
    by: str | None
    """A column of groups. Each gets a study of its own, in a subfolder, and a line in groups.csv."""
    numeric: str | Iterable[str] | None
    """Columns of numbers, even if they look like bookkeeping or codes, or the file marks them as categories."""
    nominal: str | Iterable[str] | None
    """Columns of categories, even if coded as numbers."""
    ordinal: Mapping[Any, Any] | None
    """Ordered categories with their levels in order; [] for numeric order."""
    cyclic: Mapping[Any, Any] | None
    """Columns that wrap round, with the length of a full turn."""
    missing: Mapping[Any, Any] | None
    """Codes that mean 'no value'. [] says that a column has none, so that 999 or NA is a value there."""
    valid: Mapping[Any, Any] | None
    """Closed ranges. A value outside its range is missing."""
    recode: Mapping[Any, Any] | None
    """Values to replace, before anything else is done. '' stands for a blank."""
    incomplete: Literal["drop", "impute", "keep"] | None
    """Rows with blanks are dropped, filled in with the median or commonest level, or kept. Auto and mixtures keep them unless this is set, and Gower can."""
    least_filled: float | None
    """The share of its values that a row needs to be filled in or kept. Default: 0.5 under auto, else 0."""
    wild_rows: Literal["fit", "place"] | None
    """A few rows that lie far from all others are fitted, or only placed afterwards. Default: place under auto."""
    rating_scales: bool | None
    """Reads words such as Disagree … Agree or Never … Always as ordinal. Default: true under auto."""
    sheet: str | int | None
    """The workbook's sheet, by name or by number from 1."""
    separator: str | None
    """The character between the cells of a text file. Default: found from the file."""
    decimal: Literal[".", ","] | None
    """The decimal mark of numbers written as text. Default: found from the file."""
    encoding: str | None
    """The encoding of a text file."""
    header_row: int | None
    """The line that holds the column names, from 1; 0 if there is none. Default: found from the file."""
    footer_rows: int | None
    """Rows of totals or notes to skip at the foot of a text file or sheet; 0 says that all rows are cases."""
    mode: Literal["cases", "variables"] | Literal["biclusters"] | None
    """Whether the rows (cases) or the columns (variables) are clustered."""
    fit_on: str | Iterable[str] | None
    """The columns to fit on. The rest of data.columns are described, but still decide which rows are kept."""
    transform: Literal["none", "log", "log1p", "sqrt", "hellinger", "presence", "centre_rows"] | Mapping[Any, Any] | Iterable[Literal["none", "log", "log1p", "sqrt", "hellinger", "presence", "centre_rows"] | Mapping[Any, Any]] | None
    """log, log1p, sqrt, hellinger, presence or centre_rows, applied before scaling: one for all columns, or a table by column such as { income = 'log1p' }. Default: none."""
    scale: Literal["zscore", "range", "robust", "none"] | Iterable[Literal["zscore", "range", "robust", "none"]] | Literal["zscore", "none"] | None
    """zscore, range, robust or none. Default: zscore; none under canberra, braycurtis and hellinger."""
    reduce: int | float | Literal["none"] | Iterable[int | float | Literal["none"]] | None
    """Clusters the leading principal components: a count, or a share of the variance below 1. Default: none."""
    method: Any
    """auto, kmeans, pam, hierarchical, mixture, hdbscan or spectral. Default: auto. A linkage or a height implies hierarchical; a metric, a k-means setting or a rule in choose implies kmeans if the metric allows it, else pam."""
    metric: Any
    """The dissimilarity between objects. Default: euclidean."""
    linkage: str | Iterable[str] | None
    """How the hierarchical method joins clusters. Default: ward."""
    k: int | str | Iterable[int] | None
    """The numbers of clusters to try: 3, '2..10' or [2, 4, 8]. Default: 2..10, as far as the data allows; auto goes further."""
    choose: int | str | None
    """What picks k: a rule, a k, or a solution's name. Default: the judge under auto or in a grid, and else the method's own rule, usually silhouette."""
    height: float | None
    """Cuts a tree at this height, in place of k."""
    gini: float | None
    """How unequal in size the genie linkage lets clusters become. 1 gives single linkage."""
    minkowski_p: float | None
    """The power of the Minkowski metric."""
    algorithm: Literal["hartigan", "lloyd", "forgy", "macqueen"] | None
    """The k-means algorithm; forgy is another name for lloyd."""
    starts: int | None
    """The k-means++ starts, of which the best is kept."""
    iterations: int | None
    """The most passes over the cases in one k-means run."""
    swaps: int | None
    """Trials of random swap on each reported k-means solution."""
    weights: Mapping[Any, Any] | None
    """The weight of a column. Default: 1."""
    asymmetric: str | Iterable[str] | None
    """Yes/no columns in which a shared absence does not count. Of two codes, the higher is presence."""
    log: str | Iterable[str] | None
    """Columns that are compared on their logarithms; on log(1 + x) if they hold a 0."""
    ordinal_scoring: Literal["codes", "podani"] | None
    """Ordinal columns are compared by level number, or by Podani's tie-corrected ranks."""
    covariance: Literal["spherical", "diagonal", "tied", "scaled", "full"] | Iterable[Literal["spherical", "diagonal", "tied", "scaled", "full"]] | None
    """The shapes of the classes' covariances, of which BIC picks one at each k."""
    prior: float | None
    """The rows that a weak prior lends each class, so that it cannot collapse. 0 gives plain maximum likelihood."""
    components: int | None
    """Fits this many classes, and merges those that overlap most until k clusters are left."""
    effort: Literal["thorough", "quick"] | None
    """quick tries fewer starts and stops sooner."""
    min_cluster_size: int | Iterable[int] | None
    """The fewest objects in a cluster: one value, or a list to sweep. Default: a range that suits the table."""
    min_samples: int | None
    """The neighbours by which density is judged, counting the object itself. More give more noise. Default: min_cluster_size if that is given, else 5."""
    neighbours: int | None
    """Each object is joined to this many nearest others. Fewer follow thinner shapes."""
    stability: bool | None
    """Refits `checks.bootstrap` resamples of the cases, and scores how well each block comes back."""
    f_statistics: bool | None
    """Compares each block's row and column effects with those of `checks.bootstrap` random blocks."""
    consensus: bool | None
    """Refits under `checks.bootstrap` seeds, and scores how well the runs agree. Not for BiMax."""
    overlap: bool | None
    """Writes overlap.csv: the Jaccard indices of each pair of blocks."""
    row_tree: bool | None
    """Orders the heatmap's rows by a Ward tree."""
    column_tree: bool | None
    """Orders the heatmap's columns by a Ward tree."""
    background: bool | None
    """Plaid: removes the row and column effects of the whole table first."""
    max_layers: int | None
    """Plaid: the most layers to accept."""
    row_release: float | None
    """Plaid: the share of a row's sum of squares that a layer must explain to keep the row."""
    column_release: float | None
    """Plaid: the same for a column."""
    shuffles: int | None
    """Plaid: the shuffled tables that a layer must beat. Noise passes at most once in shuffles + 1."""
    min_rows: int | None
    """BiMax: the fewest rows of a block. Spectral: a block needs more than this."""
    min_columns: int | None
    """BiMax: the fewest columns of a block. Spectral: a block needs more than this."""
    quantile: float | None
    """BiMax: a value is high if it lies above this quantile of its column."""
    order: Literal["largest", "discovery"] | None
    """BiMax: reports the blocks that cover the most new cells, or the first that the search meets."""
    delta: float | None
    """Cheng & Church: the ceiling on a block's mean squared residue, as a share of the whole table's."""
    alpha: float | None
    """Cheng & Church: lines that score this many times the block's residue are dropped in bulk."""
    spl: float | None
    """FABIA: the sparseness of the cases' loadings."""
    spz: float | None
    """FABIA: the sparseness of the variables' factors."""
    threshold: float | None
    """FABIA: a higher threshold gives blocks of more cases and fewer variables."""
    groups: int | None
    """Spectral: the number of groups of cases, and of variables."""
    vectors: int | None
    """Spectral: the pairs of singular vectors to choose from."""
    normalization: Literal["log", "irrc", "bistochastic"] | None
    """Spectral: how the effects of whole rows and columns are removed."""
    max_spread: float | None
    """Spectral: a tile is a block if its spread is under this share of the whole table's."""
    target: str | None
    """The column to predict. Categories give a classification tree, numbers a regression tree."""
    split: Literal["gini", "deviance"] | None
    """The impurity that a classification tree's splits lower. Regression uses squared error."""
    min_split: int | None
    """The fewest rows in a node that may be split."""
    min_leaf: int | None
    """The fewest rows in a leaf."""
    max_depth: int | None
    """The most splits on the way to a leaf."""
    cp: float | None
    """A split must lower the root's risk by this share."""
    folds: int | None
    """Folds of the cross-validation; at least 2, or 0 for none."""
    prune: Literal["1se", "min", "none"] | None
    """Keeps the smallest tree within a standard error of the best, the best, or the whole tree."""
    surrogates: int | None
    """The most splits on other variables that stand in where a split's own variable is blank."""
    priors: Mapping[Any, Any] | None
    """Each class's share of the population. Default: its share of the table."""
    loss: Mapping[Any, Any] | None
    """The cost of a mistake, by true class and then predicted class. Other mistakes cost 1."""
    tendency: bool | None
    """The Hopkins statistic and the Duda–Hart test."""
    gap: int | None
    """Reference samples for the gap statistic; at least 2. Under auto the default is 0."""
    bootstrap: int | None
    """Resamples, for stability and consensus alike; at least 10. Under auto the default is 40."""
    verdict: int | None
    """Null samples for the verdict on whether there are clusters at all."""
    significance: float | None
    """The level at which a test counts as significant."""
    mds: Literal["classical", "nonmetric", "tsne", "none"] | None
    """What draws the map: classical or non-metric scaling, or t-SNE, which always has two axes."""
    dimensions: int | None
    """The number of scaling axes and of principal components."""
    additive: bool | None
    """Adds Cailliez's constant before classical scaling."""
    report: bool | None
    """Writes report.html."""
    workbook: bool | None
    """Writes results.xlsx for a cluster study: the answer, the segments side by side, tests, rules and methods."""
    netcdf: bool | None
    """Writes results.nc."""
    rules: bool | None
    """Describes the chosen clusters by a classification tree, in rules.txt."""
    dissimilarity: bool | None
    """Writes the chosen recipe's matrix as dissimilarity.csv."""
    escape_formulas: bool | None
    """Puts an apostrophe before text that a spreadsheet would run as a formula."""
    match: str | PathLike[str] | TableAttributes | None
    """An earlier run's folder, or in Python its result, whose cluster numbers the chosen clusters take."""
    names: Mapping[Any, Any] | None
    """Names for the chosen clusters. Adds the column cluster_name."""
