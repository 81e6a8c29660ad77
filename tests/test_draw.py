"""`cyclone draw` to DOT and SVG."""

import re
import subprocess
import sys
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
    (loops,) = (each for each in ElementTree.parse("graph.svg").iter(f"{SVG}g") if title(each) == "Run->Run")
    (arrow,) = loops.findall(f"{SVG}path")
    arrow_end = max(x for x, _ in points(arrow.get("d")))
    rows = {row.find(f".//{SVG}text").text: row for row in loops.findall(f"{SVG}g")}
    boxes = [points(row.find(f".//{SVG}polygon").get("points")) for row in rows.values()]
    assert list(rows) == ["request", "look", "grab", "finish", "release"]
    assert all(x >= arrow_end for box in boxes for x, _ in box)
    assert all(max(y for _, y in upper) <= min(y for _, y in lower) for upper, lower in pairwise(boxes))
    marked = [name for name, row in rows.items() if row.find(f".//{SVG}polygon").get("fill") != "#ffffff"]
    assert marked == ["request", "look", "grab"]


def test_a_label_stays_text_in_a_loop_s_row():
    spec = graph(r'start node A {} edge { A -> A label "</TD><B>\\G &lt;" }')
    assert cyclone("draw", "-", "-o", "graph.svg", stdin=spec).returncode == 0
    texts = [each.text for each in ElementTree.parse("graph.svg").iter(f"{SVG}text")]
    assert r'"</TD><B>\G &lt;"' in texts
