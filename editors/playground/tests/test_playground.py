"""The built playground, driven in Chromium."""

import base64
import re
import zlib
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from cyclone_py import limits
from tests.browser import LAPTOP, PHONE, chromium, is_in_view
from tests.support import ENDLESS, ROOT, SPECS, graph
from tests.test_draw import HOSTILE, LABELLED

# Milliseconds. No test measures time; this only ends one that is stuck.
PATIENCE = 120_000
expect.set_options(timeout=PATIENCE)
TINY = graph("start node Here {} final node There {} edge { Here -> There } goal { check for 1 }")


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def context(browser, address):
    """A new user's browser, in which no page may raise an error or load anything from elsewhere."""
    context, trouble = browser.new_context(viewport=LAPTOP), []
    context.set_default_timeout(PATIENCE)
    context.on("weberror", lambda error: trouble.append(error.error))
    context.on("request", lambda request: request.url.startswith(address) or trouble.append(request.url))
    yield context
    context.close()
    assert not trouble


def visit(context, address):
    page = context.new_page()
    page.goto(address)
    page.wait_for_selector("body:not([inert])")
    return page


@pytest.fixture
def page(context, address):
    return visit(context, address)


def enter(page, text):
    page.click(".cm-content")
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.insert_text(text)


def text_of(page):
    return "\n".join(page.locator(".cm-line").all_text_contents())


def run(page, button):
    page.click(button)
    expect(page.locator("#stop")).to_be_disabled()


def link(name, packed):
    return "#" + urlencode({"name": name, "spec": base64.urlsafe_b64encode(packed).decode().rstrip("=")})


def test_check_shows_a_witness_that_steps_through_the_editor(page):
    run(page, "#check")
    expect(page.locator("#outcome")).to_have_text("fail")
    for _ in range(3):
        page.keyboard.press("ArrowRight")
    assert page.locator("tr.now td").all_text_contents() == ["3", "buy (price = 5)", "Pay", "-1"]
    assert "edge buy" in page.text_content(".cm-line.edge") and "solvent" in page.text_content(".cm-line.bad")

    enter(page, text_of(page).replace("price <= cash", "price < cash"))
    expect(page.locator("#outcome")).to_have_count(0)
    page.keyboard.press("ControlOrMeta+Enter")
    expect(page.locator("#outcome")).to_have_text("pass")


def test_each_search_has_its_button(page):
    page.select_option("#specs", label="division.cyc")
    run(page, "#prove")
    assert "Proved for runs of every length" in page.text_content("#report")
    enter(page, graph("int x = 0; start final node A {} edge { A -> A } goal { assert x == 1; check for 1 }"))
    said = {"#explain": "This alone rules out every path", "#explore": "1 state", "#cover": "edge(s)"}
    for button, words in said.items():
        run(page, button)
        assert words in page.text_content("#report")


def test_typing_gives_diagnostics_a_fix_and_a_graph(page):
    enter(page, TINY)
    expect(page.locator("#graph .node text")).to_have_text(["Here", "There"])
    enter(page, TINY.replace("-> There", "/* \U0001f600 */ -> Thre"))
    expect(page.locator(".cm-lintRange-error")).to_have_text("Thre")
    assert "did you mean 'There'" in page.text_content("#report")
    expect(page.locator("#graph .node text")).to_have_text(["Here", "There"])
    page.hover(".cm-lintRange-error")
    page.click(".cm-diagnosticAction")
    expect(page.locator("#summary")).to_be_hidden()
    assert "*/ -> There }" in text_of(page)


def test_stop_ends_a_search_in_z3_and_keeps_the_text(page):
    enter(page, TINY)
    run(page, "#check")
    enter(page, ENDLESS)
    page.click("#check")
    expect(page.locator("#status")).to_have_text(re.compile(r"check… ([2-9]|\d\d+) s"))
    # The diagnostics go on meanwhile.
    enter(page, ENDLESS + "?")
    expect(page.locator(".cm-lintRange-error")).to_have_text("?")
    run(page, "#stop")
    assert text_of(page) == ENDLESS + "?" and "Stopped" in page.text_content("#notice")
    enter(page, TINY)
    run(page, "#check")
    assert "Here->There" in page.text_content("#report")


def test_the_simulator_takes_refuses_and_undoes_steps(page):
    run(page, "#simulate")
    page.fill("#choices input", "9")
    run(page, "#choices button")
    assert "Not taken" in page.text_content("#notes") and page.text_content("#position") == "step 0 of 0"
    page.fill("#choices input", "6")
    run(page, "#choices button")
    assert page.locator("tr.now td").all_text_contents() == ["1", "buy (price = 6)", "Pay", "3"]
    run(page, "#random")
    assert page.text_content("#position") == "step 2 of 2"
    run(page, "#undo")
    assert page.text_content("#position") == "step 1 of 1"


def test_a_lesson_opens_its_specs_and_marks_its_exercise(page):
    page.click("#toggle-tutorial")
    titles = re.findall(r"(?m)^## (.*)", (ROOT / "docs" / "tutorial.md").read_text("utf-8"))
    assert page.locator("#lessons option").all_text_contents() == titles
    page.click("text=Open door.cyc")
    run(page, "#check")
    assert "Locked->Closed->Open" in page.text_content("#report") and page.is_hidden("#mark")
    page.click("text=Open 1-lights.cyc")
    run(page, "#mark")
    assert "a path that should not exist" in page.text_content("#marks")
    assert page.locator("#graph .edge.on title").all_text_contents() == ["Red->Green"]
    enter(page, (SPECS / "exercises" / "solutions" / "1-lights.cyc").read_text("utf-8"))
    run(page, "#mark")
    assert set(page.locator("#marks li span").all_text_contents()) == {"pass"}


def test_work_survives_a_reload_a_switch_and_a_second_tab(page, context, address):
    enter(page, TINY)
    page.select_option("#specs", label="dice.cyc")
    page.select_option("#specs", label="wallet.cyc")
    page.reload()
    expect(page.locator(".cm-content")).to_contain_text("Here -> There")
    enter(visit(context, address), "// from the other tab")
    expect(page.locator(".cm-content")).to_have_text("// from the other tab")
    page.once("dialog", lambda dialog: dialog.accept())
    page.click("#remove")
    assert text_of(page) == (SPECS / "wallet.cyc").read_text("utf-8")


def test_a_browser_that_cannot_store_says_so_and_keeps_the_work(context, address):
    context.add_init_script("Storage.prototype.setItem = () => { throw new DOMException('', 'QuotaExceededError'); }")
    page = visit(context, address)
    enter(page, TINY)
    page.select_option("#specs", label="dice.cyc")
    page.select_option("#specs", label="wallet.cyc")
    assert text_of(page) == TINY and "cannot store" in page.text_content("#notice")


def test_a_link_holds_the_spec_and_replaces_nothing(page):
    page.click("#new")
    enter(page, TINY + " // é\U0001f600")
    page.click("#share")
    expect(page.locator("#link")).to_be_visible()
    shared = page.input_value("#link")
    page.keyboard.press("Escape")
    enter(page, "// my later work")
    page.goto(shared)
    expect(page.locator(".cm-content")).to_contain_text("é\U0001f600")
    page.reload()
    expect(page.locator("optgroup[label='Your specs'] option")).to_have_count(2)
    page.select_option("#specs", label="untitled.cyc")
    assert text_of(page) == "// my later work"


def test_a_link_s_text_stays_text(context, address):
    name = "<img src=x onerror=alert(1)>"
    page = visit(context, address + link(name, zlib.compress(LABELLED.encode())))
    run(page, "#check")
    page.click("#forward")
    assert HOSTILE in text_of(page) and "</script><img" in page.text_content("#graph")
    assert page.text_content("#specs :checked") == f"{name}.cyc" and page.locator("img[src]").count() == 0


def test_a_damaged_or_oversized_link_is_refused(page, address):
    before = text_of(page)
    for packed in (zlib.compress(TINY.encode())[:-9], zlib.compress(b" " * (limits.FILE_BYTES + 1))):
        page.goto(address + link("bad", packed))
        expect(page.locator("#notice")).to_contain_text("cut short or damaged")
        page.click("#dismiss")
    assert text_of(page) == before and page.locator("optgroup[label='Your specs']").count() == 0


def test_a_file_opens_in_any_encoding_and_saves(page, tmp_path):
    text = TINY + " // é"
    for encoding in ("utf-16", "utf-8-sig"):
        path = tmp_path / f"{encoding}.cyc"
        path.write_bytes(text.replace("\n", "\r\n").encode(encoding))
        with page.expect_file_chooser() as asked:
            page.click("#open")
        asked.value.set_files(path)
        expect(page.locator("#specs :checked")).to_have_text(path.name)
        with page.expect_download() as saved:
            page.click("#save")
        assert (saved.value.suggested_filename, saved.value.path().read_bytes()) == (path.name, text.encode())


def test_a_phone_goes_from_the_spec_to_its_result(page):
    page.set_viewport_size(PHONE)
    run(page, "#check")
    page.click("#forward")
    assert all(is_in_view(page, part) for part in ("#outcome", "#forward", "#changes .chip", "tr.now .changed"))
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    page.click("#menu")
    page.click("#new")
    assert is_in_view(page, ".cm-line") and "Untitled" in text_of(page)
