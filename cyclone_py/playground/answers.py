"""The parts that every answer has: the problems to underline, the viewer's data, and the graph."""

from collections.abc import Sequence

from cyclone_py.diagnostics import Diagnostic
from cyclone_py.model.core import Model
from cyclone_py.report.picture import dot
from cyclone_py.report.view import Json, view
from cyclone_py.source import Excerpt


def answer(model: Model | None, diagnostics: Sequence[Diagnostic], shown: Json) -> Json:
    return {"problems": list(map(_problem, diagnostics)), "view": shown, "dot": model and dot(model)}


def refusal(name: str, diagnostics: Sequence[Diagnostic]) -> Json:
    return answer(None, diagnostics, view(name, diagnostics))


def _problem(diagnostic: Diagnostic) -> Json:
    at, fix = diagnostic.at, diagnostic.fix
    return {
        "severity": diagnostic.severity,
        "message": f"{diagnostic.code}: {diagnostic.message}",
        "at": at and _place(at),
        "fix": fix and {"title": fix.title, "at": _place(fix.at), "text": fix.text},
    }


def _place(at: Excerpt) -> tuple[int, int, int, int]:
    return at.line, at.column, at.end_line, at.end_column
