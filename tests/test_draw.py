"""`cyclone draw`, with its page driven in a real browser."""

import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pygraphviz
import pytest
from playwright.sync_api import sync_playwright

from tests.support import SPECS, cyclone, graph, write

HOSTILE = r"</script><img src=x onerror=alert(1)> \"&amp; $title \\N"
LABELLED = graph(
    f'start node A {{}} node digraph {{}} edge {{ A -> digraph label "{HOSTILE}" }} goal {{ check for 1 }}'
)


def test_dot_shows_guards_picks_loop_bounds_and_the_witness():
    wallet, retry = (
        pygraphviz.AGraph(string=cyclone("draw", SPECS / name).stdout) for name in ("wallet.cyc", "retry.cyc")
    )
    label = wallet.get_edge("Idle", "Pay").attr["label"]
    assert all(part in label for part in ("select price : int[4,6]", "[price <= cash]", "steps 1, 3"))
    assert "loop(1, TRIES)" in retry.get_edge("Packet", "Send").attr["label"]
    assert "[else]" in retry.get_edge("Packet", "Aborted").attr["label"]


def test_a_label_stays_text_in_svg():
    assert cyclone("draw", "-", "-o", "graph.svg", stdin=LABELLED).returncode == 0
    texts = [each.text for each in ElementTree.parse("graph.svg").iter("{http://www.w3.org/2000/svg}text")]
    assert r'''"</script><img src=x onerror=alert(1)> "&"''' in [text.strip() for text in texts]


def test_a_missing_pygraphviz_gets_the_install_command():
    without = "import sys; sys.modules['pygraphviz'] = None; from cyclone_py.cli import run; run()"
    run = subprocess.run(
        [sys.executable, "-c", without, "draw", SPECS / "dice.cyc", "-o", "a.svg"], capture_output=True
    )
    assert run.returncode == 2 and b"pip install" in run.stderr and not Path("a.svg").exists()


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if program is None:
        pytest.skip("no Chromium on PATH")
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program, args=["--disable-background-networking"])


@pytest.fixture
def opened(browser):
    """Opens a spec's page, which may raise no error and load nothing else."""
    page, trouble = browser.new_page(), []
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("request", lambda request: request.url.endswith("/page.html") or trouble.append(request.url))

    def draw(spec, *options):
        assert cyclone("draw", spec, "-o", "page.html", *options).returncode == 0
        page.goto(Path("page.html").resolve().as_uri())
        return page

    yield draw
    page.close()
    assert not trouble


def test_graph_source_and_table_step_together(opened):
    page = opened(SPECS / "wallet.cyc")
    for _ in range(3):
        page.keyboard.press("ArrowRight")
    assert page.text_content("#graph .node.now title") == "Pay"
    assert "node Pay" in page.text_content("#source .now") and "invariant solvent" in page.text_content("#source .bad")
    assert page.locator("tr.now td").all_text_contents() == ["3", "buy (price = 5)", "Pay", "-1"]
    assert "solvent breaks at step 3" in page.text_content("#alarm")
    assert len(page.get_attribute("#plot polyline", "points").split()) == 5


@pytest.mark.parametrize(("target", "step"), [("#forward", 1), ("tbody tr:nth-child(3)", 2), ("#n1", 1), ("#n0", 2)])
def test_a_click_moves_to_a_step(opened, target, step):
    page = opened(SPECS / "wallet.cyc")
    page.click(target)
    assert page.text_content("#position") == f"step {step} of 4"


def test_the_chooser_offers_each_enumerated_path(opened):
    page = opened(SPECS / "dice.cyc")
    assert page.locator("#chooser option").count() == 4
    page.select_option("#chooser", "3")
    assert "die = 6" in page.text_content("tbody tr:nth-child(2)")


def test_a_label_stays_text_on_the_page(opened):
    page = opened(write("spec.cyc", LABELLED))
    assert HOSTILE in page.text_content("#source") and page.locator("img").count() == 0


def test_a_page_without_a_witness_has_no_controls(opened):
    page = opened(SPECS / "wallet.cyc", "--no-witness")
    assert page.is_visible("#n0") and not page.is_visible("#controls")


def test_the_page_follows_the_colour_scheme(opened):
    page, colours = opened(SPECS / "wallet.cyc"), set()
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        colours.add(page.evaluate("getComputedStyle(document.querySelector('#n0 text')).fill"))
    assert len(colours) == 2
