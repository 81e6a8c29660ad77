"""The page that `cyclone draw` writes, driven in a real browser."""

import re
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import pytest

import cyclone_py
from cyclone_py.report.page import page as page_of
from tests.browser import LAPTOP, PHONE, chromium, is_in_view
from tests.support import SPECS, cyclone, graph, write
from tests.test_draw import HOSTILE, LABELLED, PRINTING


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def opened(browser):
    """Opens a spec's page, which may raise no error and load nothing else."""
    page, trouble = browser.new_page(viewport=LAPTOP), []
    page.on("pageerror", lambda error: trouble.append(error))
    page.on(
        "request", lambda request: re.match(r"data:|file:.*/page.html$", request.url) or trouble.append(request.url)
    )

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
    page.select_option("#chooser", index=3)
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


def counter(declarations, updates, steps):
    body = f"{declarations} start final node A {{}} edge {{ A -> A assign {updates}; }} goal {{ check for {steps} }}"
    return write("spec.cyc", graph(body))


def press(page, key, times=1):
    for _ in range(times):
        page.keyboard.press(key)


@pytest.mark.parametrize(
    ("text", "options", "badges"),
    [
        (graph("int x = 0; start final node A {} node B {} edge { A -> A } goal { check for 1 }"), (), "pass1 warning"),
        ("option-detect=true;" + graph("start final node A {} edge { A -> A } goal { check for 1 }"), (), "pass"),
        (graph("int x = 0; start node A {} node B { x++; } edge { A -> B }"), (), "inconclusive1 warning"),
        (
            graph("start final node A {} edge { A -> A select i : int[1,9]; } goal { enumerate for 9 }"),
            ("--limit", "3"),
            "pass",
        ),
    ],
    ids=["warning", "detect", "no goal", "cut short"],
)
def test_the_page_says_what_the_command_line_says(opened, text, options, badges):
    spec = write("spec.cyc", text)
    page, run = opened(spec, *options), cyclone(spec, *options)
    said = [re.sub(r"\(\d+ msc\)", "", each) for each in (run.stdout + run.stderr).splitlines()]
    wanted = [each for each in said if each and not re.match(r"Path \d| step| +\d+  ", each)]
    assert wanted and all(each in page.text_content("#report") for each in wanted)
    assert page.text_content("#badges") == badges


def test_a_pass_with_a_warning_is_not_green(opened):
    def colour(rest):
        page = opened(write("spec.cyc", graph(f"start final node A {{}} edge {{ A -> A }} {rest}")))
        assert page.text_content("#outcome") == "pass"
        return page.locator("#outcome").evaluate("element => getComputedStyle(element).color")

    assert colour("goal { check for 1 }") != colour("node B {} goal { check for 1 }")


def test_an_enumeration_that_time_cut_short_is_not_shown_as_complete(opened):
    result = cyclone_py.check(SPECS / "dice.cyc", values=True)
    stopped = replace(result, verdict="unknown", outcome="inconclusive", reason="time ran out")
    page = opened(SPECS / "dice.cyc")
    write("page.html", page_of(result.model.core, stopped))
    page.reload()
    assert page.text_content("#outcome") == "inconclusive" and page.locator("#chooser option").count() == 4
    assert "time ran out" in page.text_content("#report") and "Total" not in page.text_content("#report")


@pytest.mark.parametrize("size", [LAPTOP, PHONE], ids=["laptop", "phone"])
def test_a_loop_s_label_is_readable_and_marked(opened, size):
    page = opened(SPECS / "mutex_bug.cyc")
    page.set_viewport_size(size)
    press(page, "End")
    assert page.text_content("#graph .node .now text") == "grab"
    label = page.locator("#graph .node .now text").first
    assert label.evaluate("text => text.getScreenCTM().a * text.getAttribute('font-size')") >= 10
    assert is_in_view(page, "#graph .node .now")


def test_each_step_shows_its_change_and_its_edge_s_source(opened):
    spec = write("spec.cyc", (SPECS / "mutex_bug.cyc").read_text().replace("{}\n", "{}" + "\n" * 60))
    page = opened(spec)
    for _ in range(6):
        press(page, "ArrowRight")
        edge = page.text_content("tr.now td:nth-child(2)").split()[0]
        assert f"edge {edge}" in page.text_content("#source .on") and edge in page.text_content("#changes")
        parts = ("#source .on", "#changes .chip", "tr.now .changed", "tr.now td", "tr.now td:nth-child(2)")
        assert [part for part in parts if not is_in_view(page, part)] == []


def test_a_change_far_to_the_right_is_scrolled_to_and_the_step_stays(opened):
    page = opened(counter("int cell[60] = 0;", "cell[59] = 1", 1))
    press(page, "End")
    assert page.text_content("#changes .chip") == "cell[59] 0 → 1"
    assert is_in_view(page, "tr.now .changed") and is_in_view(page, "tr.now td")


def test_red_begins_at_the_breach_which_stays_named(opened):
    page, seen = opened(SPECS / "wallet.cyc"), []
    for _ in range(5):
        red = page.locator("#graph .bad, #source .bad").count()
        seen.append((red, "solvent breaks at step 3" in page.text_content("#alarm")))
        press(page, "ArrowRight")
    assert seen == [(0, False)] * 3 + [(2, True)] * 2


def test_the_chooser_names_the_picks_and_agrees_with_the_table_after_back(opened):
    page = opened(SPECS / "dice.cyc")
    entries = page.locator("#chooser option").all_text_contents()
    assert [re.findall(r"die = (\d)", each) for each in entries] == [["3", "6"], ["4", "5"], ["5", "4"], ["6", "3"]]
    page.select_option("#chooser", index=2)
    page.goto("about:blank")
    page.go_back()
    assert re.findall(r"die = \d", page.input_value("#chooser")) == re.findall(r"die = \d", page.text_content("tbody"))


@pytest.mark.parametrize("base", [10**6, 10**30])
def test_the_plot_has_a_true_axis(opened, base):
    page = opened(counter(f"int x = {base};", "x++", 4))
    assert page.locator(".axis span").all_text_contents() == [str(base + 4), str(base)]
    assert page.get_attribute("#plot polyline", "points") == "0,1 1,0.75 2,0.5 3,0.25 4,0"


def test_each_plotted_variable_has_its_own_line(opened):
    page = opened(counter("int v[7] = 0;", ", ".join(f"v[{i}]++" for i in range(7)), 2))
    assert page.locator(".lane .name").all_text_contents() == [f"v[{i}] = 0" for i in range(7)]
    boxes = [line.bounding_box() for line in page.locator("#plot polyline").all()]
    assert all(upper["y"] + upper["height"] < lower["y"] for upper, lower in pairwise(boxes))


def test_a_phone_has_large_buttons_and_the_values_on_one_screen(opened):
    page = opened(SPECS / "mutex_bug.cyc")
    page.set_viewport_size(PHONE)
    page.click("#forward")
    assert all(is_in_view(page, part) for part in ("#forward", "#changes .chip", "tr.now .changed"))
    assert min(min(box["width"], box["height"]) for box in button_boxes(page)) >= 44
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    page.click("#tabs >> text=Source")
    assert is_in_view(page, "#source .on")


def button_boxes(page):
    return [button.bounding_box() for button in page.locator("button:visible").all()]


def test_a_long_run_keeps_few_rows_and_reaches_them_all(opened):
    page = opened(counter("int x = 0;", "x++", 2000))
    press(page, "End")
    assert page.locator("tr.now td").all_text_contents() == ["2000", "", "A", "2000"]
    assert page.locator("tbody tr").count() < 400


def test_machines_step_side_by_side(opened):
    page = opened(write("spec.cyc", PRINTING))
    press(page, "ArrowRight")
    assert page.locator("#graph .node.now title").all_text_contents() == [
        "User[0].Using",
        "User[1].Idle",
        "Printer.Noting",
    ]
    assert page.locator("#graph .edge.now").count() == 2 and page.locator("#source .on").count() == 2
    assert all(
        part in page.text_content("#changes") for part in ("User[0]: Idle -> Using", "Free -> Noting", "ask!(0)")
    )


def test_the_sequence_chart_s_arrows_join_the_right_lifelines(opened):
    page = opened(write("spec.cyc", PRINTING))
    boxes = {head.text_content(): head.bounding_box() for head in page.locator("#messages th").all()}

    def lifeline(x):
        return next(name for name, box in boxes.items() if abs(box["x"] + box["width"] / 2 - x) < 2)

    def message(arrow):
        box = arrow.bounding_box()
        ends = [lifeline(box["x"]), lifeline(box["x"] + box["width"])]
        return (arrow.text_content(), *(ends if "right" in arrow.get_attribute("class") else reversed(ends)))

    assert [message(arrow) for arrow in page.locator(".arrow").all()] == [
        ("ask!(0)", "User[0]", "Printer"),
        ("spool!(0)", "Printer", "spool"),
        ("spool?(0)", "spool", "Printer"),
        ("done!", "User[0]", "Printer"),
    ]


def test_a_lasso_is_marked_and_goes_round_again(opened):
    body = """start node A {} node B {} node C {} edge { A -> B } edge { B <-> C }
              property back { always eventually at A; } goal { check upto 5 }"""
    page = opened(write("spec.cyc", graph(body)))
    assert page.locator("#values .cycle td:first-child").all_text_contents() == ["2", "3"]
    assert sorted(page.locator("#graph .edge.cycle title").all_text_contents()) == ["B->C", "C->B"]
    press(page, "End")
    assert "property back is false" in page.text_content("#alarm")
    page.click("#forward")
    assert page.text_content("#position") == "step 2 of 3"


def test_a_deadlock_says_who_waits_for_what(opened):
    body = """chan a, b;
              machine P { start node A {} node B {} edge { A -> B sync a!; } edge { B -> A sync a!; } }
              machine Q { start node A {} node B {} edge { A -> B sync a?; } edge { B -> A sync b?; } }
              invariant fine { true; } goal { check upto 5 }"""
    page = opened(write("spec.cyc", graph(body)))
    press(page, "End")
    assert re.search(r"deadlock.*P at B.* a .*Q at B.* b ", page.text_content("#alarm"))
    assert page.locator("#source .bad").count() == 2
