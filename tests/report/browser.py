"""Open a page in headless Chromium, and list what a reader would find wrong with it.

with chromium() as browser:
    assert faults(browser, path, width=PHONE) == []
"""

import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest

DESKTOP, PAPER, PHONE = 1200, 688, 375  # PAPER is A4 less its margins.

_FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-sync"]
_FIND_FAULTS = Path(__file__).with_name("layout_faults.js").read_text(encoding="utf-8")


@contextmanager
def chromium():
    """The Chromium on PATH. Skips the test where there is none."""
    found = map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])
    if (executable := next(filter(None, found), None)) is None:
        pytest.skip("Chromium is not on PATH")
    api = pytest.importorskip("playwright.sync_api")
    with (
        api.sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=executable, args=_FLAGS) as browser,
    ):
        yield browser


@contextmanager
def opened(browser, path, width=DESKTOP):
    """The loaded page, and the other addresses that it asked for. None of them is fetched."""
    address, requests = Path(path).resolve().as_uri(), []

    def refuse(route):
        requests.append(route.request.url)
        route.abort()

    # The page's own policy would hide its requests from this check.
    with browser.new_page(viewport={"width": width, "height": 800}, bypass_csp=True) as page:
        page.route(lambda url: url != address, refuse)
        page.emulate_media(media="print" if width == PAPER else "screen")
        page.goto(address)
        yield page, requests


def faults(browser, path, width=DESKTOP):
    """Each text that is clipped, overflows or overlaps another, and each request."""
    with opened(browser, path, width) as (page, requests):
        return [*page.evaluate(_FIND_FAULTS), *(f"request: {url}" for url in requests)]
