"""Gathers the examples, the tutorial and its exercises from their own files. src/content.ts has the types."""

import re
from html import escape
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

from cyclone_py import limits
from cyclone_py.syntax.keywords import CONTEXTUAL, RESERVED


class Spec(NamedTuple):
    group: str
    name: str
    text: str
    exercise: dict[str, str] | None = None

    @property
    def id(self) -> str:
        return f"{self.group}/{self.name}"


class Lesson(NamedTuple):
    title: str
    html: str
    specs: list[Spec]


def content(root: Path) -> dict[str, object]:
    examples = [Spec("Examples", path.name, path.read_text("utf-8")) for path in sorted(root.glob("specs/*.cyc"))]
    checks_files = sorted(root.glob("specs/exercises/*.checks"), key=lambda path: int(path.stem.partition("-")[0]))
    exercises = [_exercise(path.with_suffix(".cyc")) for path in checks_files]
    _preface, *sections = re.split(r"(?m)^## ", (root / "docs" / "tutorial.md").read_text("utf-8"))
    lessons = [_lesson(section, [*exercises, *examples]) for section in sections]
    specs = chain(examples, *(lesson.specs for lesson in lessons), exercises)
    return {
        "specs": [{"id": spec.id, **spec._asdict()} for spec in specs],
        "first": "Examples/wallet.cyc",
        "lessons": [{"title": lesson.title, "html": lesson.html} for lesson in lessons],
        "keywords": sorted(RESERVED | CONTEXTUAL),
        "mostBytes": limits.FILE_BYTES,
    }


def _exercise(path: Path) -> Spec:
    files = {"checks": path.with_suffix(".checks"), "solution": path.parent / "solutions" / path.name}
    marking = {key: file.read_text("utf-8") for key, file in files.items()}
    return Spec("Exercises", path.name, path.read_text("utf-8"), marking)


def _lesson(section: str, files: list[Spec]) -> Lesson:
    """A button follows each spec that the lesson shows, and the first mention of each of the files."""
    title, _, body = section.partition("\n")
    markdown = MarkdownIt("js-default")
    tokens, shown, unmentioned = list[Token](), list[Spec](), {spec.name: spec for spec in files}
    mentioned: list[Spec] = []
    for token in markdown.parse(body):
        tokens.append(token)
        if token.children:
            # The other pages of the manual are not part of the playground.
            token.children = [each for each in token.children if each.type not in ("link_open", "link_close")]
        if token.info == "cyclone" and (name := re.match(r"// (\S+\.cyc)\n", token.content)):
            shown.append(Spec("Lessons", name[1], token.content))
            unmentioned.pop(name[1], None)
            mentioned.append(shown[-1])
        names = re.findall(r"[\w-]+\.cyc", token.content)
        mentioned += [unmentioned.pop(each) for each in names if each in unmentioned]
        if mentioned and token.level == 0:
            tokens.append(Token("html_block", "", 0, content=f"<p>{' '.join(map(_button, mentioned))}</p>"))
            mentioned = []
    return Lesson(title, markdown.renderer.render(tokens, markdown.options, {}), shown)


def _button(spec: Spec) -> str:
    return f'<button type="button" value="{escape(spec.id)}">Open {escape(spec.name)}</button>'
