"""A table as LaTeX, at one size of type. What does not fit a page goes on in further floats."""

import math
import re
from collections.abc import Iterator

import pandas as pd

from echolevel.report.columns import Table
from echolevel.report.formats import grid

#: What an article's page holds in footnotesize: characters in a line, and lines of a table.
LINE, LINES = 72, 40
GAP, WIDE, HEADING = 2, 28, 9  # characters: between columns, of a wrapped cell and heading

_ESCAPES = {char: "\\" + char for char in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "]": "{]}",
    "±": r"$\pm$",
}
Row = list[str] | str  # cells, or a group's heading


def latex_text(text: str) -> str:
    """A very long word, such as a file's name, may break anywhere."""

    def word(chars: str) -> str:
        return (r"\allowbreak{}" * (len(chars) > WIDE - 6)).join(_ESCAPES.get(c, c) for c in chars)

    return " ".join(map(word, text.split()))


def _blocks(widths: list[int]) -> Iterator[list[int]]:
    """The columns that share a line. The first is in every block."""
    block = [0]
    for column in range(1, len(widths)):
        if len(block) > 1 and sum(widths[c] + GAP for c in [*block, column]) > LINE:
            yield block
            block = [0]
        block.append(column)
    yield block


def _height(row: Row, widths: list[int]) -> int:
    if isinstance(row, str):
        return 1
    return max(
        math.ceil(len(cell) / w * (1.2 if len(cell) > w else 1))
        for cell, w in zip(row, widths, strict=True)
    )


def _tabular(head: list[str], rows: list[Row], widths: list[int]) -> str:
    form = "".join(rf"p{{{width / (LINE + 4):.3f}\linewidth}}" for width in widths)

    def line(row: Row) -> str:
        if isinstance(row, str):
            return rf"\multicolumn{{{len(head)}}}{{@{{}}l}}{{\emph{{{latex_text(row)}}}}} \\"
        return " & ".join(rf"\raggedright {latex_text(cell)}" for cell in row) + r" \tabularnewline"

    lines = [rf"\begin{{tabular}}{{@{{}}{form}@{{}}}}", r"\toprule", line(head), r"\midrule"]
    return "\n".join([*lines, *map(line, rows), r"\bottomrule", r"\end{tabular}\par\medskip"])


def _floats(head: list[str], body: list[Row], notes: str) -> list[list[str]]:
    """The content of each float."""
    columns = zip(*(row for row in body if isinstance(row, list)), strict=True)
    longest = [max(map(len, cells)) for cells in columns] or [0] * len(head)
    widths = [
        max(min(cells, WIDE), min(len(title), HEADING), *map(len, title.split())) + 1
        for cells, title in zip(longest, head, strict=True)
    ]
    floats: list[list[str]] = [[]]
    used = 0

    def place(text: str, height: int) -> None:
        nonlocal used
        if floats[-1] and used + height > LINES:
            floats.append([])
            used = 0
        floats[-1].append(text)
        used += height

    for block in _blocks(widths):
        own, titles = [widths[c] for c in block], [head[c] for c in block]
        if longest[wordy := max(block, key=longest.__getitem__)] > WIDE:  # it takes what is left
            own[block.index(wordy)] += LINE - sum(own) - GAP * len(own)
        rows: list[Row] = []
        height = top = _height(titles, own) + 2
        for row in body:
            cut = row if isinstance(row, str) else [row[c] for c in block]
            if rows and height + _height(cut, own) > LINES:
                place(_tabular(titles, rows, own), height)
                rows, height = [], top
            rows.append(cut)
            height += _height(cut, own)
        place(_tabular(titles, rows, own), height)
    place(rf"\raggedright {latex_text(notes)}", len(notes) // LINE + 1)
    return floats


def to_latex(table: Table, frame: pd.DataFrame, title: str, label: str) -> str:
    head, *body = grid(table, frame, str)
    assert isinstance(head, list)
    # LaTeX numbers the caption itself.
    caption = latex_text(
        re.sub(r"^((?:Table|Figure) [^.]+)\. (.*)", r"\2 (the thesis's \1)", title)
    )
    lines = ["% Needs the package booktabs."]
    for index, content in enumerate(_floats(head, body, " ".join(table.notes))):
        continued = r"\tablename~\thetable, continued\par\smallskip"
        lines += [
            r"\begin{table}[!htbp]",
            r"\centering",
            continued if index else rf"\caption{{{caption}}}\label{{tab:{label}}}\smallskip",
            r"\footnotesize\setlength{\tabcolsep}{3pt}",
            *content,
            r"\end{table}",
        ]
    return "\n".join(lines) + "\n"
