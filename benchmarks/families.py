"""Specs that use the extensions, which Cyclone 1.10 cannot read."""

import re
from pathlib import Path

SPECS = Path(__file__).parent.parent / "specs"


def resized(name: str, size: int) -> str:
    """One of the example specs, with another value for its constant N."""
    return re.sub(r"const int N = \d+;", f"const int N = {size};", (SPECS / f"{name}.cyc").read_text())


def workers(size: int, *, is_scalar: bool) -> str:
    """Processes that each go through three stages of their own work, then queue for a lock."""
    return f"""// expect: none
graph Workers {{
  typedef {f"scalar[{size}]" if is_scalar else f"int[0,{size - 1}]"} Pid;
  const int WAITING = 3, INSIDE = 4, LEAVING = 5;
  int[0,5] stage[Pid] = 0;
  bool locked = false;
  start final node Run {{}}
  edge work {{ Run -> Run select p : Pid; where stage[p] < WAITING; assign stage[p]++; }}
  edge grab {{
    Run -> Run select p : Pid; where stage[p] == WAITING && !locked; assign locked = true, stage[p] = INSIDE;
  }}
  edge finish {{ Run -> Run select p : Pid; where stage[p] == INSIDE; assign stage[p] = LEAVING; }}
  edge release {{ Run -> Run select p : Pid; where stage[p] == LEAVING; assign locked = false, stage[p] = 0; }}
  invariant exclusive {{ (sum (p : Pid) stage[p] >= INSIDE) <= 1; }}
  goal {{ check upto {4 * size} }}
}}"""


def wide_select(values: int) -> str:
    """Three picks that must add up to a total near the top of what they can."""
    return f"""// expect: found
graph Picks {{
  int total = 0;
  start final node A {{}}
  edge {{ A -> A select i : int[1,{values}]; where i % 2 == {values % 2}; assign total += i; }}
  goal {{ assert total == {3 * values - 2}; check upto 5 }}
}}"""


def sorting(size: int) -> str:
    """Odd-even transposition sorts any unbounded inputs."""
    return f"""// expect: none
graph Sort {{
  int a[{size}];
  int round = 0, held = 0;
  start node Next {{}}
  normal node Pass {{
    for (i : int[0,{size - 2}])
      if (i % 2 == round % 2 && a[i] > a[i + 1]) {{ held = a[i]; a[i] = a[i + 1]; a[i + 1] = held; }}
    round++;
  }}
  final node Done {{}}
  edge {{ Next -> Pass loop({size}); }}
  edge {{ Pass -> Next }}
  edge {{ Next -> Done }}
  invariant sorted {{ forall (i : int[0,{size - 2}]) a[i] <= a[i + 1]; }} in (Done)
  goal {{ check for {2 * size + 1} }}
}}"""


def long_count(length: int) -> str:
    return f"""// expect: found
graph Count {{
  int n = 0;
  start node A {{}}
  final node B {{}}
  edge {{ A -> A loop({length - 1}); assign n++; }}
  edge {{ A -> B }}
  goal {{ assert n == {length - 1}; check upto {length} }}
}}"""


def guarded_chain(length: int) -> str:
    """Each edge lies behind all the earlier ones, and the default checks ask whether a run takes it."""
    nodes = "\n".join(f"  normal node N{i + 1} {{ n++; }}" for i in range(length))
    edges = "\n".join(f"  edge {{ N{i} -> N{i + 1} where n >= {i}; }}" for i in range(length))
    return f"""// expect: none
graph Chain {{
  int n = 0;
  start node N0 {{}}
{nodes}
{edges}
  invariant counted {{ n >= 0; }}
  goal {{ check upto {length} }}
}}"""


def coin_flips(length: int) -> str:
    return f"""// expect: found
// count: {2**length}
graph Flips {{
  start final node A {{}}
  edge {{ A -> A select heads : bool; }}
  goal {{ enumerate for {length} }}
}}"""


def overbooked(size: int) -> str:
    """More guests than seats: no path, for `explain` to account for."""
    seats = "\n".join(f"  edge {{ A -> A where !taken[{i}]; assign taken[{i}] = true; }}" for i in range(size))
    return f"""// expect: none
graph Seats {{
  bool taken[{size}] = false;
  start final node A {{}}
{seats}
  goal {{ check for {size + 1} }}
}}"""


def submission(number: int) -> str:
    """A wallet exercise, in syntax that Cyclone 1.10 reads. Every third one has too weak a guard."""
    price = 2 + number % 4
    return f"""// expect: {"none" if number % 3 else "found"}
machine Wallet{number} {{
  int cash = {price + 1 + number % 5};
  normal start final state Idle {{}}
  normal state Buy {{ cash = cash - {price}; }}
  normal state Earn {{ cash = cash + 1; }}
  trans {{ Idle -> Buy where cash >= {price if number % 3 else 1}; }}
  trans {{ Idle -> Earn where true; }}
  trans {{ Buy -> Idle }}
  trans {{ Earn -> Idle }}
  invariant solvent {{ cash >= 0; }}
  goal {{ check upto 10 }}
}}"""


SUBMISSION_CHECKS = """
check solvent expect none { invariant solvent { cash >= 0; } goal { check upto 10 } }
check spends expect found { goal { check upto 4 condition (Buy) } }
"""


def dials(side: int) -> str:
    """Four machines that each count round on their own."""
    return f"""graph Dials {{
  machine Dial[i : int[0,3]] {{
    int[0,{side - 1}] n = 0;
    start node Turn {{}}
    edge {{ Turn -> Turn assign n = (n + 1) % {side}; }}
  }}
}}"""


NEEDS_Z3 = """// expect: found
graph Free { int x; start node A {} edge { A -> A assign x++; } invariant I { x != 7; } goal { check upto 3 } }"""


def free_array_sum(size: int) -> str:
    return f"""// expect: found
graph Sum {{
  int[0,9] a[{size}];
  start node A {{}}
  edge {{ A -> A }}
  goal {{ assert (sum (k : int[0,{size - 1}]) a[k]) == 5; check for 1 }}
}}"""


def deep_free_start(bound: int) -> str:
    """The invariant breaks at the very last step."""
    return f"""// expect: found
graph Deep {{
  int x;
  start node A {{}}
  edge {{ A -> A assign x++; }}
  invariant near {{ x - initial(x) < {bound}; }}
  goal {{ check upto {bound} }}
}}"""


def free_chain(length: int) -> str:
    return guarded_chain(length).replace("int n = 0;", "int n where n >= 0;")


def long_text(size: int) -> str:
    """About `size` bytes of guarded edges, with a goal that takes no search to speak of."""
    edges = "\n".join(
        f"  edge {{ A -> B where x + {i} > y * 2 && y != {i}; assign x = x + {i} - y; }}" for i in range(size // 80)
    )
    return f"""// expect: found
graph Long {{
  int x = 0, y = 1;
  start node A {{}}
  final node B {{}}
{edges}
  goal {{ check for 1 }}
}}"""
