"""A computed table as CSV, Markdown and LaTeX, in each of which text stays text."""

import csv
import io
import math
import re
from collections.abc import Callable, Iterator
from typing import Any

from echolevel.report.statistics import Estimate
from echolevel.report.table import GROUPS, SUFFIXES, Column, Table

Values = dict[str, dict[str, Any]]  # by row, then by column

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


def to_csv(table: Table, values: Values, study: str) -> str:
    lines = []
    for row, cells in values.items():
        line = {table.key: csv_text(row)}
        for column in table.columns:
            line |= csv_cells(column, cells[column.name])
        lines.append(line | {"study": study})
    text = io.StringIO()
    writer = csv.DictWriter(text, lines[0], lineterminator="\n")
    writer.writeheader()
    writer.writerows(lines)
    return text.getvalue()


def _grid(table: Table, values: Values, escape: Callable[[str], str]) -> Iterator[list[str] | str]:
    """The headings, then each row, and a lone text wherever a group begins."""
    columns = [c for c in table.columns if c.heading]
    columns = [c for c in columns if any(shown(c, cells[c.name]) for cells in values.values())]
    yield [table.key.capitalize(), *(escape(str(column.heading)) for column in columns)]
    last = None
    for row, group in table.rows.items():
        if group is not None and group != last:
            yield escape(GROUPS.get(group, group))
        last = group
        yield [escape(row), *(escape(shown(c, values[row][c.name])) for c in columns)]


def to_markdown(table: Table, values: Values, title: str) -> str:
    head, *body = _grid(table, values, markdown_text)
    rows = [head, ["---"] * len(head)]
    rows += [[f"**{r}**"] + [""] * (len(head) - 1) if isinstance(r, str) else r for r in body]
    grid = "\n".join("| " + " | ".join(row) + " |" for row in rows)
    return (
        "\n\n".join([f"**{markdown_text(title)}**", grid, *map(markdown_text, table.notes)]) + "\n"
    )


def to_latex(table: Table, values: Values, title: str) -> str:
    head, *body = _grid(table, values, latex_text)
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
