import json
import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from scipy.cluster import hierarchy

from partita.pipeline.report.charts import maps
from partita.pipeline.report.charts.colours import colour, shape
from partita.pipeline.report.charts.dendrogram import MOST_NAMED, MOST_TIPS, crown_of, dendrogram


def data(figure, mark):
    """The data of the figure's layers with this kind of mark."""
    return [pd.DataFrame(layer["data"]["values"]) for layer in figure.spec["layer"] if layer["mark"]["type"] == mark]


def without_values(part):
    """A part of a chart, with its data reduced to the names of the fields."""
    if "mark" not in part or "data" not in part:
        return part
    return part | {"data": sorted({field for row in part["data"]["values"] for field in row})}


def merges_of(linkage):
    return pd.DataFrame(linkage, columns=["left", "right", "height", "size"]).astype(
        {"left": int, "right": int, "size": int}
    )


def test_figures_are_saved_as_svg_and_png(result_of, tmp_path, typed):
    figure = result_of("typed").figure("profiles")
    figure.save(tmp_path / "a.svg")
    figure.save(tmp_path / "a.png", ppi=72)
    assert set(typed) <= set(ElementTree.parse(tmp_path / "a.svg").getroot().itertext())
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
    assert figure._repr_svg_() == (tmp_path / "a.svg").read_text(encoding="utf-8")


def test_figures_in_one_notebook_keep_their_own_gradients(result_of):
    svgs = [result_of("typed").figure(name)._repr_svg_() for name in ("profiles", "consensus")]
    defined = [re.findall(r'<linearGradient id="(.*?)"', svg) for svg in svgs]
    assert defined == [re.findall(r"url\(#(.*?)\)", svg) for svg in svgs]
    assert len({name for (name,) in defined}) == 2


def test_what_cannot_be_had_is_refused(result_of, tmp_path):
    result = result_of("gower")
    with pytest.raises(ValueError, match="none under Gower"):
        result.figure("biplot")
    with pytest.raises(ValueError, match="Did you mean 'stability'"):
        result.figure("stabilty")
    with pytest.raises(ValueError, match=r"\.svg or \.png"):
        result.figure("map").save(tmp_path / "map.gif")


@pytest.mark.parametrize("name", ["typed", "typed_blocks", "typed_tree", "given"])
def test_the_users_text_is_only_ever_a_value(result_of, name, typed):
    for figure in result_of(name).figures.values():
        structure = json.dumps(json.loads(json.dumps(figure.spec), object_hook=without_values), ensure_ascii=False)
        assert not [text for text in typed if json.dumps(text, ensure_ascii=False)[1:-1] in structure]


def test_a_cluster_has_one_colour_everywhere(result_of):
    seen = set()
    for figure in result_of("ward").figures.values():
        discs = [layer for layer in data(figure, "circle") if "dx" in layer]
        digits = [layer for layer in data(figure, "text") if "dy" in layer and "color" in layer]
        for disc, digit in zip(discs, digits, strict=True):
            seen |= set(zip(digit["text"], disc["color"], strict=True))
    assert seen == {(group, colour(group)) for group in (1, 2, 3)}
    assert len({(colour(group), shape(group)) for group in range(1, 51)}) == 50


def test_the_profile_heatmap_shows_z_scores_and_original_means(result_of, examples):
    result = result_of("kmeans")
    table = pd.read_csv(examples / "penguins.csv")[list(result.summary["columns"])].dropna()
    z = ((table - table.mean()) / table.std()).groupby(result.labels).mean()
    _, cells = data(result.figure("profiles"), "rect")
    np.testing.assert_allclose(cells.pivot(index="x", columns="y", values="fill"), z, atol=1e-3)
    assert f"{table['body_mass_g'][result.labels == 2].mean():,.0f}" in cells["tooltip"].iloc[-1]


def test_the_map_has_every_row_on_equal_axes(result_of):
    result = result_of("kmeans")
    figure = result.figure("map")
    points = pd.concat(data(figure, "point"))
    np.testing.assert_allclose(np.sort(points["x"]), np.sort(result.ordination["mds1"]), atol=1e-3)
    x, y = (np.ptp(figure.spec["layer"][0]["encoding"][axis]["scale"]["domain"]) for axis in "xy")
    assert x / figure.spec["width"] == pytest.approx(y / figure.spec["height"])


def test_thinning_keeps_proportions_and_small_clusters():
    clusters = np.repeat([1, 2, 3], [75_000, 25_000, 4])
    assert np.bincount(clusters[maps.evenly(clusters)]).tolist() == [0, 3749, 1249, 4]


def test_ribbons_fill_their_bars(result_of):
    figure = result_of("kmeans").figure("flows")
    (ribbons,), (bars,) = data(figure, "area"), data(figure, "rect")
    assert (bars["y2"] - bars["y"]).groupby(bars["x"]).sum().tolist() == pytest.approx([342] * 4, abs=0.1)
    assert (ribbons["y2"] - ribbons["y"]).groupby(ribbons["x"]).sum().tolist() == pytest.approx([342] * 12, abs=0.1)


@pytest.mark.parametrize("n", [12, 1500])
def test_the_crown_has_the_order_and_the_cuts_of_the_whole_tree(n):
    linkage = hierarchy.linkage(np.random.default_rng(n).normal(size=(n, 2)), "average")
    order = hierarchy.leaves_list(linkage)[::-1]
    crown = crown_of(merges_of(linkage), order, 3)
    assert crown.tips == min(n, MOST_TIPS)
    assert (np.diff(np.argsort(order)[crown.leaves[: crown.tips]]) > 0).all()

    clusters = hierarchy.fcluster(linkage, 3, "maxclust")
    cuts = dendrogram(crown, clusters, 3, [""] * crown.tips, "", str)["usermeta"]["cuts"]
    for k in range(1, 12):
        sizes = [size for appears, splits, size, _ in cuts["branches"] if appears <= k < splits]
        expected = np.bincount(hierarchy.fcluster(linkage, cuts["heights"][k - 1], "distance"))[1:]
        assert sorted(sizes) == sorted(expected)


@pytest.mark.parametrize(("height", "tips"), [(1.0, MOST_NAMED), (0.0, 2)])
def test_a_chain_of_tied_merges_is_drawn_from_the_top(height, tips):
    n = 3001
    chain = np.column_stack([np.arange(1, n), np.r_[0, n : 2 * n - 2], np.full(n - 1, height), np.arange(2, n + 1)])
    crown = crown_of(merges_of(chain), np.arange(len(chain) + 1), 2)
    assert (crown.tips, crown.sizes[: crown.tips].sum()) == (tips, n)
    spec = dendrogram(crown, np.r_[np.ones(n - 1, int), 2], 2, [""] * tips, "", str)
    assert len(json.dumps(spec, allow_nan=False)) < 200_000


def test_the_outlines_cover_exactly_the_blocks_cells(result_of):
    result = result_of("sweep")
    outlines = data(result.figure("heatmap"), "rect")[-len(result.biclusters) :]
    areas = [((each["x2"] - each["x"]) * (each["y2"] - each["y"])).sum() for each in outlines]
    assert areas == result.biclusters["cells"].tolist()
