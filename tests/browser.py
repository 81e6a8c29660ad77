"""A real Chromium, for the tests of the viewer and of the playground."""

import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

LAPTOP, PHONE = {"width": 1366, "height": 700}, {"width": 390, "height": 740}
# Whether the element's middle is on the screen, with nothing on top of it.
_IS_IN_VIEW = """element => {
  const box = element.getBoundingClientRect();
  return element.contains(document.elementFromPoint(box.left + box.width / 2, box.top + box.height / 2));
}"""


@contextmanager
def chromium():
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if program is None:
        pytest.skip("no Chromium on PATH")
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program, args=["--disable-background-networking"])


def is_in_view(page, selector):
    return page.locator(selector).first.evaluate(_IS_IN_VIEW)
