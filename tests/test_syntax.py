"""How text becomes a tree: precedence, and the words that are keywords only in some places."""

import random

import pytest

from cyclone_py.diagnostics import Problems, SpecError
from cyclone_py.source import Source
from cyclone_py.syntax import grammar, parser, tree
from cyclone_py.syntax.parser import parse
from tests.support import graph


def read(body):
    problems = Problems(Source("<text>", graph(body)))
    spec = parse(problems)
    assert not problems.sorted()
    return spec, problems.source


def bracketed(syntax, source):
    def inner(part):
        return bracketed(part, source)

    match syntax:
        case tree.Chain(operands, operators):
            rest = "".join(f" {operator} {inner(operand)}" for operator, operand in zip(operators, operands[1:]))
            return f"({inner(operands[0])}{rest})"
        case tree.Unary(operator, operand):
            return f"({operator} {inner(operand)})"
        case tree.Conditional(branches, otherwise):
            return (
                "(" + "".join(f"{inner(test)} ? {inner(then)} : " for test, then in branches) + f"{inner(otherwise)})"
            )
        case tree.Quantifier(kind, binding, body):
            return f"({kind} {binding.name.text} {inner(body)})"
        case tree.At():
            return f"<{source.quote(syntax)}>"
    return source.quote(syntax)


@pytest.mark.parametrize(
    ("declared", "formula", "grouped"),
    [
        ("", "always x > 0 && q", "((always (x > 0)) && q)"),
        ("", "!always !p until q", "((! (always (! p))) until q)"),
        ("", "a until b && c || d => e leadsto f", "(((((a until b) && c) || d) => e) leadsto f)"),
        ("", "a leadsto b => c || d && e until f", "(a leadsto (b => (c || (d && (e until f)))))"),
        ("", "a => b ? c : d ? e + 1 : f => g", "((a => b) ? c : d ? (e + 1) : (f => g))"),
        ("", "a ? b ? c : d : e", "(a ? (b ? c : d) : e)"),
        ("", "!M[i + 1] at A == N at B", "((! <M[i + 1] at A>) == <N at B>)"),
        ("", "forall (i : D, j : D) p leadsto q", "(forall i (forall j (p leadsto q)))"),
        ("", "next next at B", "(next (next <at B>))"),
        ("", "next (p) until eventually -x > 0", "((next (p)) until (eventually ((- x) > 0)))"),
        ("", "M at next until at until", "(<M at next> until <at until>)"),
        ("int next;", "next next - 1 > 0", "(next ((next - 1) > 0))"),
        ("bool next, until;", "next until until", "(next until until)"),
        ("bool until;", "forall (i : D) until until until", "(forall i (until until until))"),
        ("int until;", "eventually until > 0", "(eventually (until > 0))"),
        ("function next: int (n: int) { return n; }", "always next(1) > 0", "(always (next(1) > 0))"),
        ("machine next {}", "eventually next at A", "(eventually <next at A>)"),
    ],
)
def test_a_formula_groups_by_precedence(declared, formula, grouped):
    spec, source = read(f"{declared} property p {{ {formula}; }}")
    assert bracketed(spec.properties[0].formula, source) == grouped


@pytest.mark.parametrize("word", ["chan", "fair", "strong", "committed", "property", "sync", "buffer"])
def test_an_added_word_can_name_a_type_a_node_and_an_edge(word):
    spec, _ = read(
        f"typedef bool {word}; {word} a; {word} b = true; node {word} {{}} edge {word} {{ {word} -> {word} where a; }}"
    )
    assert [type(each) for each in spec.declarations] == [tree.Typedef, tree.Variables, tree.Variables]
    assert spec.nodes[0].name.text == spec.edges[0].name.text == spec.edges[0].targets[0].text == word


def test_a_machine_keeps_its_parts():
    spec, source = read(
        """chan a, c[D](int, bool) buffer 2;
        strong fair machine M[i : D] {
          int x;
          fair edge { A -> A sync c[i]?(v, w); where w; assign { if (w) x = M[i].x; } }
          committed start node A {}
          trans A -> A { guard true; sync a!; }, -> A { sync c[0]!(1, true) };
        }
        goal { check for 1 reach (M.A) }"""
    )
    (machine,) = spec.machines
    assert (machine.fairness, machine.parameter.name.text, len(machine.declarations)) == ("strong fair", "i", 1)
    assert [source.quote(edge.fields.sync) for edge in machine.edges] == ["c[i]?(v, w)", "a!", "c[0]!(1, true)"]
    assert [edge.fairness for edge in machine.edges] == ["fair", None, None]
    assert [edge.fields.is_block for edge in machine.edges] == [True, False, False]
    assert [modifier.text for modifier in machine.nodes[0].modifiers] == ["committed", "start"]
    assert [len(channel.payload) for channel in spec.declarations[0].channels] == [0, 2]
    assert spec.goal.query.reach[0].machine.text == "M"


def outcome(text):
    problems = Problems(Source("<text>", text))
    try:
        return parse(problems), problems.sorted()
    except SpecError as error:
        return None, error.diagnostics


def test_the_shortcuts_for_plain_nodes_and_edges_agree_with_the_grammar(monkeypatch):
    chance = random.Random(0)
    names = ["A", "b_1", "edge", "start", "committed", "fair", "label", "nodeA", "on1", "sync"]
    modifiers = ["start", "final", "abstract", "normal", "committed", "started"]
    endings = ["", "", "", 'label "x"', 'on "x"', "only x;", ";"]

    def item():
        edge = ["edge", "{", chance.choice(names), "->", chance.choice(names), "}", chance.choice(endings)]
        node = [*chance.sample(modifiers, chance.randrange(3)), "node", chance.choice(names), "{", "}"]
        return "".join(
            word + chance.choice([" ", " ", " ", "\n\t", "/**/", ""]) for word in chance.choice([edge, node])
        )

    texts = [graph(item() + item()) for _ in range(600)]
    with_shortcuts = [outcome(text) for text in texts]
    monkeypatch.setattr(grammar, "_PLAIN_EDGE", "(?!)")
    monkeypatch.setattr(grammar, "_EMPTY_NODE", "(?!)")
    plain = grammar.spec_grammar.__wrapped__()
    monkeypatch.setattr(parser, "spec_grammar", lambda: plain)
    for text, expected in zip(texts, with_shortcuts):
        assert outcome(text) == expected, text
    assert sum(not diagnostics for _, diagnostics in with_shortcuts) > 30
