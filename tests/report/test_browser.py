import re
import shutil
from contextlib import contextmanager

import pytest

from partita.pipeline.report import page_of
from partita.pipeline.report.charts.colours import colour

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="Chromium is not installed")


@pytest.fixture(scope="module")
def browser():
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=OFFLINE)


@pytest.fixture
def opened(browser, result_of, tmp_path):
    """Opens a report, and at the end checks that it logged nothing and asked for nothing."""

    @contextmanager
    def open_report(name, width=1100, height=900, anchor=""):
        result, path, events = result_of(name), tmp_path / "report.html", []
        path.write_text(page_of(result.findings, result.manifest), encoding="utf-8")
        with browser.new_page(viewport={"width": width, "height": height}, has_touch=width < 600) as page:
            page.set_default_timeout(120_000)
            page.on("console", lambda message: events.append(message.text))
            page.on("pageerror", lambda error: events.append(str(error)))
            page.on("request", lambda request: events.append(request.url))
            page.goto(path.as_uri() + anchor)
            page.wait_for_selector("body[data-drawn]")
            assert page.locator(".chart .marks").count() == len(result.figures)
            alts = [page.locator(f"figure#{name} .chart").get_attribute("aria-label") for name in result.figures]
            assert alts == [figure.alt for figure in result.figures.values()]
            yield page
        assert [event.partition("#")[0] for event in events] == [path.as_uri()]

    return open_report


def middle(locator):
    locator.scroll_into_view_if_needed()
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def test_the_cut_can_be_dragged_and_stepped(opened, result_of):
    sizes = result_of("ward").solutions.set_index("k")["sizes"].str.replace(" ", " · ")
    with opened("ward") as page:
        readout = page.locator(".cut output")
        assert readout.inner_text().endswith(f"3 clusters of {sizes[3]}")
        page.locator("#dendrogram").scroll_into_view_if_needed()
        box = page.locator(".cut_marks").bounding_box()
        x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        page.mouse.move(x, y)
        page.mouse.down()
        page.mouse.move(x, y - 100, steps=4)
        page.mouse.up()
        assert readout.inner_text().endswith(f"2 clusters of {sizes[2]}")
        assert page.locator(".cut_marks").bounding_box()["y"] == pytest.approx(box["y"] - 100, abs=2)
        page.locator(".cut input").fill("6")
        assert readout.inner_text().endswith(f"6 clusters of {sizes[6]}")


def test_a_dragged_cut_outlasts_a_resize_and_recolours_the_tree(opened):
    with opened("ward") as page:
        page.locator(".cut input").fill("5")
        page.set_viewport_size({"width": 800, "height": 900})
        page.wait_for_selector('body[data-drawn="800"]')
        assert ": 5 clusters of" in page.locator(".cut output").inner_text()
        with page.expect_download() as download:
            page.locator("#dendrogram .save").dispatch_event("click")
        saved = download.value.path().read_text(encoding="utf-8")
        assert [colour(group) in saved for group in range(1, 7)] == [True] * 5 + [False]


def test_on_a_phone_the_first_screen_says_what_the_clusters_are_and_a_tap_names_a_point(opened):
    with opened("named", width=390, height=720) as page:
        boxes = [card.bounding_box() for card in page.locator("article").all()]
        assert len(boxes) == 3
        assert all(box["y"] + box["height"] <= 720 for box in boxes)
        assert "flipper_length_mm" in page.locator("article").nth(1).inner_text()
        for figure in ("map", "biplot"):
            for point in (0, 150, 300):
                x, y = middle(page.locator(f"#{figure} .mark-symbol path").nth(point))
                page.touchscreen.tap(x + 2, y + 2)
                tip = page.locator("#vg-tooltip-element.visible")
                assert figure == "biplot" or re.fullmatch(r"Row \d+\nCluster \d: \w+", tip.inner_text())
                assert 0 <= tip.bounding_box()["x"] <= 390 - tip.bounding_box()["width"]
        page.touchscreen.tap(*middle(page.locator("#heatmap .marks")))
        assert re.match(r"Row \d+\nCluster", page.locator("#vg-tooltip-element.visible").inner_text())
        assert page.locator("#rules .overflowing").count() == 0
        for figure in ("profiles", "stability", "silhouettes", "map", "rules"):
            assert "Gentoo" in "".join(page.locator(f"#{figure} svg text").all_text_contents())


def test_a_link_to_a_late_section_lands_on_it(opened):
    with opened("ward", anchor="#section-5") as page:
        assert page.locator("#section-5").bounding_box()["y"] == pytest.approx(44, abs=2)


def test_the_users_text_appears_as_typed_and_does_nothing(opened, typed):
    with opened("typed") as page:
        assert set(typed) <= set(page.locator("#profiles svg text").all_text_contents())
        assert [text for text in typed if text in page.locator("section").first.inner_text()] == typed
        page.mouse.move(*middle(page.locator("#map .mark-symbol path").nth(1)))
        name, cluster = page.locator("#vg-tooltip-element.visible").inner_text().splitlines()
        assert name.startswith("<b>")
        assert cluster == "Cluster 1: </script>"
        assert page.locator("img, #vg-tooltip-element *").count() == 0


@pytest.mark.parametrize("name", ["grid", "typed_blocks", "typed_tree"])
def test_it_fits_a_phone(opened, name):
    with opened(name, width=375) as page:
        assert page.evaluate("document.documentElement.scrollWidth") == 375


def test_long_names_stay_distinct_beside_fifty_clusters(opened):
    with opened("crowded") as page:
        labels = [text for text in page.locator("#profiles svg text").all_text_contents() if "…" in text]
        assert len(set(labels)) == 40 + 50
        assert page.locator("#profiles .overflowing").count() == 0


def test_a_figure_can_be_saved_from_the_page(opened):
    with opened("regression") as page:
        with page.expect_download() as download:
            page.locator("#tree .save").click()
        assert download.value.suggested_filename == "tree.svg"
        assert download.value.path().read_text(encoding="utf-8").startswith("<svg")
