"""What `prove` found of each claim, in words."""

from collections.abc import Iterator, Sequence
from typing import assert_never

from cyclone_py.report.lines import BAD, GOOD, STRONG, UNSURE, Block, Line, Piece, line
from cyclone_py.report.table import Layout, state_lines
from cyclone_py.report.values import changed, counted, move_text
from cyclone_py.report.witness import headed_path
from cyclone_py.results import ClaimResult, FailedInduction, Path, Progress, Proof, Result


def progress_text(progress: Progress | None, finding: str) -> str:
    """What an unfinished search knows, or nothing. `finding` is what holds of the runs that it has covered."""
    known = []
    if progress and progress.depth is not None:
        known.append(f"{finding} within {counted(progress.depth, 'step')}")
    if progress and progress.states:
        known.append(f"{counted(progress.states, 'state')} seen")
    return "; ".join(known)


def claim_line(claim: ClaimResult, *, is_doubted: bool = False, name_width: int = 0) -> Line:
    word, detail = _standing(claim, is_doubted)
    return [(f"  {claim.name.ljust(name_width)}  ", STRONG), word, (detail, "")]


def _standing(claim: ClaimResult, is_doubted: bool) -> tuple[Piece, str]:
    match claim.status:
        case "proved" if is_doubted:
            return ("holds", UNSURE), " of the model as it is written"
        case "proved":
            return ("proved", GOOD), f" by {claim.proof.method}" if claim.proof else ""
        case "broken":
            return ("broken", BAD), _broken_by(claim.witness) if claim.witness else ""
        case "unknown":
            known = "; ".join(filter(None, [claim.reason, progress_text(claim.progress, "no counter-example")]))
            return ("unknown", UNSURE), f": {known}" if known else ""
        case _:
            assert_never(claim.status)


def _broken_by(path: Path) -> str:
    steps = counted(path.length, "step")
    return f" in {steps}" if path.loop is None else f" by a lasso of {steps}"


def proof_lines(result: Result) -> Iterator[Block]:
    """For a pass. Claims that share a proof are named together."""
    names = ", ".join(claim.name for claim in result.claims) or "no range or index fault"
    yield [("Proved for runs of every length", GOOD), (f": {names}", "")]
    owners: dict[Proof, list[str]] = {}
    for claim in result.claims:
        if claim.proof:
            owners.setdefault(claim.proof._replace(strengthening=tuple(claim.proof.strengthening)), []).append(
                claim.name
            )
    if len(owners) < 2 and result.proof:
        yield from _method_lines("By", result.proof)
        return
    for proof, claims in owners.items():
        yield from _method_lines(f"{', '.join(claims)}: by", proof)


def _method_lines(lead: str, proof: Proof) -> Iterator[Line]:
    yield line(f"{lead} {proof.method} ({proof.detail})" + (", with:" if proof.strengthening else "."))
    yield from (line(f"  {each}") for each in proof.strengthening)


def counterexamples(result: Result, layout: Layout) -> Iterator[list[Block]]:
    """Claims that break on one run share it."""
    paths = [claim.witness for claim in result.claims if claim.witness] or result.paths
    for number, path in enumerate(paths):
        if path not in paths[:number]:
            blocks = list(headed_path("Counter-example found", BAD, path, layout))
            if any(claim.witness is path and not claim.is_shortest for claim in result.claims):
                blocks.append(line("Time ran out before this run was shown to be a shortest one.", UNSURE))
            yield blocks


def summary_lines(result: Result) -> Iterator[Line]:
    """Nothing where the headline has said it all."""
    claims = result.claims
    if len(claims) > 1 or any(claim.progress for claim in claims):
        width = max(len(claim.name) for claim in claims)
        is_doubted = result.outcome == "inconclusive" and result.verdict == "none"
        yield line("Claims:", STRONG)
        yield from (claim_line(claim, is_doubted=is_doubted, name_width=width) for claim in claims)


def lessons(claims: Sequence[ClaimResult], layout: Layout) -> Iterator[list[Line]]:
    steps = {claim.failed_induction.claim: claim.failed_induction for claim in claims if claim.failed_induction}
    return (list(_lesson(step, layout)) for step in steps.values())


def _lesson(step: FailedInduction, layout: Layout) -> Iterator[Line]:
    yield line(f"Why {step.claim} is not proved: every claim holds in this state, and one step breaks it.", STRONG)
    yield from state_lines(f"  at {step.node_before}:", {}, step.before, layout) or [line(f"  at {step.node_before}")]
    yield from (line(f"  then {move_text(move)} (line {move.edge.line})") for move in step.moves)
    after = state_lines(f"  at {step.node_after}:", {}, changed(step.before, step.after), layout)
    yield from after or [line(f"  at {step.node_after}")]
    yield line(
        "If no run reaches the first state, add an invariant that rules it out. If one does, the claim is false."
    )
