"""What each word of the language means, in Markdown."""

from cyclone_py.syntax.keywords import RESERVED

_GRAPH = "Holds a spec: declarations, then nodes and edges or machines, then invariants and properties, then the goal."
_NODE = "A place on a path. Its body runs on each visit, if the node is marked `normal`, `start` or `final`."
_EDGE = (
    "A step between nodes: `edge { A -> B, C }`. The target `*` is every node, `+` is every other node, and `<->` "
    "goes both ways. Its fields come in the order `label`, `select`, `loop`, `where`, `sync`, `assign`, `break`."
)
_LABEL = 'A text that shows in the output: `label "pay"` on an edge. `@label:NAME` names an assert.'
_GUARD = (
    "The edge is on when this holds at its source. Edges without a guard are the *else* branch: they are on only "
    "when no guard of the node holds. Write `where true;` for a free choice."
)
_CONDITION = "What a path must look like: `A->B` occurs, `A^{2}` occurs twice, `>>1 A` is at step 1, `<<A` is last."
_REACH = "Nodes at which a path may end, besides the `final` ones."
_UNUSED = "Reserved; it cannot be a name."

KEYWORDS = {
    "graph": _GRAPH,
    "machine": (
        "Inside a graph, one of several processes that take turns; `machine M[i : D]` has an instance for each value "
        "of `D`. At the top of a file, the same as `graph`."
    ),
    "node": _NODE,
    "state": _NODE,
    "start": "Paths begin at this node, and it runs its body.",
    "final": "Paths may end at this node, and it runs its body. Machines that are all at one are not in deadlock.",
    "normal": "The node runs its body on each visit.",
    "abstract": "The node skips its body.",
    "committed": "While a machine is at this node, only steps in which such a machine takes part are on.",
    "edge": _EDGE,
    "trans": _EDGE,
    "transition": _EDGE,
    "label": _LABEL,
    "on": _LABEL,
    "select": "Picks a value each time the edge is taken: `select i : int[1,5], b : bool;`.",
    "loop": "`loop(min, max)` marks the edge that starts an iteration. The node's other edges are the exits.",
    "where": f"On an edge, its guard. {_GUARD}\n\nOn a variable, an assumption: a run that breaks it does not exist.",
    "guard": _GUARD,
    "sync": "`sync c!(v);` sends and `sync c?(x);` receives. Without a buffer, two machines take the step together.",
    "assign": "The edge's updates, run from left to right before the target's body: a list, or a `{ }` block.",
    "break": "Leaves the loops whose edges it names, which resets their counts.",
    "fair": "Properties look only at runs in which this is taken again and again if it stays enabled.",
    "strong": "With `strong fair`, this is taken again and again if it is enabled again and again.",
    "chan": "Declares channels between machines: `chan done, ask(int), c[3](bool), q(int) buffer 2;`.",
    "buffer": "Makes the channel a first-in, first-out queue of this many messages.",
    "const": "A value that never changes.",
    "typedef": "Names a range, a bool, an enum or a scalar set: `typedef int[0,3] Seat;`.",
    "record": "One object with fields: `record pump { bool running; };` gives `pump.running`.",
    "function": "`function f: int (x: int) { return x; }` runs as if it stood at the call. The result is optional.",
    "return": "Gives a function's result. It is the last statement.",
    "int": "A whole number without bounds. With `int[lo,hi]`, a write outside the limits is a fault.",
    "real": "An exact real number.",
    "bool": "`true` or `false`.",
    "enum": "One of the listed members: `enum {A, B}` has the values `#A` and `#B`.",
    "bv": "`bv[N]` is an unsigned vector of N bits, whose arithmetic wraps.",
    "scalar": "`typedef scalar[3] Pid;` declares interchangeable values, which lets a search use symmetry.",
    "string": "A string variable can be declared, but not used.",
    "true": "The bool that holds.",
    "false": "The bool that does not hold.",
    "if": "`if (p) s else s` runs one branch. A constraint binds only when its branch runs.",
    "else": "The branch of an `if` that runs when no condition holds.",
    "for": "`for (i : D) s` runs for each value of a domain, in order. `check for 5` asks for exactly that length.",
    "forall": "`forall (i : D) p` holds if `p` holds for every value of the domain.",
    "exists": "`exists (i : D) p` holds if `p` holds for some value of the domain.",
    "sum": "`sum (i : D) e` adds numbers, or counts the bools that hold.",
    "at": "`M at N` holds while that machine is at that node. Inside a machine or a plain graph, `at N` means its own.",
    "invariant": "A claim about every state of a run. `check` looks for a counterexample; `prove` covers every length.",
    "property": "A claim in temporal logic about every fair, endless run.",
    "always": "`always p` holds if `p` holds now and ever after. `assert always p;` keeps the runs on which it does.",
    "eventually": "`eventually p` holds if `p` holds now or later.",
    "next": "`next p` holds if `p` holds after one step.",
    "until": "`p until q` holds if `q` happens, and `p` holds in every state before that.",
    "leadsto": "`p leadsto q` is `always (p => eventually q)`.",
    "deadlock": "True in a state from which there is no step. Also the built-in invariant that no run gets stuck.",
    "goal": "The question: asserts and path variables, and then one `check` or `enumerate`.",
    "assert": "Keeps only the runs on which this holds at the last node. An assert is never reported as broken.",
    "some": "`assert some p;` keeps the runs on which `p` holds at some node.",
    "in": "Reads the claim only at these nodes.",
    "let": "Names a path condition, which constrains nothing until `condition` uses it.",
    "check": "Looks for one path; if there are invariants or properties, for one that breaks one of them.",
    "enumerate": "Lists every path.",
    "upto": "Every length from 1 to this one. A length counts steps.",
    "each": "One answer for each listed length.",
    "condition": _CONDITION,
    "via": _CONDITION,
    "with": "Tests only the invariants and properties that it names.",
    "reach": _REACH,
    "stop": _REACH,
    "_": "In a path condition, any node. `_[A, B]` is any but those.",
}
FUNCTIONS = {
    "fresh": "`fresh(x)` gives `x` any new value that its type and `where` allow. Only in a node's body.",
    "initial": "`initial(x)` is the value before the start node ran.",
    "prev": "`prev(x)` is the current value, despite its name. In an invariant, `old(x)` is the earlier one.",
    "old": "In an invariant, `old(x)` is the value one step earlier, and at the start the current one.",
    "one": "`one(p, q, r)` holds if exactly one of them does.",
    "len": "`len(q)` is the number of messages in a channel's buffer.",
    "abs": "`abs(x)` is the absolute value.",
    "min": "`min(a, b)` is the smaller value.",
    "max": "`max(a, b)` is the greater value.",
}
# What follows `option-`.
OPTIONS = {
    "trace": "`true` writes a trace file when the command line finds something.",
    "output": 'The format of the trace: `"trace"` or `"dot"`.',
    "precision": "The decimals of reals in a trace, from 1 to 16. The default is 5.",
    "bvdisplay": "The base in which vectors are shown: `'d'`, `'b'`, `'o'` or `'h'`.",
    "timeout": "The seconds that one search may go without an answer; 0 is no limit.",
    "detect": "`true` first tests whether the labelled asserts can hold together.",
    "deadlock": "Whether to test that no run gets stuck. The default is `true` with machines, and otherwise `false`.",
    "debug": "`true` writes the formula to a file under `log/`.",
    "log": "Accepted, and has no effect.",
}
CHECKS_WORDS = {
    "check": "`check NAME expect found { ... }` holds a submission to a goal. In a goal, it looks for one path.",
    "worth": "The points that the check earns if it passes. The default is 1.",
    "expect": "What earns the points: `found`, `none`, `proof` or `same`.",
    "found": "The goal must have a path, or with invariants a counterexample.",
    "none": "The goal must have no path, or with invariants no counterexample.",
    "proof": "The invariants and properties must hold on runs of every length.",
    "same": "The submission must show the same sequences of values as a solution.",
    "compare": '`compare "FILE" on (VARIABLES) at (NODES) upto K` names the solution, and what is looked at.',
}


def meaning(word: str, *, is_option: bool, in_checks_file: bool) -> str | None:
    if is_option:
        return OPTIONS.get(word)
    if in_checks_file and word in CHECKS_WORDS:
        return CHECKS_WORDS[word]
    return KEYWORDS.get(word) or FUNCTIONS.get(word) or (_UNUSED if word in RESERVED else None)
