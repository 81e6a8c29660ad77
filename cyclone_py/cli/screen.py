"""What rich draws: colour, tables and the progress bar. Loaded only when one of them is needed."""

from collections.abc import Sequence
from itertools import groupby
from typing import TextIO

import rich.table
from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn
from rich.text import Text

from cyclone_py.report.lines import Block, Line, Table, printable


class Screen(Console):
    def __init__(self, stream: TextIO, width: int, *, has_colour: bool, is_forced: bool) -> None:
        # Left to itself, rich would drop colour that was asked for when TERM is dumb.
        colours = "standard" if is_forced else "auto"
        super().__init__(
            file=stream,
            force_terminal=True,
            color_system=colours if has_colour else None,  # type: ignore[arg-type]
            no_color=False,
            width=width,
        )

    def on_broken_pipe(self) -> None:
        """rich would exit with status 1, which means a failed check."""
        raise BrokenPipeError

    def show(self, blocks: Sequence[Block]) -> None:
        """Lines are never wrapped, since scripts and editors read them."""
        for _, group in groupby(blocks, lambda block: isinstance(block, Table)):
            lines = []
            for block in group:
                if isinstance(block, Table):
                    self.print(_table(block))
                else:
                    lines.append(_text(block))
            if lines:
                self.print(Text("\n").join(lines), soft_wrap=True)

    def progress_bar(self) -> Progress:
        parts = (SpinnerColumn(), TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn())
        bar = Progress(
            *parts, console=self, transient=True, auto_refresh=False, redirect_stdout=False, redirect_stderr=False
        )
        bar.add_task("", total=None)
        bar.start()
        return bar


def _text(line: Line) -> Text:
    return Text.assemble(*((printable(text), style) for text, style in line))


def _table(table: Table) -> rich.table.Table:
    drawn = rich.table.Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    columns = table.filled_columns()
    for column in columns:
        heading = Text(printable(table.headings[column].strip()))
        drawn.add_column(heading, justify="right" if column in table.right_aligned else "left", overflow="fold")
    for row in table.rows:
        drawn.add_row(*(_text([row[column]]) for column in columns))
    return drawn
