"""`cyclone draw` to DOT and SVG."""

import re
import subprocess
import sys
from collections import Counter
from itertools import pairwise
from pathlib import Path
from xml.etree import ElementTree

import pygraphviz

from tests.support import SPECS, cyclone, graph

HOSTILE = r"</script><img src=x onerror=alert(1)> \"&amp; $title \\N"
LABELLED = graph(
    f'start node A {{}} node digraph {{}} edge {{ A -> digraph label "{HOSTILE}" }} goal {{ check for 1 }}'
)
SVG = "{http://www.w3.org/2000/svg}"


def title(element):
    return element.findtext(f"{SVG}title")


def points(text):
    return [(float(x), float(y)) for x, y in re.findall(r"(-?[\d.]+),(-?[\d.]+)", text)]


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
    texts = [each.text for each in ElementTree.parse("graph.svg").iter(f"{SVG}text")]
    assert r'''"</script><img src=x onerror=alert(1)> "&"''' in [text.strip() for text in texts]


def test_a_missing_pygraphviz_gets_the_install_command():
    without = "import sys; sys.modules['pygraphviz'] = None; from cyclone_py.cli import run; run()"
    run = subprocess.run(
        [sys.executable, "-c", without, "draw", SPECS / "dice.cyc", "-o", "a.svg"], capture_output=True
    )
    assert run.returncode == 2 and b"pip install" in run.stderr and not Path("a.svg").exists()


def test_loops_share_one_arrow_and_have_a_readable_row_each():
    assert cyclone("draw", SPECS / "mutex_bug.cyc", "-o", "graph.svg").returncode == 0
    groups = list(ElementTree.parse("graph.svg").iter(f"{SVG}g"))
    (node,), (loop,) = ([each for each in groups if title(each) == name] for name in ("Run", "Run->Run"))
    arrow_start = min(x for x, _ in points(loop.find(f"{SVG}path").get("d")))
    rows = {row.find(f".//{SVG}text").text: row for row in node.findall(f"{SVG}g")}
    boxes = [points(row.find(f".//{SVG}polygon").get("points")) for row in rows.values()]
    assert list(rows) == ["request", "look", "grab", "finish", "release"]
    assert all(x < arrow_start for box in boxes for x, _ in box)
    assert all(max(y for _, y in upper) <= min(y for _, y in lower) for upper, lower in pairwise(boxes))
    marked = [name for name, row in rows.items() if row.find(f".//{SVG}polygon").get("fill") != "#ffffff"]
    assert marked == ["request", "look", "grab"]


def test_a_label_stays_text_in_a_loop_s_row():
    spec = graph(r'start node A {} edge { A -> A label "</TD><B>\\G &lt;" }')
    assert cyclone("draw", "-", "-o", "graph.svg", stdin=spec).returncode == 0
    texts = [each.text for each in ElementTree.parse("graph.svg").iter(f"{SVG}text")]
    assert r'"</TD><B>\G &lt;"' in texts


PRINTING = """graph Printing {
  chan ask(int[0,1]), done, spool(int[0,1]) buffer 1;
  fair machine User[me : int[0,1]] {
    start node Idle {}  node Using {}
    edge { Idle -> Using sync ask!(me); }
    edge { Using -> Idle sync done!; }
  }
  machine Printer {
    int[0,1] owner = 0;
    start node Free {}  committed node Noting {}  node Busy {}
    edge { Free -> Noting sync ask?(who); assign { if (who != owner) { owner = who; } } }
    edge { Noting -> Busy sync spool!(owner); }
    edge { Busy -> Busy sync spool?(who); }
    edge { Busy -> Free where len(spool) == 0; sync done?; }
  }
  property served { always eventually User[1] at Using; }
  goal { check upto 8 }
}"""


def test_each_machine_has_a_box_with_its_syncs_and_committed_nodes():
    drawn = pygraphviz.AGraph(string=cyclone("draw", "-", "--no-witness", stdin=PRINTING).stdout)
    boxes = {each.graph_attr["label"]: {node.attr["label"] for node in each.nodes()} for each in drawn.subgraphs()}
    assert list(boxes) == ["fair User[0]", "fair User[1]", "Printer"]
    assert {"Idle", "Using"} <= boxes["fair User[1]"] and "Noting (committed)" in boxes["Printer"]
    assert "ask!(me)" in drawn.get_edge("User[1].Idle", "User[1].Using").attr["label"]
    label = drawn.get_edge("Printer.Free", "Printer.Noting").attr["label"]
    assert "ask?(who)" in label and "if (who != owner) ..." in label
    # An edge with a sync stands outside the else rule.
    assert "[else]" not in drawn.string()


def test_many_machines_stand_in_rows():
    spec = graph("machine M[i : int[1,12]] { start node A {} node B {} edge { A <-> B } }")
    assert cyclone("draw", "-", "--no-witness", "-o", "graph.svg", stdin=spec).returncode == 0
    boxes = [each for each in ElementTree.parse("graph.svg").iter(f"{SVG}g") if each.get("class") == "cluster"]
    assert list(Counter(each.find(f"{SVG}text").get("y") for each in boxes).values()) == [4, 4, 4]


def test_a_lasso_s_cycle_is_told_from_its_stem():
    body = """start node A {} node B {} node C {} final node D {} edge { A -> B } edge { B <-> C } edge { C -> D }
              property ends { eventually at D; } goal { check upto 5 }"""
    drawn = pygraphviz.AGraph(string=cyclone("draw", "-", stdin=graph(body)).stdout)
    stem, out, back, unused = (drawn.get_edge(*ends).attr for ends in ("AB", "BC", "CB", "CD"))
    assert [each["label"].split(r"\l")[0].strip() for each in (stem, out, back)] == [
        "step 1",
        "step 2 (cycle)",
        "step 3 (cycle)",
    ]
    assert out["color"] == back["color"] and len({stem["color"], out["color"], unused["color"]}) == 3
