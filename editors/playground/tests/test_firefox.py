"""The viewer and the playground in Firefox. Playwright drives only its own build of it, so these use Marionette."""

import re
import shutil
import socket

import pytest
from marionette_driver import By
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette

from tests.support import SPECS, cyclone

PATIENCE = 120


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    assert program, "these tests need Firefox on the path"
    folder = tmp_path_factory.mktemp("firefox")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    driver = Marionette(bin=program, headless=True, port=port, workspace=str(folder), gecko_log=str(folder / "log"))
    driver.start_session()
    driver.timeout.implicit = PATIENCE
    driver.set_window_rect(width=1366, height=800)
    yield driver
    driver.quit(in_app=False, clean=True)
    driver.cleanup()


def find(firefox, selector):
    return firefox.find_element(By.CSS_SELECTOR, selector)


def test_the_drawn_page_steps_from_a_file(firefox, tmp_path):
    page = tmp_path / "page.html"
    assert cyclone("draw", SPECS / "wallet.cyc", "-o", page).returncode == 0
    firefox.navigate(page.as_uri())
    find(firefox, "#forward").click()
    find(firefox, "#forward").send_keys(Keys.ARROW_RIGHT * 2)
    assert find(firefox, "#position").text == "step 3 of 4"
    assert find(firefox, "#graph .node.now.bad text").text == "Pay"
    assert "solvent breaks at step 3" in find(firefox, "#alarm").text
    assert find(firefox, "tr.now").is_displayed() and find(firefox, "#source .bad").is_displayed()


def test_the_chooser_agrees_with_the_table_after_back(firefox, tmp_path):
    page = tmp_path / "page.html"
    assert cyclone("draw", SPECS / "dice.cyc", "-o", page).returncode == 0
    firefox.navigate(page.as_uri())
    find(firefox, "#chooser option:nth-child(3)").click()
    firefox.navigate("about:blank")
    firefox.go_back()
    chosen, table = find(firefox, "#chooser").get_property("value"), find(firefox, "#values").text
    assert re.findall(r"die = \d", chosen) == re.findall(r"die = \d", table) != []


def test_the_playground_proves_with_z3(firefox, address):
    firefox.navigate(address)
    find(firefox, "#graph svg")
    find(firefox, "option[value='Examples/division.cyc']").click()
    find(firefox, "#prove").click()
    assert find(firefox, "#outcome").text == "pass"
    assert "Proved for runs of every length" in find(firefox, "#report").text
