"""The commands of `cyclone lsp` that search, and the marks that they leave."""

import asyncio
import os
import signal
import sys
from pathlib import Path

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException

from tests.editor import running_editor
from tests.support import ENDLESS, graph, write

ERROR, WARNING, NOTE = list(types.DiagnosticSeverity)[:3]
COUNTER = graph("""int n = 0;
start node A {}  final node B {}
edge { A -> A where n < 5; assign n++; }
edge { A -> B where n >= 2; }
edge { B -> B }
invariant small { n < 2; }
invariant positive { n >= 0; }
goal { check upto 3 }""")
STUCK = graph("""chan c;
machine P { start node A {} node B {} edge { A -> B sync c!; } edge { B -> A sync c?; } }
machine Q { start node A {} node B {} edge { A -> B sync c?; } edge { B -> A sync c?; } }
property moves { always eventually P at A; }
goal { check upto 3 }""")
needs_proc = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


@pytest.fixture(scope="module")
def editor():
    with running_editor() as running:
        yield running


def marks(editor, severity):
    return {editor.text_in(each.range): each for each in editor.diagnostics() if each.severity == severity}


def test_check_marks_the_claim_and_the_edges_until_the_text_changes(editor):
    editor.open(COUNTER)
    answer = editor.run("check")
    assert (answer["outcome"], answer["verdict"]) == ("fail", "found")
    assert "A->A->A->B" in answer["report"]
    assert editor.messages[-1].type == types.MessageType.Error
    assert list(marks(editor, ERROR)) == ["small"]
    claim = marks(editor, ERROR)["small"]
    assert "n = 2" in claim.message
    assert [each.location.range.start.line for each in claim.related_information] == [3, 3, 4]
    assert {text: each.message for text, each in marks(editor, NOTE).items()} == {
        "edge { A -> A where n < 5; assign n++; }": "step 1: A->A\nstep 2: A->A",
        "edge { A -> B where n >= 2; }": "step 3: A->B",
    }
    editor.change(COUNTER + "\n")
    assert editor.diagnostics() == []


def test_a_fault_is_marked(editor):
    editor.open(COUNTER.replace("int n", "int[0,1] n"))
    assert editor.run("check")["verdict"] == "fault"
    assert "outside int[0,1]" in marks(editor, ERROR)["n"].message


def test_prove_marks_each_claim(editor):
    editor.open(COUNTER)
    assert editor.run("prove")["outcome"] == "fail"
    assert list(marks(editor, ERROR)) == ["small"]
    assert "proved" in marks(editor, NOTE)["positive"].message


def test_a_deadlock_marks_who_waits(editor):
    editor.open(STUCK.replace("property moves", "invariant any { true; } // "))
    assert editor.run("check")["outcome"] == "fail"
    assert "deadlock" in marks(editor, ERROR)["G"].message
    assert set(marks(editor, NOTE)) == {"edge { A -> B sync c!; }", "edge { A -> B sync c?; }"}
    waiting = [each for each in editor.diagnostics() if each.severity == WARNING and "waits" in each.message]
    assert [each.range.start.line for each in waiting] == [2, 3]


def test_a_lasso_marks_its_property(editor):
    editor.open("option-deadlock = false;" + STUCK)
    assert editor.run("check")["outcome"] == "fail"
    assert list(marks(editor, ERROR)) == ["moves"]


def test_a_pass_that_was_not_earned_is_not_shown_as_one(editor):
    editor.open(graph("int n = 0; start node A {} node B { n = 9; } edge { A -> B } invariant low { n < 5; }"))
    assert editor.run("prove")["outcome"] == "inconclusive"
    assert editor.messages[-1].type == types.MessageType.Warning
    assert marks(editor, NOTE) == {}


def test_a_spec_with_errors_is_not_checked(editor):
    problems = editor.open(COUNTER.replace("n++", "m++"))
    assert editor.run("check")["outcome"] == "error"
    assert editor.diagnostics() == problems


def test_the_searches_are_code_actions(editor):
    editor.open(COUNTER)
    anywhere = types.Range(types.Position(1, 0), types.Position(1, 0))
    assert [each.title for each in editor.actions(anywhere)] == ["Check this file", "Prove this file"]
    assert editor.actions(anywhere, only=["quickfix"]) == []


def test_a_search_has_a_time_limit(editor):
    editor.open(ENDLESS)
    assert editor.run("check", 0.2)["verdict"] == "unknown"
    with pytest.raises(JsonRpcException, match="number of seconds"):
        editor.run("check", "soon")


def searches(editor, count):
    """The server's search processes, once there are so many."""
    server = editor.client._server.pid

    def running():
        children = Path(f"/proc/{server}/task/{server}/children").read_text().split()
        return [int(child) for child in children if b"spawn_main" in command_of(child)]

    return until(editor, lambda: len(running()) == count) and running()


def command_of(process):
    try:
        return Path(f"/proc/{process}/cmdline").read_bytes()
    except OSError:
        return b""


def until(editor, condition):
    async def poll():
        while not condition():
            await asyncio.sleep(0.02)
        return True

    return editor.wait(poll())


@needs_proc
@pytest.mark.parametrize("how", ["edit", "close", "stop", "cancel"])
def test_a_search_blocks_nothing_and_can_be_ended(editor, how):
    editor.open(ENDLESS)
    answer = editor.start("check", 0, msg_id="endless")
    assert searches(editor, 1)
    assert "int x" in editor.hover("{ |x > 0")
    assert not answer.done()
    if how == "cancel":
        editor.client.cancel_request(types.CancelParams("endless"))
        with pytest.raises(JsonRpcException, match="cancel"):
            editor.wait(answer)
    else:
        {"edit": lambda: editor.change(COUNTER), "close": editor.close, "stop": lambda: editor.run("stop")}[how]()
        assert editor.wait(answer) is None
    assert searches(editor, 0) == []


@needs_proc
def test_a_search_that_dies_is_inconclusive(editor):
    editor.open(ENDLESS)
    answer = editor.start("check", 0)
    os.kill(searches(editor, 1)[0], signal.SIGKILL)
    assert editor.wait(answer)["outcome"] == "inconclusive"


@needs_proc
def test_a_search_ends_with_its_server():
    with running_editor() as editor:
        editor.open(ENDLESS)
        answer = editor.start("check", 0)
        (search,) = searches(editor, 1)
        editor.client._server.kill()
        with pytest.raises(RuntimeError, match="exited"):
            editor.wait(answer)
        assert until(editor, lambda: editor.client.stopped and not command_of(search))


def test_a_search_loads_nothing_from_the_current_folder(tmp_path):
    for name in ("pickle", "signal", "z3"):
        write(f"{name}.py", "open('loaded', 'w')")
    with running_editor(folder=tmp_path) as editor:
        editor.open(COUNTER)
        assert editor.run("check")["outcome"] == "fail"
    assert not Path("loaded").exists()
