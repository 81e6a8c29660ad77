"""The symbol index, on every spec that the project keeps."""

import re

import pytest
from pygls.workspace import PositionCodec

from cyclone_py.lsp import words
from cyclone_py.lsp.analysis import analyse
from cyclone_py.lsp.context import context_at, fitting_symbols
from cyclone_py.lsp.document import Document
from cyclone_py.lsp.navigation import rename
from cyclone_py.model.index import SymbolKind
from cyclone_py.source import Source
from cyclone_py.syntax.keywords import RESERVED
from tests.support import CASES, SPECS, graph

EVERY_KIND = graph("""const int N = 2;
typedef int[1,N] Id;
chan wire[Id](bool) buffer N;
record pump { enum {On, Off} mode = #Off; int rate = 0 where rate >= 0; };
function unused (by: int) { int more = by; for (i : Id) pump.rate += i + more; }
machine M[me : Id] {
  int[0,me] N = 0;
  start node A {}  node B {}
  edge outer { A -> B loop(2); }
  edge { B -> * [B] select k : Id; where bit && at B; sync wire[k]?(bit); assign { int t = N; N = t; } break outer; }
}
invariant low { forall (j : Id) M[j] at A => len(wire[j]) <= N && M[1].N < 9; } in (M.A)
property moves { eventually pump.mode == # On; }
goal { @label:first assert true; check upto N with (low, moves) reach (M[1].B) }""")
PATHS = graph("start node A {} edge { A -> A } goal { let p = A; p = !p || A->_[A]; check for 1 condition (p) }")


def analysed(text):
    return analyse(Document("file:///spec.cyc", text, 1, PositionCodec()), None)


@pytest.fixture(scope="module")
def analyses():
    kept = {path.name: Source.from_path(path).text for folder in (SPECS, CASES) for path in folder.rglob("*.cyc*")}
    found = {name: analysed(text) for name, text in kept.items() if len(text) < 3000}
    sound = {name: each for name, each in found.items() if not each.errors}
    assert len(sound) > 100
    return sound | {"every kind": analysed(EVERY_KIND), "paths": analysed(PATHS)}


def test_every_kind_of_name_is_declared(analyses):
    assert analyses["every kind"].errors == analyses["paths"].errors == []
    assert {each.kind for name in ("every kind", "paths") for each in analyses[name].symbols} == set(SymbolKind)


def test_every_name_is_indexed_under_its_own_spelling(analyses):
    keywords = RESERVED | words.KEYWORDS.keys() | words.FUNCTIONS.keys() | {"option"}
    for name, analysis in analyses.items():
        for word in re.finditer(r"\b[A-Za-z_]\w*", analysis.document.code):
            symbol = analysis.occurrences.get(word.span())
            assert symbol.name == word[0] if symbol else word[0] in keywords, (name, word)


def test_completion_offers_what_the_lowering_resolved(analyses):
    for name, analysis in analyses.items():
        for span, symbol in analysis.occurrences.items():
            is_declaration = span == symbol.span or symbol.kind is SymbolKind.MEMBER
            if not is_declaration:
                offered = fitting_symbols(analysis, context_at(analysis.document, span.start), span.start)
                assert symbol.name in offered, (name, analysis.document.source.excerpt(span))


def test_every_name_can_be_renamed():
    for analysis in map(analysed, (EVERY_KIND, PATHS)):
        for symbol in analysis.symbols:
            uses = [each for each in analysis.occurrences.values() if each == symbol]
            assert len(rename(analysis, symbol.span.start, "renamed")) == len(uses)


def test_a_machine_s_name_hides_the_graph_s():
    analysis = analysed(EVERY_KIND)
    meant = [analysis.occurrences[found.span()].owner for found in re.finditer(r"\bN\b", EVERY_KIND)]
    assert meant == [None, None, None, "M", "M", "M", None, "M", None]
    signatures = [each.signature for each in analysis.symbols if each.name == "N"]
    assert signatures == ["const int N = 2", "int[0,1] N  // in the first of several copies"]


def test_the_index_outlives_errors():
    analysis = analysed(graph("int x = missing; bool b = 1; start node A { x = ; b = x > 0; }"))
    assert len(analysis.errors) == 3
    assert sorted(each.name for each in analysis.occurrences.values()) == ["A", "G", "b", "b", "x", "x"]
