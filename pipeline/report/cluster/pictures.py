"""The dendrogram and the maps."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from partita.pipeline.report import parts
from partita.pipeline.report.charts import maps
from partita.pipeline.report.charts.curves import course, curve
from partita.pipeline.report.charts.dendrogram import crown_of, dendrogram
from partita.pipeline.report.cluster import heatmap
from partita.pipeline.report.cluster.view import View
from partita.pipeline.report.document import Block, Withheld
from partita.pipeline.report.figure import Figure
from partita.pipeline.text.formatting import counted
from partita.schemas.bands import COPHENETIC, STRESS
from partita.stages.fit.linkage.leaf_order import EXACT_LEAVES
from partita.stages.fit.linkage.records import LINKAGES

MOST_ARROWS = 12
MOST_COMPONENTS = 20


def blocks(view: View) -> Iterator[Block]:
    if "merges" in view.findings.tables:
        yield _dendrogram(view)
    yield _map(view)
    if view.of_cases:
        yield heatmap.figure(view)
    yield _scree(view)
    yield _biplot(view)


def has_optimal_order(view: View) -> bool:
    return "leaf_order" in view.findings.details and view.summary.objects <= EXACT_LEAVES


def _dendrogram(view: View) -> Figure:
    tables, recipe = view.findings.tables, view.summary.recipe
    crown = crown_of(tables["merges"], view.findings.details["leaf_order"]["leaf"].to_numpy(), view.k)
    account, linkage, n = view.account, str(recipe.linkage), view.summary.objects
    cophenetic, inversions = view.solution["cophenetic"], int(view.solution["inversions"])
    is_rooted = LINKAGES[linkage].geometric and not account.squared
    caption = parts.sentences(
        f"{linkage.capitalize()} linkage. Heights are in units of {view.units}"
        + (": the square root of the criterion." if is_rooted else "."),
        has_optimal_order(view) and "Leaves are in the order that keeps neighbours closest.",
        n > EXACT_LEAVES and f"Above {EXACT_LEAVES:,} leaves their order is not optimised.",
        np.isfinite(cophenetic) and f"Cophenetic correlation {COPHENETIC.rated(cophenetic)}.",
        inversions
        and f"The tree has {counted(inversions, 'inversion')}, where a merge is lower than the one before; "
        "those drawn have a red ring.",
        crown.tips < n
        and f"Only the top is drawn: {crown.tips} branches, equally spaced, stand for {n:,} {view.noun}s.",
        crown.is_tied_at(view.k) and "The cut falls among merges of equal height, so others would do as well.",
    )
    clusters = tables["labels"][view.summary.chosen].to_numpy()
    labels = view.object_names(crown.leaves[: crown.tips])
    spec = dendrogram(crown, clusters, view.k, labels, f"Height ({account.metric})", view.name)
    alt = f"A dendrogram of {counted(n, view.noun)}, cut into {counted(view.k, 'cluster')}."
    return Figure("dendrogram", "The dendrogram", caption, alt, view.with_key(spec))


def _cloud(view: View, prefix: str) -> tuple[maps.DrawnObjects, str]:
    """The objects on the first two axes with this prefix, and a note if thinned. A missing axis is 0."""
    ordination = view.findings.tables["ordination"]
    placed = np.flatnonzero(ordination[f"{prefix}1"].notna())
    clusters = ordination["cluster"].to_numpy()
    kept = placed[maps.evenly(clusters[placed])]
    places = ordination.iloc[kept].reindex(columns=[f"{prefix}1", f"{prefix}2"], fill_value=0.0).to_numpy(float)
    titles = {group: view.name(group) for group in np.unique(clusters[kept]).tolist()}
    note = f"Shown are {len(kept):,} of the {len(placed):,}, thinned evenly in each cluster." * (
        len(kept) < len(placed)
    )
    return maps.DrawnObjects(places, clusters[kept], view.object_names(kept), titles), note


def _fit(view: View) -> str:
    mds = view.summary.mds
    if mds.trustworthiness is not None:
        return (
            f"t-SNE keeps neighbours together, with a trustworthiness of {mds.trustworthiness:.3f} (1 is perfect). "
            "The sizes of groups and the gaps between them mean little."
        )
    dimensions = int(view.findings.tables["ordination"].columns.str.fullmatch(r"mds\d+").sum())
    space = counted(dimensions, "dimension")
    if (stress := mds.stress) is not None:
        fit = f"Non-metric scaling in {space} leaves a stress of {stress:.3f} ({STRESS.word(stress)})."
    else:
        share = ("about " if mds.estimated else "") + parts.percent(mds.fit)
        fit = f"Classical scaling in {space} holds {share} of the variation."
    return parts.sentences(
        fit,
        dimensions > 2 and "The first two are drawn.",
        (mds.negative_share or 0) >= 0.005
        and f"Negative eigenvalues, which no map can show, make up {parts.percent(mds.negative_share)}.",
        mds.additive_constant and f"{parts.value(mds.additive_constant)} was added to each dissimilarity.",
    )


def _map(view: View) -> Figure | Withheld:
    title = "The map"
    if "mds1" not in view.findings.tables.get("ordination", ()):
        return view.withheld("map", title, "mds")
    cloud, note = _cloud(view, "mds")
    is_labelled = len(cloud.labels) <= (maps.MOST_LABELS if view.of_cases else 5 * maps.MOST_LABELS)
    caption = parts.sentences(
        _fit(view),
        f"Similar {view.noun}s lie close together, but clusters that overlap here may differ on other axes.",
        view.sample_note("mds"),
        note,
    )
    spec = view.with_key(maps.scatter(cloud, ("Axis 1", "Axis 2"), is_labelled), always=True)
    return Figure("map", title, caption, f"A scatter plot of the {view.noun}s, coloured by cluster.", spec)


def _scree(view: View) -> Figure | Withheld:
    title, explained = "The scree plot", view.summary.pca.explained
    if explained is None or len(explained) < 2:
        return view.withheld("scree", title, "pca", "a single component holds all the variance")
    shares = pd.Series(explained[:MOST_COMPONENTS]).rename(lambda position: position + 1)
    caption = parts.sentences(
        f"The first two principal components hold {parts.percent(sum(explained[:2]))} of the variance.",
        len(explained) > MOST_COMPONENTS and f"Shown are the first {MOST_COMPONENTS} of {len(explained):,}.",
    )
    spec = curve(shares, "Component", "Share of the variance", shares=True, size=(480, 170))
    return Figure("scree", title, caption, course(shares, "The share of the variance", "the component"), spec)


def _biplot(view: View) -> Figure | Withheld:
    title, loadings = "The biplot", view.findings.tables.get("loadings")
    pca = view.summary.pca
    if loadings is None or "pc2" not in loadings or not (pca.explained and pca.arrow_scale):
        return view.withheld("biplot", title, otherwise="it needs two components")
    cloud, note = _cloud(view, "pc")
    ends = loadings[["pc1", "pc2"]].to_numpy()
    longest = np.argsort(-np.hypot(*ends.T), kind="stable")[:MOST_ARROWS]
    arrows = {view.label(loadings["variable"].iloc[j]): pca.arrow_scale * ends[j] for j in longest}
    titles = [f"Component {j + 1} ({parts.percent(pca.explained[j])})" for j in range(2)]
    caption = parts.sentences(
        "The rows on the first two principal components. An arrow points the way in which its variable "
        f"rises; it is the loading times {parts.value(pca.arrow_scale)}.",
        parts.thinned(len(arrows), len(loadings), "arrows, the longest", "loadings.csv"),
        note,
    )
    alt = f"A scatter plot with an arrow for each variable. The longest is that of {next(iter(arrows))}."
    return Figure(
        "biplot",
        title,
        caption,
        alt,
        view.with_key(maps.biplot(cloud, titles, arrows), always=True),
    )
