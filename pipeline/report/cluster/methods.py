"""The methods paragraph, from the settings that were used."""

from partita.pipeline.report.cluster.pictures import has_optimal_order
from partita.pipeline.report.cluster.view import View
from partita.pipeline.report.parts import joined, sentences
from partita.pipeline.report.references import Citations
from partita.pipeline.text.formatting import counted
from partita.schemas.errors import listed
from partita.stages.indices.records import RULES

_TRANSFORMS = {
    "log1p": "transformed to log(1 + x)",
    "sqrt": "square-root transformed",
    "hellinger": "Hellinger transformed",
    "presence": "reduced to presence or absence",
}
_SCALES = {
    "zscore": "standardized to z-scores",
    "range": "scaled to a range of 0 to 1",
    "robust": "standardized by their medians and median absolute deviations",
}
_ALGORITHMS = {
    "hartigan": "Hartigan & Wong 1979",
    "lloyd": "Lloyd 1982",
    "forgy": "Lloyd 1982",
    "macqueen": "MacQueen 1967",
}
_METRIC_WORKS = {"gower": ["Gower 1971"], "braycurtis": ["Bray & Curtis 1957"]}
_SAMPLED = {
    "search": "the initial search",
    "medoid": "the medoids",
    "cophenetic": "the cophenetic correlation",
    "tendency": "the tests of tendency",
    "gap": "the gap statistic",
    "verdict": "the test for clusters",
    "mds": "the map",
}
_CHOSEN_BY = {
    "named": "was the analyst's choice",
    "stability": "was the most stable, preferring solutions that were neither lopsided nor mere category splits",
    "first": "was the first listed",
}


def paragraph(view: View, cite: Citations) -> str:
    steps = (_data, _fit, _choice, _grid, _tendency, _resampling, _pictures, _samples)
    return sentences(*(step(view, cite) for step in steps))


def _data(view: View, cite: Citations) -> str:
    summary = view.summary
    if summary["kind"] == "dissimilarity":
        return f"The data were a matrix of dissimilarities between {counted(summary['objects'], 'object')}."
    dropped, filled = summary["excluded"]["rows"], sum(summary["imputed"].values())
    steps = [_TRANSFORMS.get(view.settings["cluster"]["transform"]), _SCALES.get(summary["recipe"]["scale"])]
    return sentences(
        f"The data were {counted(summary['cases'], 'case')} on {counted(summary['variables'], 'variable')}"
        + (f", after leaving out {counted(dropped, 'incomplete case')}." if dropped else "."),
        filled and f"Missing values ({filled:,}) were replaced by the median or the commonest level.",
        any(steps) and f"The variables were {joined(filter(None, steps))}.",
    )


def _dissimilarity(view: View, cite: Citations) -> str:
    name, gower = view.summary["recipe"]["metric"], view.settings["gower"]
    metric = view.metric(name)
    text = metric.title + cite(*_METRIC_WORKS.get(name, ()))
    if "minkowski_p" in metric.reads:
        text += f" of power {view.settings['cluster']['minkowski_p']:g}"
    weights = listed(f"{column} {weight:g}" for column, weight in gower["weights"].items())
    options = [
        weights and f"the weights {weights}",
        gower["log"] and f"{listed(gower['log'])} on a log scale",
        gower["asymmetric"] and f"{listed(gower['asymmetric'])} as asymmetric binary",
    ]
    if name == "gower" and gower["ordinal_scoring"] == "podani":
        options.append(f"tie-corrected ranks for ordinal variables{cite('Podani 1999')}")
    return f"{text}, with {joined(filter(None, options))}" if name == "gower" and any(options) else text


def _method(view: View, cite: Citations) -> str:
    recipe, options = view.summary["recipe"], view.settings["cluster"]
    if linkage := recipe["linkage"]:
        return view.method + cite("Ward 1963" if linkage == "ward" else "Lance & Williams 1967")
    if recipe["method"] == "pam":
        return view.method + cite("Kaufman & Rousseeuw 1990")
    if recipe["method"] != "kmeans":
        return view.method
    text = (
        f"{view.method}{cite(_ALGORITHMS[options['algorithm']])}, keeping the best of "
        f"{counted(options['starts'], 'k-means++ start')}{cite('Arthur & Vassilvitskii 2007')}"
    )
    return (
        f"{text} followed by {counted(options['swaps'], 'random swap')}{cite('Fränti 2018')}"
        if options["swaps"]
        else text
    )


def _fit(view: View, cite: Citations) -> str:
    objects = "cases" if view.of_cases else f"{view.noun}s"
    compared = "" if view.summary["kind"] == "dissimilarity" else f"compared by {_dissimilarity(view, cite)}, and "
    return f"The {objects} were {compared}clustered by {_method(view, cite)}."


def _choice(view: View, cite: Citations) -> str:
    sweep, rule, height = view.sweep, view.summary["k_rule"], view.settings["cluster"]["height"]
    indices = [
        index.cited[0].format_map(view.settings["checks"]) + cite(index.cited[1])
        for index in view.indices
        if index.cited and sweep[index.name].notna().any()
    ]
    ks = sweep["k"].tolist()
    if len(ks) == 1:
        how = (
            f"The tree was cut at a height of {height:g}, which gave k = {view.k}."
            if height is not None
            else f"k was set to {view.k}."
        )
        return sentences(how, indices and f"The solution was assessed by {joined(indices)}.")
    span = f"{ks[0]} to {ks[-1]}" if len(ks) == ks[-1] - ks[0] + 1 > 2 else joined(ks)
    why = f"by {RULES[rule].picks_by}" if rule in RULES else "by the analyst" if rule == "given" else "as the smallest"
    judged = f"compared by {joined(indices)}" if indices else "fitted"
    return f"Solutions with k = {span} were {judged}; k = {view.k} was chosen {why}."


def _grid(view: View, cite: Citations) -> str:
    fitted = sum(recipe["status"] == "ok" for recipe in view.summary["recipes"].values())
    if fitted == 1:
        return ""
    return (
        f"In all, {fitted} combinations of scaling, method, dissimilarity and linkage were fitted, and compared by "
        f"the adjusted Rand index{cite('Hubert & Arabie 1985')}; the one reported "
        f"{_CHOSEN_BY[view.summary['chosen_by']]}."
    )


def _tendency(view: View, cite: Citations) -> str:
    checks, p = view.settings["checks"], view.summary["verdict"]["p"]
    return sentences(
        p is not None
        and f"The presence of clusters was tested at the {checks['significance']:g} level by a Monte Carlo "
        f"test{cite('Hope 1968')}, which compares the deepest valley in the data's density with those of "
        f"{checks['verdict']} simulated tables with a single peak (p = {p:.3g}).",
        view.summary["tendency"]["hopkins"] is not None
        and f"Clustering tendency was described by the Hopkins statistic{cite('Hopkins & Skellam 1954')} and "
        f"the Duda–Hart test{cite('Duda & Hart 1973')}.",
    )


def _resampling(view: View, cite: Citations) -> str:
    if view.summary["consensus"]["ari"] is None:
        return ""
    return (
        f"Each cluster's stability was measured as its mean best Jaccard index over "
        f"{view.summary['resamples']['refits']:,} bootstrap resamples{cite('Hennig 2007')}, and the solution "
        f"was compared with the resamples' consensus partition{cite('Fred & Jain 2005')} by the adjusted "
        f"Rand index{cite('Hubert & Arabie 1985')}."
    )


def _pictures(view: View, cite: Citations) -> str:
    mds = view.summary["mds"]
    return sentences(
        has_optimal_order(view) and f"The dendrogram's leaves were ordered optimally{cite('Bar-Joseph et al. 2001')}.",
        mds["stress"] is not None and f"The map was drawn by non-metric scaling{cite('Kruskal 1964')}.",
        mds["stress"] is None
        and mds["fit"] is not None
        and f"The map was drawn by classical scaling{cite('Gower 1966')}.",
        mds["additive_constant"]
        and f"A constant was added to make the dissimilarities Euclidean{cite('Cailliez 1983')}.",
        view.count > 1
        and view.summary["rules"]["accuracy"] is not None
        and f"The clusters were described by a pruned classification tree{cite('Breiman et al. 1984')}.",
    )


def _samples(view: View, cite: Citations) -> str:
    sampled = view.summary["sampled"]
    by_size = {size: [name for name in sampled if sampled[name] == size] for size in sampled.values()}
    return sentences(
        *(
            f"A random sample of {size:,} served for {joined(_SAMPLED.get(name, f'the {name}') for name in names)}."
            for size, names in by_size.items()
        )
    )
