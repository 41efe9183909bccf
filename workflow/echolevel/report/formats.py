"""A computed table as CSV, Markdown and LaTeX, in each of which text stays text."""

import math
import re
from collections.abc import Callable, Iterator
from typing import Any

import pandas as pd

from echolevel.report.columns import GROUPS, SUFFIXES, Column, Table
from echolevel.report.statistics import Estimate

WIDE = 40  # characters; LaTeX wraps a column with longer cells

_LATEX = {char: "\\" + char for char in "&%$#_{}"} | {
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


def latex_text(text: str) -> str:
    return "".join(_LATEX.get(char, char) for char in " ".join(text.split()))


def markdown_text(text: str) -> str:
    # An underscore within a word is plain text already, and the names are full of them.
    return re.sub(r"[\\`*<>|&~$\[]|(?<!\w)_|_(?!\w)", r"\\\g<0>", " ".join(text.split()))


def _absent(value: Any) -> bool:
    return value is None or (isinstance(value, float) and math.isnan(value))


def csv_text(value: Any) -> str:
    if _absent(value):
        return ""
    if isinstance(value, str):  # a spreadsheet would run it as a formula
        return "'" + value if value.lstrip().startswith(("=", "+", "-", "@")) else value
    return f"{value + 0:.6g}" if isinstance(value, float) else str(value)


def csv_cells(column: Column, value: Any) -> dict[str, str]:
    if column.kind != "estimate":
        return {column.name: csv_text(value)}
    parts = value or (None,) * len(SUFFIXES)
    return {column.name + end: csv_text(x) for end, x in zip(SUFFIXES, parts, strict=True)}


def percent(estimate: Estimate, digits: int = 1) -> str:
    value, low, high, sd = (
        None if _absent(x) else f"{100 * (x or 0):z.{digits}f}" for x in estimate
    )
    return " ".join(filter(None, [value, low and f"[{low}, {high}]", sd and f"±{sd}"]))


def shown(column: Column, value: Any) -> str:
    if _absent(value):
        return ""
    if column.kind != "plain":
        return percent(value if column.kind == "estimate" else Estimate(value, math.nan, math.nan))
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
    return f"{value:,}" if type(value) is int and value >= 10_000 else str(value)


def to_csv(table: Table, frame: pd.DataFrame, study: str) -> str:
    parts = [pd.DataFrame([csv_cells(c, value) for value in frame[c.name]]) for c in table.columns]
    cells = pd.concat(parts, axis=1).assign(study=study).set_axis(frame.index.map(csv_text))
    return cells.to_csv(index_label=table.key, lineterminator="\n")


def _grid(
    table: Table, frame: pd.DataFrame, escape: Callable[[str], str]
) -> Iterator[list[str] | str]:
    """The headings, then each row, and a lone text wherever a group begins."""
    columns = {c.heading: [shown(c, v) for v in frame[c.name]] for c in table.columns if c.heading}
    texts = pd.DataFrame(columns, frame.index, dtype=object)
    texts = texts.loc[:, (texts != "").any()].map(escape)
    yield [table.key.capitalize(), *map(escape, texts.columns)]
    last = None
    for row, group in table.rows.items():
        if group is not None and group != last:
            yield escape(GROUPS.get(group, group))
        last = group
        yield [escape(row), *texts.loc[row]]


def to_markdown(table: Table, frame: pd.DataFrame, title: str) -> str:
    head, *body = _grid(table, frame, markdown_text)
    rows = [head, ["---"] * len(head)]
    rows += [[f"**{r}**"] + [""] * (len(head) - 1) if isinstance(r, str) else r for r in body]
    grid = "\n".join("| " + " | ".join(row) + " |" for row in rows)
    return (
        "\n\n".join([f"**{markdown_text(title)}**", grid, *map(markdown_text, table.notes)]) + "\n"
    )


def to_latex(table: Table, frame: pd.DataFrame, title: str) -> str:
    head, *body = _grid(table, frame, latex_text)
    cells = zip(*(row for row in body if isinstance(row, list)), strict=True)
    longest = [max(map(len, column)) for column in cells]
    form = "".join("l" if n <= WIDE else "p{7cm}" if n <= 3 * WIDE else "p{11cm}" for n in longest)
    rows = [
        rf"\midrule \multicolumn{{{len(head)}}}{{l}}{{\emph{{{row}}}}} \\"
        if isinstance(row, str)
        else " & ".join(row) + r" \\"
        for row in body
    ]
    lines = [
        "% Needs the packages booktabs and graphicx.",
        r"\begin{table}[htbp]",
        r"\centering\small",
        rf"\textbf{{{latex_text(title)}}}\par\smallskip",  # a caption would add a second number
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{form}}}",
        r"\toprule",
        " & ".join(head) + (r" \\" if isinstance(body[0], str) else r" \\ \midrule"),
        *rows,
        r"\bottomrule",
        r"\end{tabular}}",
        rf"\par\smallskip\raggedright\footnotesize {latex_text(' '.join(table.notes))}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"
