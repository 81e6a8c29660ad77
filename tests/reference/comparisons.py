"""What `check`, `prove` and `explore` must say of a random spec, on the given engines."""

import cyclone_py
from tests.proofs import check_lemmas
from tests.reference.doubts import OUTCOMES, Doubt, doubt_about_pass
from tests.reference.explorer import anywhere
from tests.reference.seeds import steps_of
from tests.reference.temporal import Runs
from tests.reference.witness import run_of

BOTH = ("smt", "sweep")


def gave_up(reference, engine, result):
    """The sweep cannot choose an arbitrary value, and Z3 need not decide a root."""
    if not reference.arbitrary or not (engine == "sweep" or "** half" in reference.text):
        return False
    return result.verdict == "unknown" or any(each.kind == "unfinished" for each in result.doubts)


def outcomes_of_pass(reference, longest):
    return OUTCOMES[doubt_about_pass(reference, longest)]


def outcomes_of_check(reference, is_found):
    """For a goal without properties, in which nothing faults."""
    longest = reference.lengths[-1]
    if is_found == reference.has_claims:
        return {"fail"}
    if is_found:
        return outcomes_of_pass(reference, longest)
    if any(reference.answers(lengths=range(longest + 1), is_target=anywhere)):
        is_plain = all(
            reference.is_precondition(each) or reference.reads_only_starting_values(each) for each in reference.asserts
        )
        return {"fail" if is_plain and not reference.goal.query.conditions else "inconclusive"}
    return outcomes_of_pass(reference, longest) if any(reference.answers(with_invariants=False)) else {"inconclusive"}


def compare_check(text, reference, engines=BOTH):
    if reference.properties:
        return compare_properties(text, reference, engines)
    fault = reference.shortest_fault()
    lengths = sorted({len(run) - 1 for run in reference.answers()}) if fault is None else []
    verdict = "fault" if fault is not None else "found" if lengths else "none"
    outcomes = outcomes_of_check(reference, bool(lengths)) if fault is None else {"fail"}
    for engine in engines:
        result = cyclone_py.check(text=text, engine=engine, values=True)
        if gave_up(reference, engine, result):
            continue
        assert result.verdict == verdict, (engine, verdict, str(result))
        assert result.outcome in outcomes, (engine, outcomes, str(result))
        if fault is None:
            _compare_paths(reference, result, lengths)
        else:
            assert result.paths[0].length == fault, (engine, fault, str(result))
    if fault is None and not reference.arbitrary:
        assert cyclone_py.check(text=text, count=True, goal_only=True).count == len(reference.paths())


def _compare_paths(reference, result, lengths):
    paths, query = reference.paths(), reference.goal.query
    found = [steps_of(path) for path in result.paths]
    assert set(found) <= paths
    assert all(bool(path.broken) == reference.has_claims for path in result.paths)
    if query.verb == "enumerate":
        assert [len(path) for path in found] == sorted(map(len, paths))
        assert set(found) == paths
    else:
        assert [path.length for path in result.paths] == (lengths if query.mode == "each" else lengths[:1])
    # The reference has only some of the arbitrary values.
    for path in result.paths[:3] if not reference.arbitrary else ():
        run_of(reference, path)


def compare_properties(text, reference, engines):
    """`check` gives a shortest lasso or bad prefix of each property, and of all claims together."""
    if reference.shortest_fault_ever() is not None:
        return False
    runs, longest = Runs(reference), reference.lengths[-1]
    lengths = {name: runs.shortest(name, longest) for name in runs.formulas}
    breach = next((len(run) - 1 for run in reference.answers()), None)
    shortest = min((each for each in [breach, *lengths.values()] if each is not None), default=None)
    for engine in engines:
        for name, length in lengths.items():
            result = cyclone_py.check(text=text, engine=engine, only=[name])
            story = engine, name, length, str(result)
            if length is None:
                assert result.verdict == "none" and result.outcome in OUTCOMES[runs.doubt(name, longest)], story
            else:
                assert result.verdict == "found" and result.paths[0].length == length, story
                assert _is_counterexample(runs, name, result.paths[0]), story
        result = cyclone_py.check(text=text, engine=engine)
        assert [path.length for path in result.paths] == ([] if shortest is None else [shortest]), (
            engine,
            shortest,
            str(result),
        )


def _is_counterexample(runs, name, path):
    return runs.refutes(name, list(map(runs.point, run_of(runs.reference, path))), path.loop)


def compare_proof(text, reference, engines=BOTH):
    fault = reference.shortest_fault_ever()
    breaches = reference.shortest_breaches() if fault is None else {}
    if not breaches and not reference.has_claims:
        return False
    runs = Runs(reference) if fault is None else None
    for engine in engines:
        result = cyclone_py.prove(text=text, engine=engine)
        story = engine, fault, breaches, str(result)
        if gave_up(reference, engine, result):
            continue
        if fault is not None:
            # A fault in a guard is found one step late, so a fault in that step may be shown in its place.
            assert result.verdict == "fault" and result.paths[0].length in (fault, fault + 1), story
            continue
        claims = {claim.name: claim for claim in result.claims}
        assert claims.keys() == breaches.keys() | runs.formulas.keys(), story
        for name, length in breaches.items():
            _compare_invariant(reference, claims[name], length, story)
        for name in runs.formulas:
            _compare_property(runs, claims[name], story)
        if any(claim.status == "broken" for claim in result.claims):
            assert (result.verdict, result.outcome) == ("found", "fail"), story
        else:
            assert result.verdict == "none" and result.outcome in _outcomes_of_proof(runs), story
            check_lemmas(text, result)


def _compare_invariant(reference, claim, length, story):
    assert claim.status == ("proved" if length is None else "broken"), (claim.name, story)
    if length is not None:
        assert claim.witness.length == length, (claim.name, story)
        assert reference.arbitrary or claim.name in reference.broken(run_of(reference, claim.witness)[-1]), story


def _compare_property(runs, claim, story):
    if claim.status == "broken":
        assert _is_counterexample(runs, claim.name, claim.witness), (claim.name, story)
    else:
        assert claim.status == "proved" and not runs.finds_counterexample(claim.name), (claim.name, story)


def _outcomes_of_proof(runs):
    if not runs.starts:
        return {"inconclusive"}
    doubts = [runs.doubt(name, None) for name in runs.formulas]
    return OUTCOMES[max(Doubt.NONE, doubt_about_pass(runs.reference, None), *doubts)]


def compare_explore(text, reference):
    figures, result = reference.figures(), cyclone_py.explore(text=text)
    if figures is None:
        assert result.verdict == "fault", str(result)
        return
    found = result.exploration._asdict()
    if "fresh(" in text or "near(" in text:
        # A free value that its step does not use counts once.
        assert found.pop("steps") <= figures.pop("steps"), str(result)
    assert found == figures, (figures, str(result))
