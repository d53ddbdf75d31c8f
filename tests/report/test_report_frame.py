from textsim.matches import format_score
from textsim.report.render import write_report


def test_the_frame_is_styled_and_loads_nothing(tmp_path, open_page):
    write_report(tmp_path / "empty.html", "shared/base.html")
    page = open_page(tmp_path / "empty.html")
    assert page.execute_script("return getComputedStyle(document.body).margin") == "0px"
    assert page.execute_script("return performance.getEntriesByType('resource').length") == 0


def test_only_a_perfect_score_shows_as_one():
    assert [format_score(score) for score in (1.0, 0.99999, 0.95)] == ["1.0000", "0.9999", "0.9500"]
