"""A mixture's own figures: BIC by k and shape, and how uncertain its rows are."""

import pandas as pd

from partita.pipeline.report import parts
from partita.pipeline.report.charts.bars import MOST_WIDTHS, sorted_by_cluster
from partita.pipeline.report.charts.curves import rival_curves
from partita.pipeline.report.cluster.view import View
from partita.pipeline.report.figure import Figure
from partita.pipeline.text.formatting import joined
from partita.schemas.settings.mixture import COVARIANCES

SURE = 0.8


def bic_figure(view: View) -> Figure:
    sweep = view.sweep.set_index("k")
    by_shape = sweep.filter([f"bic_{shape}" for shape in COVARIANCES]).dropna(axis=1, how="all")
    bics = sweep[["bic"]] if by_shape.columns.empty else by_shape
    bics = bics.rename(columns=lambda name: name.partition("_")[2] or "latent classes")
    baseline, chosen = sweep["bic"].get(1), view.solution["bic"]
    against = ""
    if baseline is not None and view.k > 1:
        side = "below" if chosen < baseline else "above"
        against = f"The chosen mixture is {abs(baseline - chosen):,.0f} {side} one class, the dashed line."
    caption = parts.sentences(
        "Lower is better, and a difference over 10 is clear.",
        against or (baseline is not None and "The dashed line is one class."),
        bics.isna().any(axis=None) and "A gap is a shape without a sound fit.",
    )
    title = "BIC by k" if by_shape.columns.empty else "BIC by k and shape"
    alt = f"A curve for each of: {joined(bics)}. BIC is lowest at k = {sweep['bic'].idxmin()}."
    return Figure("bic", title, caption, alt, rival_curves(bics, "k", "BIC", (view.k, chosen), baseline, "one class"))


def certainty_figure(view: View) -> Figure | None:
    """The figure of the rows' probabilities of their own clusters, for any method that gives them."""
    clustered = view.findings.tables["clustered"]
    if "probabilities" not in view.findings.tables:
        return None
    known = clustered[["cluster", "cluster_probability"]].dropna()
    values = known["cluster_probability"].astype(float)
    by_cluster: dict[int, pd.Series] = {group: values[known["cluster"] == group] for group in view.groups}
    tips = [
        f"{view.name(group)}\nMean probability {own.mean():.2f}, {parts.percent((own < SURE).mean())} under {SURE}"
        for group, own in by_cluster.items()
    ]
    unsure = f"It is under {SURE} for {parts.percent((values < SURE).mean())} of them."
    caption = parts.sentences(
        f"The probability that each {view.noun} belongs to its own cluster, from the surest down.",
        unsure,
        len(values) > MOST_WIDTHS and f"Drawn through about {MOST_WIDTHS} evenly spaced ranks.",
        view.only_some,
    )
    spec = sorted_by_cluster({c: own.to_numpy() for c, own in by_cluster.items()}, values.mean(), tips, "Probability")
    return Figure(
        "certainty",
        "How certain the rows are",
        caption,
        f"Sorted probabilities by cluster. {unsure}",
        view.with_key(spec),
    )
