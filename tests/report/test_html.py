import re

import pytest

from catsieve.report.drawing.html import to_fragment, to_page
from catsieve.report.formatting import visible
from tests.report.browser import DESKTOP, PAPER, PHONE, chromium, faults, opened
from tests.report.documents import DOCUMENTS, HOSTILE, MARKUP

STYLES = """selector => [...document.querySelectorAll(selector)].map(element => {
    const style = getComputedStyle(element);
    return [style.color, style.backgroundColor, style.font, style.textAlign, style.padding];
})"""


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def save(tmp_path):
    def save(html):
        path = tmp_path / "page.html"
        path.write_text(html, encoding="utf-8")
        return path

    return save


@pytest.mark.parametrize("width", [DESKTOP, PAPER, PHONE])
@pytest.mark.parametrize("name", DOCUMENTS)
def test_every_label_can_be_read_and_nothing_is_fetched(browser, save, name, width):
    assert faults(browser, save(to_page(DOCUMENTS[name])), width) == []


def test_the_check_finds_each_kind_of_fault(browser, save):
    path = save("""<!DOCTYPE html>
        <p style="width: 2em; overflow: hidden">cut_at_the_side</p>
        <p style="height: 4px; overflow: hidden">cut below</p>
        <p style="width: 2em">too_wide_for_its_box</p>
        <p style="margin-left: 2000px; width: 20em">off the page</p>
        <p style="width: 2em; overflow: auto">scrolls_on_screen_only</p>
        <p><span>under</span><span style="margin-left: -2em">over</span></p>
        <p>fine</p><img src="beside.png">""")
    on_screen = {
        "clipped: cut_at_the_side",
        "clipped: cut below",
        "overflows: too_wide_for_its_box",
        "overflows: off the page",
        "overlaps: under | over",
        f"request: {path.with_name('beside.png').as_uri()}",
    }
    assert set(faults(browser, path)) == on_screen
    assert set(faults(browser, path, PAPER)) == on_screen | {"clipped: scrolls_on_screen_only"}


def test_the_page_starts_with_the_findings_and_has_every_section(browser, save):
    document = DOCUMENTS["survey"]
    with opened(browser, save(to_page(document))) as (page, _):
        lines = [line for line in page.inner_text("body").splitlines() if line]
        assert lines[:4] == [document.title, *document.findings]
        assert page.inner_text(".headline") == document.findings[0]
        titles = page.locator("section h2").all_inner_texts()
    assert titles == [section.title for section in document.sections]


def test_bars_and_segments_are_drawn_to_scale(browser, save):
    sections = DOCUMENTS["survey"].sections
    with opened(browser, save(to_page(DOCUMENTS["survey"]))) as (page, _):
        for parts, values in [
            (page.locator("section").first.locator(".bar"), sections[0].figure.values),
            (page.locator(".stack").first.locator("div"), sections[3].figure.shares[0]),
        ]:
            widths = [part.bounding_box()["width"] for part in parts.all()]
            shares = [width / sum(widths) for width in widths]
            assert shares == pytest.approx(values / values.sum(), abs=0.002)


@pytest.mark.parametrize("render", [to_page, to_fragment])
@pytest.mark.parametrize(("name", "labels"), [("markup", MARKUP), ("hostile", HOSTILE)])
def test_users_text_stays_text(browser, save, render, name, labels):
    with opened(browser, save("\ufeff" + render(DOCUMENTS[name]))) as (page, _):
        assert page.locator("script, img, b").count() == 0
        text = page.inner_text("body")
    assert all(text.count(visible(label)) >= 6 for label in labels)


def test_a_fragment_and_its_host_do_not_restyle_each_other(browser, save):
    fragment = to_fragment(DOCUMENTS["survey"])
    own = "<div id='own'><h2>Title</h2><table class='rows'><tr><td>Cell</table></div>"
    theme = """<style>
        html { font-size: 10px } body { color: white; font: italic 20px monospace }
        .host.cell.output :is(h2, p, tr, td, th) { color: red; background: red; padding: 3em }
        </style>"""

    def styles(html, selector):
        with opened(browser, save(f"<!DOCTYPE html><body class='host cell output'>{html}")) as seen:
            return seen[0].evaluate(STYLES, selector)

    assert styles(theme + own, "#own *") != styles(own, "#own *")
    assert styles(theme + fragment, ".report *") == styles(fragment, ".report *")
    assert styles(fragment + own, "#own *") == styles(own, "#own *")


def test_big_figures_say_what_they_leave_out():
    page = to_page(DOCUMENTS["wide"])
    assert "30 of 50 rows and 30 of 50 columns" in page
    assert "question_48 (0.97)" in page
    assert "200 highest of 5,000" in page
    assert "30 classes with the largest shares, out of 40" in to_page(DOCUMENTS["crowded"])


def test_a_mix_of_many_classes_is_written_out():
    bins = to_page(DOCUMENTS["letters"]).split("Bins of x-ege")[1]
    assert len(re.findall(r'class="entry"[^>]*>(?:[\d.]+%|·)<', bins)) == 4 * 26
    assert re.search(r">0\.\d%<", bins)
    assert "· Next to none." in bins
