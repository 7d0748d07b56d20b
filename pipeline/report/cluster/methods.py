"""The methods paragraph, from the settings that were used."""

from partita.pipeline.report.cluster.pictures import has_optimal_order
from partita.pipeline.report.cluster.view import View
from partita.pipeline.report.document import Listing
from partita.pipeline.report.parts import listing, sentences
from partita.pipeline.report.references import Citations
from partita.pipeline.text import judged
from partita.pipeline.text.formatting import counted, joined, value_range
from partita.schemas.errors import listed
from partita.stages.indices.records import RULES

_TRANSFORMS = {
    "log": "transformed to logarithms",
    "log1p": "transformed to log(1 + x)",
    "sqrt": "square-root transformed",
    "hellinger": "Hellinger transformed",
    "presence": "reduced to presence or absence",
    "centre_rows": "centred on each case's own mean",
}
_SCALES = {
    "zscore": "standardized to z-scores",
    "range": "scaled to a range of 0 to 1",
    "robust": "standardized by their medians and median absolute deviations",
}
_MAPS = {
    "classical": ("classical scaling", "Gower 1966"),
    "nonmetric": ("non-metric scaling", "Kruskal 1964"),
    "tsne": ("t-SNE", "van der Maaten & Hinton 2008"),
}
_SAMPLED = {
    "search": "the initial search",
    "medoid": "the medoids",
    "cophenetic": "the cophenetic correlation",
    "tendency": "the tests of tendency",
    "gap": "the gap statistic",
    "verdict": "the test for clusters",
    "mds": "the map",
}
_K_RULES = {"given": "by the analyst", "score": "by its score"}
_CHOSEN_BY = {
    "named": "was the analyst's choice",
    "stability": "was the most stable, preferring solutions that were neither lopsided nor mere category splits",
    "first": "was the first listed",
    "score": "had the best score",
}
_EVIDENCE: dict[str | None, str] = {
    "projection": "The strongest evidence lay in linear projections of the variables.",
    "neighbourhood": "The strongest evidence was a valley in the density along the graph of nearest neighbours.",
    "classes": "The strongest evidence was of latent classes, against tables cut from a normal copula.",
}


def paragraph(view: View, cite: Citations) -> str:
    steps = (_data, _search, _fit, _choice, _grid, _tendency, _resampling, _pictures, _weights, _samples)
    return sentences(*(step(view, cite) for step in steps))


def rerun(view: View) -> Listing | None:
    """Under auto, the settings that give the chosen solution alone."""
    lines = judged.rerun(view.summary.judge) if view.summary.judge else []
    return listing(judged.RERUN, (("", line) for line in lines), "settings")


def _data(view: View, cite: Citations) -> str:
    summary = view.summary
    if summary.kind == "dissimilarity":
        return f"The data were a matrix of dissimilarities between {counted(summary.objects, 'object')}."
    dropped = [counted(count, f"{why} case") for why, count in summary.excluded.rows_by_reason().items()]
    filled = sum(summary.imputed.values())
    transform = summary.recipe.transform if summary.account else view.settings["cluster"]["transform"]
    kept = summary.pca.clustered
    by_column = transform if isinstance(transform, dict) else {}
    steps = [
        *(
            f"{_TRANSFORMS[name]} ({listed(c for c in by_column if by_column[c] == name)})"
            for name in _TRANSFORMS
            if name in by_column.values()
        ),
        None if by_column else _TRANSFORMS.get(str(transform)),
        _SCALES.get(summary.recipe.scale),
    ]
    return sentences(
        f"The data were {counted(summary.cases or 0, 'case')} on {counted(summary.variables or 0, 'variable')}"
        + (f", after leaving out {joined(dropped)}." if dropped else "."),
        filled and f"Missing values ({filled:,}) were replaced by the median or the commonest level.",
        any(steps) and f"The variables were {joined(filter(None, steps))}.",
        kept
        and f"The first {counted(kept, 'principal component')}, with "
        f"{sum((summary.pca.explained or [])[:kept]):.0%} of the variance, took the variables' place.",
    )


def _fit(view: View, cite: Citations) -> str:
    cite.add(view.account.references)
    objects = "cases" if view.of_cases else f"{view.noun}s"
    if view.is_mixture:
        return f"The cases were clustered by {view.account.sentence}. Silhouettes and the map used {view.units}."
    cite.add(view.account.metric_references)
    compared = "" if view.summary.kind == "dissimilarity" else f"compared by {view.account.metric_sentence}, and "
    return f"The {objects} were {compared}clustered by {view.account.sentence}."


def _choice(view: View, cite: Citations) -> str:
    sweep, rule, height = view.sweep, view.summary.k_rule, view.settings["cluster"]["height"]
    indices = [
        index.cited[0].format_map(view.settings["checks"]) + cite(index.cited[1])
        for index in view.indices
        if index.cited and sweep[index.name].notna().any()
    ]
    ks, swept = sweep[view.swept].tolist(), view.swept
    if len(ks) == 1:
        how = (
            f"The tree was cut at a height of {height:g}, which gave k = {view.k}."
            if height is not None
            else f"k was {'found by the search to be' if view.summary.answer else 'set to'} {view.k}."
            if view.summary.swept == "k"
            else f"The method found {counted(view.count, 'cluster')}."
        )
        return sentences(how, indices and f"The solution was assessed by {joined(indices)}.")
    span = value_range(ks).replace("..", " to ") if ".." in value_range(ks) else joined(f"{k:g}" for k in ks)
    why = f"by {RULES[rule].picks_by}" if rule in RULES else _K_RULES.get(rule, "as the smallest")
    judged = f"compared by {joined(indices)}" if indices else "fitted"
    return f"Solutions with {swept} = {span} were {judged}; {swept} = {view.value:g} was chosen {why}."


def _search(view: View, cite: Citations) -> str:
    if (judge := view.summary.judge) is None:
        return ""
    return (
        f"A search of {counted(judge.recipes, 'combination')} of preparation and method on "
        f"{counted(judge.sample, 'case')} gave {counted(judge.candidates, 'candidate partition')}. These were weighted "
        "by their classification likelihood, separation, balance and agreement with each other, and a solution's "
        f"score is its weighted mean adjusted Rand index{cite('Hubert & Arabie 1985')} with them."
    )


def _grid(view: View, cite: Citations) -> str:
    fitted = sum(recipe.status == "ok" for recipe in view.summary.recipes.values())
    if fitted == 1:
        return ""
    return (
        f"In all, {fitted} combinations of preparation and method were fitted in full, and compared by "
        f"the adjusted Rand index{cite('Hubert & Arabie 1985')}; the one reported "
        f"{_CHOSEN_BY[view.summary.chosen_by]}."
    )


def _tendency(view: View, cite: Citations) -> str:
    checks, p = view.settings["checks"], view.summary.verdict.p
    return sentences(
        p is not None
        and f"The presence of clusters was tested at the {checks['significance']:g} level by a Monte Carlo "
        f"test{cite('Hope 1968')}, which compares how much better groups fit the data than a single peak does with "
        f"the same in {checks['verdict']} simulated tables without groups (p = {p:.3g}).",
        _EVIDENCE.get(view.summary.verdict.evidence),
        bool(view.summary.boundaries)
        and "The density of cases on each boundary between neighbouring clusters was compared with that within them.",
        view.summary.tendency.hopkins is not None
        and f"Clustering tendency was described by the Hopkins statistic{cite('Hopkins & Skellam 1954')}"
        + ("." if view.summary.tendency.duda_hart_p is None else f" and the Duda–Hart test{cite('Duda & Hart 1973')}."),
    )


def _resampling(view: View, cite: Citations) -> str:
    if view.summary.consensus.ari is None or view.summary.resamples is None:
        return ""
    return (
        f"Each cluster's stability was measured as its mean best Jaccard index over "
        f"{view.summary.resamples.refits:,} bootstrap resamples{cite('Hennig 2007')}, and the solution "
        f"was compared with the resamples' consensus partition{cite('Fred & Jain 2005')} by the adjusted "
        f"Rand index{cite('Hubert & Arabie 1985')}."
    )


def _pictures(view: View, cite: Citations) -> str:
    mds = view.summary.mds
    name, work = _MAPS[view.settings["checks"]["mds"]] if mds.fit is not None else ("", "")
    return sentences(
        has_optimal_order(view) and f"The dendrogram's leaves were ordered optimally{cite('Bar-Joseph et al. 2001')}.",
        mds.fit is not None and f"The map was drawn by {name}{cite(work)}.",
        mds.additive_constant and f"A constant was added to make the dissimilarities Euclidean{cite('Cailliez 1983')}.",
        view.count > 1
        and view.summary.rules.accuracy is not None
        and f"The clusters were described by a pruned classification tree{cite('Breiman et al. 1984')}.",
    )


def _weights(view: View, cite: Citations) -> str:
    weights = view.summary.weights
    return sentences(
        weights
        and f"The cases were weighted by {weights.column}{'' if weights.fitted else ', except in the fit itself'}, "
        f"for an effective sample size of {weights.effective_size:,.0f}{cite('Kish 1965')}.",
        "tests" in view.findings.tables
        and f"The clusters were compared on the described variables by Welch's F{cite('Welch 1951')} or χ², with "
        f"p-values adjusted for their number{cite('Holm 1979')}.",
    )


def _samples(view: View, cite: Citations) -> str:
    sampled = view.summary.sampled
    by_size = {size: [name for name in sampled if sampled[name] == size] for size in sampled.values()}
    return sentences(
        *(
            f"A random sample of {size:,} served for {joined(_SAMPLED.get(name, f'the {name}') for name in names)}."
            for size, names in by_size.items()
        )
    )
