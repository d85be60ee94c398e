"""The tables as Markdown."""

import re
from collections.abc import Sequence

from uie_lightning.report.tables import Cell, Table

SIGNATURE = "<!-- Written by uie report -->"
# An underscore inside a word is plain text, and method names are full of them.
_MARKUP = re.compile(r"[\\`*\[\]|~$#]|(?<![^\W_])_|_(?![^\W_])")
_EMPHASIS = {"rank-1": "**{}**", "rank-2": "<ins>{}</ins>", "better": "**{}**", "worse": "**{}**"}


def to_markdown(title: str, tables: Sequence[Table], cautions: Sequence[str]) -> str:
    lines = [SIGNATURE, f"# {escape(title)}", ""]
    for table in tables:
        lines += [f"## {escape(table.title)}", "", escape(table.caption), "", *_grid(table), ""]
        sources = [block.source for block in table.blocks if block.source]
        lines += [f"({number}) {escape(source)}.\n" for number, source in enumerate(sources, start=1)]
    if cautions:
        lines += ["## Before you quote these figures", "", *(f"- {escape(caution)}" for caution in cautions), ""]
    return "\n".join(lines)


def escape(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", text).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def _grid(table: Table) -> list[str]:
    rows = [
        ["Method", *(escape(f"{column.group} {column.title} {column.arrow}".strip()) for column in table.columns)],
        [":--", *(":--" if column.is_text else "--:" for column in table.columns)],
    ]
    sources = 0
    for block in table.blocks:
        sources += bool(block.source)
        for label, cells in block.rows.items():
            name = f"*{escape(label)}*, published ({sources})" if block.source else escape(label)
            rows.append([name, *map(_cell, cells)])
    return [f"| {' | '.join(row)} |" for row in rows]


def _cell(cell: Cell) -> str:
    return f"{_EMPHASIS.get(cell.mark, '{}').format(escape(cell.text))} {cell.detail}".strip()
