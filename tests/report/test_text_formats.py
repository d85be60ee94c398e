import html

import pytest
from markdown_it import MarkdownIt

NAMES = ["<b>.png", "=1+1.png", r"[a]_%$&#{\input}~^|*x*`.png"]


@pytest.fixture
def written(make_run, report):
    for position, name in enumerate(NAMES):
        psnr = [10 if other == name else 20 for other in NAMES]
        make_run(
            str(position),
            name,
            psnr,
            names=NAMES,
            dataset="R&D_1",
            parameters=10**position,
            groups=["#1"] * 3,
            seen=[0],
        )
    make_run("other", "net", [20, 21])
    return report(published=["all"])


def test_csv_holds_no_formula(written):
    rows = written.rows(dataset="R&D_1", group="")
    assert {row["worst_image"] for row in rows} == {row["method"] for row in rows} == {NAMES[0], "'=1+1.png", NAMES[2]}


def test_markdown_renders_names_as_text(written):
    rendered = MarkdownIt().enable("table").render(written.text(".md"))
    assert "<b>" not in rendered
    for name in NAMES:
        assert f">{html.escape(name)} (10.00)</td>" in rendered


def test_latex_escapes_names(written):
    text = written.text(".tex")
    assert r"\textless{}b\textgreater{}.png & " in text
    assert r"{[}a{]}\_\%\$\&\#\{\textbackslash{}input\}\textasciitilde{}\textasciicircum{}\textbar{}{*}x{*}" in text
    assert text.isascii()


def test_latex_compiles(written, compile_latex):
    compile_latex(r"\input{report}")
