import pytest

from uie_lightning.errors import UserError


@pytest.fixture
def table(make_run, uie, tmp_path):
    for method, psnr in (("net", 24), ("net agsm=false", 23), ("udcp", 15), ("best", 30)):
        scores = {"psnr": [psnr] * 2, "ssim": [0.5] * 2, "niqe": [psnr / 4] * 2}
        make_run(f"{method}/lsui", method, scores, inputs={"psnr": [17, 17]}, parameters=100 * psnr)
        make_run(f"{method}/u45", method, {"niqe": [psnr / 2]}, dataset="u45", ids=[1], parameters=100 * psnr)

    def write(*options):
        uie("report", tmp_path / "runs", "-o", tmp_path / "table.tex", *options)
        return (tmp_path / "table.tex").read_text()

    return write


CHOICES = (
    *("--method", "udcp", "--method", "net agsm=false=w/o AGSM", "--method", "net=Ours (100% & more)"),
    *("--dataset", "u45", "--dataset", "lsui=Test-400"),
    *("--score", "NIQE", "--score", "psnr=PSNR (dB)", "--score", "parameters=Size"),
)


def test_the_user_chooses_orders_and_labels_and_only_the_chosen_are_ranked(table, tmp_path):
    lines = table(*CHOICES).splitlines()
    assert lines[lines.index(r"\toprule") + 1 : lines.index(r"\bottomrule")] == [
        r" & \multicolumn{1}{c}{U45} & \multicolumn{2}{c}{Test-400} & \multicolumn{1}{c}{} \\",
        r"\cmidrule(lr){2-2}\cmidrule(lr){3-4}",
        r"Method & NIQE $\downarrow$ & NIQE $\downarrow$ & PSNR (dB) $\uparrow$ & Size \\",
        r"\midrule",
        r"udcp & \textbf{7.50} & \textbf{3.75} & 15.00 & 1.5 k \\",
        r"w/o AGSM & \underline{11.50} & \underline{5.75} & \underline{23.00} & 2.3 k \\",
        r"Ours (100\% \& more) & 12.00 & 6.00 & \textbf{24.00} & 2.4 k \\",
    ]
    assert lines.count(r"\begin{table*}") == 1
    assert sorted(path.name for path in tmp_path.iterdir()) == ["runs", "table.tex"]


def test_it_compiles_within_the_page(table, compile_latex):
    text = table(*CHOICES, "--method", "input=Raw", "--title", "Results.", "--published", "all")
    assert "Raw & -- & -- & 17.00" in text
    assert r"\caption{Results. U45" in text
    assert r"\label{tab:table}" in text
    assert "Overfull" not in compile_latex(r"\input{table}")


def test_the_page_follows_the_same_choices_and_still_finds_the_full_model(table, report):
    written = report(methods=["net agsm=false=Less", "net=Full"], datasets=["lsui"], scores=["niqe"])
    assert [(row["method"], row["metric"], row["baseline"]) for row in written.rows()] == [
        ("Less", "niqe", "Full"),
        ("Full", "niqe", ""),
    ]


def test_two_rows_cannot_share_a_label(table):
    with pytest.raises(UserError, match="Two methods on LSUI have the label 'udcp'"):
        table("--method", "net=udcp", "--method", "udcp")
