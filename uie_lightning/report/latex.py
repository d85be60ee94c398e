"""The tables as LaTeX, to be `\\input` into a paper."""

import re
from collections.abc import Sequence

from uie_lightning.report.tables import Cell, Table

SIGNATURE = "% Written by uie report"
_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    # In braces, since after a line break or a rule LaTeX would read these as an option.
    | {character: f"{{{character}}}" for character in "[]*"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "±": r"$\pm$",
        "Δ": r"$\Delta$",
        "↑": r"$\uparrow$",
        "↓": r"$\downarrow$",
        "†": r"$\dagger$",
        "–": "--",
    }
)
_EMPHASIS = {"rank-1": r"\textbf", "rank-2": r"\underline", "better": r"\textbf", "worse": r"\textbf"}


def to_latex(tables: Sequence[Table], cautions: Sequence[str], *, label: str = "") -> str:
    """`label` names a lone table for `\\ref`."""
    lines = [SIGNATURE, r"% Needs \usepackage{booktabs,graphicx}.", *(f"% {caution}" for caution in cautions), ""]
    for table in tables:
        lines += _table(table, re.sub(r"[^A-Za-z0-9_-]", "-", label))
    return "\n".join(lines)


def escape(text: str) -> str:
    return text.translate(_ESCAPES)


def _table(table: Table, label: str) -> list[str]:
    sources = [block.source for block in table.blocks if block.source]
    notes = [f"({number}) {source}." for number, source in enumerate(sources, start=1)]
    caption = " ".join([f"{table.title.removesuffix('.')}.", table.caption, *notes])
    lines = [
        r"\begin{table*}",
        r"\centering",
        rf"\caption{{{escape(caption)}}}",
        *([rf"\label{{tab:{label}}}"] if label else []),
        r"\smallskip",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{l{_alignments(table)}}}",
        r"\toprule",
        *_group_headings(table),
        _row("Method", [escape(f"{column.title} {column.arrow}".strip()) for column in table.columns]),
    ]
    for block in table.blocks:
        lines.append(r"\midrule")
        if block.source:
            heading = rf"\textit{{Published ({sources.index(block.source) + 1})}}"
            lines.append(_row(heading, [""] * len(table.columns)))
        lines += [_row(escape(name), list(map(_cell, cells))) for name, cells in block.rows.items()]
    return [*lines, r"\bottomrule", r"\end{tabular}}", r"\end{table*}", ""]


def _alignments(table: Table) -> str:
    """Centred figures would not line up where only some have a spread."""
    rows = [cells for block in table.blocks for cells in block.rows.values()]
    return "".join(
        "l" if column.is_text or any(cells[position].detail for cells in rows) else "c"
        for position, column in enumerate(table.columns)
    )


def _group_headings(table: Table) -> list[str]:
    headings, rules, first = [], "", 2
    for title, width in table.groups:
        headings.append(rf"\multicolumn{{{width}}}{{c}}{{{escape(title)}}}")
        rules += rf"\cmidrule(lr){{{first}-{first + width - 1}}}" if title else ""
        first += width
    return [_row("", headings), rules] if headings else []


def _row(label: str, cells: list[str]) -> str:
    return " & ".join([label, *cells]) + r" \\"


def _cell(cell: Cell) -> str:
    text, detail = escape(cell.text), escape(cell.detail)
    if cell.value is not None:
        text, detail = (part.replace("-", "$-$") for part in (text, detail))
    if cell.mark in _EMPHASIS:
        text = f"{_EMPHASIS[cell.mark]}{{{text}}}"
    return rf"{text} {{\scriptsize {detail}}}" if detail else text
