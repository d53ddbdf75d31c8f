import runpy
from pathlib import Path

SCRIPT = Path(__file__).parents[2] / "bench" / "match_quality.py"


def test_the_figures_of_a_small_case(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    # At 0.8: row 1 is right, row 2 wrong, and row 3 missed. Row 3 is found at 0.6.
    Path("left.csv").write_text("id,name\n1,aaaaa\n2,bbbbb\n3,ccccc\n")
    Path("right.csv").write_text("id,name\n1,aaaaa\n2,xxxxx\n3,cccyy\n4,bbbbz\n")
    Path("true.csv").write_text("left,right\n1,1\n2,2\n3,3\n")
    main = runpy.run_path(str(SCRIPT))["main"]
    for pairs in ([], ["--pairs", "true.csv"]):
        main(["left.csv", "right.csv", "--on", "name", "--id", "id", *pairs])
        row = capsys.readouterr().out.splitlines()[2]
        assert row == "| `levenshtein` | 0.500 | 0.333 | 0.400 | 0.60 | 0.667 | 0.667 | 0.667 |"
