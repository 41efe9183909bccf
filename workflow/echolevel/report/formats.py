"""A computed table as CSV, Markdown and HTML, in each of which text stays text."""

import math
import re
from collections.abc import Callable, Iterator
from html import escape
from typing import Any

import pandas as pd

from echolevel.report.columns import GROUPS, SUFFIXES, Column, Table
from echolevel.report.statistics import Estimate

#: On the page, an interval goes beneath its value and standard deviation.
INTERVAL = re.compile(r"(?<=\d) (\[-?[\d.]+, -?[\d.]+\])( ±[\d.]+)?$")
SMALL = r"\2 <small>\1</small>"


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


def _visible(table: Table, frame: pd.DataFrame) -> list[Column]:
    filled = (c for c in table.columns if c.heading and any(shown(c, v) for v in frame[c.name]))
    return sorted(filled, key=lambda column: not column.leads)


def grid(
    table: Table, frame: pd.DataFrame, escape: Callable[[str], str]
) -> Iterator[list[str] | str]:
    """The headings, then each row, and a lone text wherever a group begins."""
    columns = _visible(table, frame)
    yield [table.key.capitalize(), *(escape(str(c.heading)) for c in columns)]
    last = None
    for row, group in table.rows.items():
        if group is not None and group != last:
            yield escape(GROUPS.get(group, group))
        last = group
        yield [escape(row), *(escape(shown(c, frame.at[row, c.name])) for c in columns)]


def to_markdown(table: Table, frame: pd.DataFrame, title: str) -> str:
    head, *body = grid(table, frame, markdown_text)
    rows = [head, ["---"] * len(head)]
    rows += [[f"**{r}**"] + [""] * (len(head) - 1) if isinstance(r, str) else r for r in body]
    lines = "\n".join("| " + " | ".join(row) + " |" for row in rows)
    return (
        "\n\n".join([f"**{markdown_text(title)}**", lines, *map(markdown_text, table.notes)]) + "\n"
    )


def to_html(table: Table, frame: pd.DataFrame) -> str:
    """For the page. Each cell names its row and column, by which the page finds its sources."""
    head, *body = grid(table, frame, escape)
    names, rows, lines = [c.name for c in _visible(table, frame)], iter(table.rows), []
    for row in body:
        if isinstance(row, str):
            lines.append(f'<tr><th colspan="{len(head)}">{row}</th></tr>')
            continue
        cells = (
            f'<td data-column="{escape(name)}">{INTERVAL.sub(SMALL, text)}</td>'
            for name, text in zip(names, row[1:], strict=True)
        )
        first = f'<tr data-row="{escape(next(rows))}"><th scope="row">{row[0]}</th>'
        lines.append(f"{first}{''.join(cells)}</tr>")
    headings = "".join(f"<th>{text}</th>" for text in head)
    top = f'<div class="wide"><table><thead><tr>{headings}</tr></thead><tbody>'
    notes = (f'<p class="note">{escape(note)}</p>' for note in table.notes)
    return "\n".join([top, *lines, "</tbody></table></div>", *notes]) + "\n"
