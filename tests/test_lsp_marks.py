"""Where an editor marks each part of a result."""

from dataclasses import replace

import cyclone_py
from cyclone_py.lsp.marks import Level, marks_of
from cyclone_py.results import Breach, ClaimResult, Doubt, DoubtKind, EdgeTaken, Move, Path, Result, Waiting

MODEL = cyclone_py.load(
    text="""graph G { chan c;
machine P { start node A {} node B {}
edge { A -> B sync c!; }
edge { B -> A sync c?; } }
machine Q { start node A {} node B {}
edge { A -> B sync c?; } }
invariant safe { true; }
invariant hard { true; }
property moves { always eventually P at A; }
}"""
).core
HANDSHAKE = [Move(machine, "A", "B", EdgeTaken(None, line, 1), {}) for machine, line in (("P", 3), ("Q", 6))]
STUCK = Path(
    nodes=["(P.A, Q.A)", "(P.B, Q.B)"],
    picks=[{}, {}],
    moves=[[], HANDSHAKE],
    broken=[Breach("deadlock", 1, 0, "no step is possible", {})],
    waiting=[Waiting("P", "B", "waits to receive on c", EdgeTaken(None, 4, 1)), Waiting("Q", "B", "has no edge", None)],
)
LASSO = Path(
    nodes=[*STUCK.nodes, STUCK.nodes[-1]],
    picks=[{}, {}, {}],
    moves=[[], HANDSHAKE, []],
    broken=[Breach("moves", 2, 9, "always eventually P at A", {}, is_property=True)],
    loop=1,
)
CLAIMS = [
    ClaimResult("safe", "proved"),
    ClaimResult("hard", "unknown", reason="time ran out"),
    ClaimResult("deadlock", "broken", STUCK),
    ClaimResult("moves", "broken", LASSO),
]
RESULT = Result("spec.cyc", "found", "fail", command="prove", claims=CLAIMS)


def test_each_claim_and_each_machine_s_edges_are_marked():
    marks = {mark.at.line: mark for mark in marks_of(RESULT, MODEL)}
    assert {line: mark.level for line, mark in marks.items()} == {
        **dict.fromkeys((1, 9), Level.BROKEN),
        **dict.fromkeys((4, 8), Level.DOUBTFUL),
        **dict.fromkeys((3, 6, 7), Level.NOTE),
    }
    assert marks[4].text == "P waits to receive on c"
    assert marks[6].text.startswith("step 1: Q")
    assert [step.at.line for step in marks[9].steps] == [3, 6]


def test_a_doubted_proof_is_not_marked_as_proved():
    doubt = Doubt(DoubtKind.NO_RUN, "no run meets the preconditions")
    marks = marks_of(replace(RESULT, claims=CLAIMS[:1], doubts=[doubt]), MODEL)
    assert [(mark.level, mark.at.line) for mark in marks] == [(Level.DOUBTFUL, 7), (Level.DOUBTFUL, 1)]
    assert "proved" not in marks[0].text
