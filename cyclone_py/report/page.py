"""One offline HTML page that holds the viewer and a result."""

import json
from base64 import b64encode
from html import escape
from importlib.resources import files
from string import Template

from cyclone_py.model.core import Model
from cyclone_py.report.picture import dot, svg
from cyclone_py.report.view import result_view, view
from cyclone_py.results import Result


def page(model: Model, result: Result | None) -> str:
    """Raises NoLayout."""
    assets = files(__package__) / "assets"
    shown = result_view(result, model) if result else view(model.source.name, model.warnings)
    viewer = {
        each.name: each.read_text("utf-8")
        for each in sorted((assets / "viewer").iterdir(), key=str)
        if each.name.endswith((".js", ".css"))
    }
    # An import map lets the viewer's modules go into one file as they are, with no bundler.
    modules = {
        f"viewer/{name.removesuffix('.js')}": f"data:text/javascript;base64,{b64encode(text.encode()).decode()}"
        for name, text in viewer.items()
        if name.endswith(".js")
    }
    data = {"view": shown, "svg": svg(dot(model)), "source": model.source.lines}
    return Template((assets / "page.html").read_text("utf-8")).substitute(
        title=escape(model.syntax.name.text),
        style="".join(text for name, text in viewer.items() if name.endswith(".css")),
        modules=json.dumps({"imports": modules}),
        # No text in the data may close its script element.
        data=json.dumps(data).replace("<", "\\u003c"),
    )
