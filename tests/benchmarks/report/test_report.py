import csv
import re
import shutil

import pandas as pd
import pytest

import motorpool
from benchmarks.report.findings import overlap
from curation import synthetic
from tests.making import TINY, classes, write


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser):
    """Opens a report, and fails if it asks for any other file or logs an error."""
    page, troubles = browser.new_page(), []
    page.on(
        "request",
        lambda r: r.url.startswith("data:") or r.is_navigation_request() or troubles.append(r.url),
    )
    page.on("console", lambda message: troubles.append(message.text))
    yield lambda path: page.goto(path.as_uri()) and page
    page.close()
    assert troubles == []


def test_the_page_alone_shows_scores_mistakes_and_findings(studied, visit, tmp_path):
    cell = motorpool.matrix(workspace=studied.root, **TINY).tables[0].cells[6]
    alone = shutil.copy(motorpool.report(workspace=studied.root).path, tmp_path / "alone.html")
    page = visit(alone)
    shown = page.locator(".matrix td").nth(6)
    for words in (
        f"{cell.top1:.1%}",
        f"{cell.correct} of {cell.scored} pictures",
        f"{cell.shared_classes} of {cell.test_classes} classes",
    ):
        assert words in shown.inner_text()

    shown.locator("a").click()
    details = page.locator(".cell:target")
    assert details.is_visible()
    assert f"{cell.low:.1%} to {cell.high:.1%}" in details.inner_text()
    counts = details.locator(".confusion td").all_inner_texts()
    assert sum(int(count) for count in counts if count) == cell.scored
    assert details.locator("img").count() == min(12, cell.scored - cell.correct)
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")

    assert synthetic.TRUNCATED.removeprefix("vmmrdb/") in page.locator("#rejected").inner_text()
    assert "Zorblax Quasar" in page.locator("#unknown").inner_text()
    assert page.locator("#duplicates img:visible").count() >= 4
    assert "synthetic" in page.locator("header .notice").inner_text()
    assert not re.search(r"\b(nan|None|NA)\b", page.locator("main").text_content())


def test_a_phone_needs_no_sideways_scrolling_of_the_page(studied, visit):
    page = visit(motorpool.report(workspace=studied.root).path)
    page.set_viewport_size({"width": 400, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 400


def test_labels_stay_text_in_the_page_and_in_csv(tmp_path, visit):
    labels = ["<b>x<b>", "=1+1", '"><img src=x>']
    cars = tmp_path / "cars"
    for split in ("train", "test"):
        classes(cars / split, labels, each=3)
    motorpool.ingest(cars, workspace=tmp_path / "w")
    motorpool.train("cars-official", method="probe", workspace=tmp_path / "w", **TINY)
    report = motorpool.report(workspace=tmp_path / "w").path
    page = visit(report)
    for section in ("#cells", "#unknown", "#datasets"):
        assert all(label in page.locator(section).text_content() for label in labels)
    for table in report.parent.glob("*.csv"):
        cells = [cell for row in csv.reader(table.open(encoding="utf-8-sig")) for cell in row]
        assert not any(cell.startswith("=") for cell in cells)
    assert "=1+1" in (report.parent / "per_class.csv").read_text()


def test_the_csv_holds_every_cell(studied):
    cells = [c for t in motorpool.matrix(workspace=studied.root, **TINY).tables for c in t.cells]
    table = pd.read_csv(studied.reports / "matrix.csv")
    assert table["top1"].tolist() == pytest.approx([cell.top1 for cell in cells])
    by_class = pd.read_csv(studied.reports / "per_class.csv")
    assert by_class["correct"].sum() == sum(cell.correct for cell in cells)


def test_overlap_counts_each_sources_pictures_that_have_a_copy_in_the_other():
    twins = pd.DataFrame({"copy": list("xxxyy"), "source": list("aabbb")})
    assert overlap(twins, ["a", "b", "c"]).to_numpy().tolist() == [[2, 2, 0], [1, 2, 0], [0, 0, 0]]


def test_the_report_is_written_again_only_when_something_changed(studied):
    motorpool.report(workspace=studied.root)
    assert motorpool.report(workspace=studied.root).up_to_date
    write(studied.taxonomy_file, "label,make,model\nZorblax Quasar,Zorblax,Quasar\n")
    assert (
        "every label names a known make"
        in motorpool.report(workspace=studied.root).path.read_text()
    )


def test_a_report_is_still_written_when_the_downloads_are_away(studied):
    settings = studied.settings_file.read_text()
    studied.settings_file.write_text(re.sub(r'downloads = ".*"', 'downloads = "/away"', settings))
    page = motorpool.report(workspace=studied.root).path.read_text()
    assert "has moved or changed" in page and "<img" not in page
