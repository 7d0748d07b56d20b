import shutil
from contextlib import contextmanager

import pytest

from partita.pipeline.report import page_of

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
    def open_report(name, width=1100):
        result, path, events = result_of(name), tmp_path / "report.html", []
        path.write_text(page_of(result.findings, result.manifest), encoding="utf-8")
        with browser.new_page(viewport={"width": width, "height": 900}) as page:
            page.set_default_timeout(120_000)
            page.on("console", lambda message: events.append(message.text))
            page.on("pageerror", lambda error: events.append(str(error)))
            page.on("request", lambda request: events.append(request.url))
            page.goto(path.as_uri())
            page.wait_for_selector("body[data-drawn]")
            assert page.locator(".chart svg").count() == len(result.figures)
            alts = [page.locator(f"figure#{name} .chart").get_attribute("aria-label") for name in result.figures]
            assert alts == [figure.alt for figure in result.figures.values()]
            yield page
        assert events == [path.as_uri()]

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
        assert len(set(labels)) == 40
        assert page.locator("#profiles .overflowing").count() == 0


def test_a_figure_can_be_saved_from_the_page(opened):
    with opened("regression") as page:
        with page.expect_download() as download:
            page.locator("#tree .save").click()
        assert download.value.suggested_filename == "tree.svg"
        assert download.value.path().read_text(encoding="utf-8").startswith("<svg")
