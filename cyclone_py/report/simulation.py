"""The simulator's state, its choices and its replays, in words."""

from collections.abc import Iterator, Sequence

from cyclone_py.checker.saved import Rerun
from cyclone_py.checker.saved_file import Saved
from cyclone_py.checker.simulation import Choice, Simulation
from cyclone_py.checker.stepping import Blocked
from cyclone_py.checker.values import picked
from cyclone_py.report.lines import BAD, CHANGED, FAINT, GOOD, STRONG, UNSURE, Block, Line, line, sentence
from cyclone_py.report.table import Layout, state_lines
from cyclone_py.report.values import ValueWriter, changed, move_text
from cyclone_py.report.witness import breach_text, fault_text, path_details
from cyclone_py.results import Fault, Move

_VALUES_SHOWN = 8


def choice_title(choice: Choice) -> str:
    title = " with ".join(map(_move_title, choice.moves))
    return f"{title} on {choice.channel}" if choice.channel else title


def _move_title(move: Move) -> str:
    edge = f"{move.edge.name}, line {move.edge.line}" if move.edge.name else f"line {move.edge.line}"
    return f"{move.machine} -> {move.target} ({edge})".lstrip()


def fault_line(fault: Fault, simulation: Simulation) -> Line:
    lead = "The next step can fault" if fault.step > simulation.length else "This state has a fault"
    return line(f"{lead}: {fault_text(fault, simulation.model.source.name)}", BAD)


def step_lines(simulation: Simulation, layout: Layout) -> Iterator[Line]:
    """The latest step, the state after it, and what is wrong with that state."""
    narrator, latest = simulation.narrator, simulation.taken[-1]
    nodes, values = narrator.nodes(latest.state), narrator.values(latest.state)
    title, locations = narrator.place(nodes), {}
    if simulation.model.has_machines:
        moves = [narrator.move(move, latest.inputs) for move in latest.transition.moves] if latest.transition else []
        title, locations = "; ".join(map(move_text, moves)) or "start", narrator.locations(nodes)
    new = changed(narrator.values(simulation.taken[-2].state), values) if simulation.length else {}
    listing = ValueWriter(layout.model).listing({name: new[name] for name in picked(new, layout.show)})
    yield [(f"step {simulation.length}: {title}", STRONG), (f"  {listing}".rstrip(), CHANGED)]
    yield from state_lines("  state:", locations, values, layout)
    yield from (line("  " + breach_text(breach, layout.file, layout.model), BAD) for breach in latest.broken)
    yield from (line("  " + fault_text(fault, layout.file), BAD) for fault in simulation.faults(of_steps=False))


def choice_lines(simulation: Simulation, choices: Sequence[Choice]) -> Iterator[Line]:
    yield from dead_end_lines(choices)
    write = ValueWriter(simulation.model)
    for number, choice in enumerate(choices, 1):
        if choice.example is None:
            yield line(f"  off {choice_title(choice)}: {choice.reason}", FAINT)
        else:
            example = f", for example with {write.listing(choice.example, _VALUES_SHOWN)}" if choice.example else ""
            yield [(f"  {number:>3} ", GOOD), (choice_title(choice) + example, "")]
        if fault := choice_fault(choice):
            yield line(f"      {fault}", BAD)
    yield from unpartnered_lines(simulation)


def dead_end_lines(choices: Sequence[Choice]) -> Iterator[Line]:
    if all(choice.example is None for choice in choices):
        yield line("  No step is enabled.", UNSURE)


def choice_fault(choice: Choice) -> str | None:
    """Nothing if the choice's reason already names the fault."""
    if not choice.fault or (choice.reason and choice.reason.is_fault):
        return None
    return f"can fault: {choice.fault.message} (line {choice.fault.at.line})"


def unpartnered_lines(simulation: Simulation) -> Iterator[Line]:
    for each in simulation.unpartnered() if simulation.model.channels else ():
        assert each.edge
        yield line(f"  off {each.machine} (line {each.edge.line}): it {each.reason}", FAINT)


def refusal_line(simulation: Simulation, reason: Blocked) -> Line:
    if not simulation.taken:
        return line(f"No run can start: {reason}.", BAD)
    return line(sentence(f"Not taken: {reason}"), UNSURE)


def failure_line(reason: Exception) -> Line:
    return line(f"The simulation cannot go on: {reason}.", UNSURE)


def rerun_lines(saved: Saved, rerun: Rerun, layout: Layout) -> Iterator[Block]:
    stop, allowed = rerun.stop, f"the model allows the saved run of {len(saved.moves) - 1} step(s)"
    if stop and not stop.is_saved_fault:
        place = ", ".join(move.place for move in saved.moves[stop.step])
        where = f"step {stop.step} ({place})" if place else f"step {stop.step}"
        yield line(f"The model stops allowing the saved run at {where}: {stop.reason}.", BAD)
    elif rerun.flaw:
        yield line(f"No longer a counterexample: {allowed}, but {rerun.flaw}.", BAD)
    else:
        yield line(f"Confirmed: {allowed}." + (f" At step {stop.step} {stop.reason}." if stop else ""), GOOD)
    if rerun.path:
        yield from path_details(rerun.path, layout)
