import shutil

import pytest
from playwright.sync_api import sync_playwright

FLAGS = "gpu quic background-networking component-update sync"


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if program is None:
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        flags = ["--no-first-run", *(f"--disable-{name}" for name in FLAGS.split())]
        browser = playwright.chromium.launch(executable_path=program, args=flags)
        yield browser
        browser.close()


def visit(browser, folder, width):
    """Open a page offline, and check that it asks for nothing, runs nothing, fits the screen and shows each figure."""
    page, events = browser.new_page(viewport={"width": width, "height": 800}, offline=True), []
    page.on("request", lambda request: request.url.startswith("data:") or events.append(request.url))
    page.on("console", lambda message: events.append(message.text))
    page.on("dialog", lambda dialog: events.append(dialog.dismiss()))
    page.goto((folder / "report.html").as_uri())
    assert events == [(folder / "report.html").as_uri()]
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    scales = page.evaluate("[...document.images].map(image => image.width / image.naturalWidth)")
    assert scales and all(0.6 < scale < 1.05 for scale in scales)
    return page


@pytest.mark.parametrize("width", [1280, 360])
def test_a_fits_page_wide_and_narrow(browser, fit_folder, width):
    page = visit(browser, fit_folder, width)
    finding, bars = (page.locator(name).first.bounding_box() for name in ("#findings p", "img"))
    # On a phone, what the regions are and the flagged limits leave the first screen room for the headline alone.
    first = finding if width > 1000 else page.locator("#findings p strong").first.bounding_box()
    assert first["y"] + first["height"] < 800
    assert (bars["x"] > finding["x"] + finding["width"]) == (width > 1000)
    with page.expect_download() as download:
        page.get_by_role("link", name="segregation.csv").click()
    assert download.value.suggested_filename == "segregation.csv"
    assert download.value.path().read_bytes() == (fit_folder / "segregation.csv").read_bytes()


def test_awkward_labels_are_shown_and_not_run(browser, cli, network_files, tmp_path):
    assert cli("network", *network_files, "--group", "<b>&$", "--show", "mixing", "--out", tmp_path).status == 0
    page = visit(browser, tmp_path, 360)
    assert page.title() == "Mixing by <b>&$"
    assert page.get_by_role("cell", name="<script>alert(1)</script>").count() > 0
