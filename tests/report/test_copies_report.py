"""The copies report, as Chromium shows it."""

import json

import pytest
from made_essays import prose
from selenium.webdriver.common.by import By

from textsim.cli import main
from textsim.report import copies

LONG, SHORT, SHEET = prose("long", 60), prose("short", 30), prose("sheet", 30)
OWN = prose("own", 10)
ESSAYS = {
    "ann": f"😀 {SHEET}\n\n{SHORT} {OWN} {LONG}",
    "bob": f"{SHEET}\n\n{LONG} {prose('bob', 60)}",
    "cy": f"{SHEET}\n\n{prose('cy', 90)} {SHORT}",
    "di": f"{SHEET}\n\n{prose('di', 30)}",
}


@pytest.fixture
def report(tmp_path, open_page, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "sheet.txt").write_text(SHEET)

    def table(name, texts):
        (tmp_path / name).write_text("\n".join(json.dumps({"id": id, "text": texts[id]}) for id in texts))
        return name

    def show(essays, *options, sources=None):
        against = ["--against", table("sources.jsonl", sources)] if sources else []
        assert main(["copies", table("essays.jsonl", essays), *against, "--report", "r.html", *options]) == 0
        return open_page(tmp_path / "r.html")

    return show


def each(page, selector, value):
    return page.execute_script(
        f"return [...document.querySelectorAll(arguments[0])].map((e) => {value})", selector
    )


def texts(page, selector):
    return each(page, selector, "e.textContent")


def rows(page, table):
    return each(page, f"#{table} tbody tr", "[...e.cells].map((cell) => cell.textContent)")


def colours(page, selector):
    return each(page, selector, "getComputedStyle(e).backgroundColor")


def click(page, selector, at=0):
    page.find_elements(By.CSS_SELECTOR, selector)[at].click()


def test_documents_are_ranked_and_coloured_by_source(report):
    page = report(ESSAYS, "--template", "sheet.txt")
    assert texts(page, ".stats b") == ["4", "3", "2"]
    ranking = rows(page, "documents")
    assert [row[:2] for row in ranking] == [["ann", "bob +1"], ["bob", "ann"], ["cy", "ann"], ["di", ""]]
    assert [int(row[2][:-1]) for row in ranking] == pytest.approx([90, 50, 25, 0], abs=1)
    assert texts(page, "#document .text") == [ESSAYS["ann"]]
    assert texts(page, "#document mark") == [SHORT, LONG]
    assert each(page, "#document mark", "[e.title, e.dataset.label]") == [["cy", "2"], ["bob", "1"]]
    assert len(set(colours(page, "#document mark"))) == 2
    assert texts(page, "#sources li") == ["1bob60%Side by side", "2cy30%Side by side"]
    click(page, "#sources li span", 2)
    assert texts(page, "#document mark") == [SHORT]
    assert texts(page, "article h3") == ["ann", "cy"]
    click(page, "#documents tbody tr", 3)
    assert texts(page, "#document > p") == ["No copied passage."]
    assert not page.find_element(By.ID, "pair").is_displayed()
    assert page.execute_script("return performance.getEntriesByType('resource').length") == 0


def test_a_passage_opens_its_pair_with_the_template_greyed(report):
    page = report(ESSAYS, "--template", "sheet.txt")
    click(page, "#documents tbody tr", 2)
    click(page, "#document mark")
    assert texts(page, "article h3") == ["cy", "ann"]
    assert texts(page, "article .text") == [ESSAYS["cy"], ESSAYS["ann"]]
    assert texts(page, "article mark.chosen") == [SHORT, SHORT]
    assert [text.strip("😀 .") for text in texts(page, "article .template")] == [SHEET.strip(".")] * 2
    assert texts(page, "article p")[0] == "25% of this text is in these passages"
    assert "The template is in 4 documents" in page.find_element(By.ID, "template").text


def test_passages_are_linked_and_changed_words_underlined(report):
    word = LONG.split()[25]
    page = report(
        {"ann": f"{LONG.replace(word, 'reworded')} {prose(1, 900)} {SHORT}"},
        sources={"book": f"{SHORT} {prose(2, 900)} {LONG}"},
    )
    assert (texts(page, "#left u"), texts(page, "#right u")) == (["reworded"], [word])
    assert each(page, "article mark", "e.dataset.label") == ["1", "2", "2", "1"]
    assert each(page, "article .text", "e.scrollTop > 0") == [False, True]
    click(page, "#next")
    assert texts(page, "mark.chosen") == [SHORT, SHORT]
    assert each(page, "article .text", "e.scrollTop > 0") == [True, False]
    assert each(
        page, "#links", "e.getContext('2d').getImageData(0, 0, e.width, e.height).data.some(Boolean)"
    ) == [True]
    click(page, "#right mark", 1)
    assert texts(page, "#passage-count") == ["passage 1 of 2"]
    assert each(page, "#left .text", "e.scrollTop") == [0]


def test_the_filter_and_the_groups_narrow_the_lists(report):
    page = report({"ann": LONG, "bob": f"{OWN} {LONG}", "cy": SHORT}, sources={"book": LONG, "site": SHORT})
    assert texts(page, "#groups li > span") == ["book", "ann", "bob", "cy", "site"]
    click(page, "#groups li", 1)
    assert rows(page, "documents") == [["cy", "site", "100%"]]
    assert texts(page, "#document h2") == ["cy"]
    page.find_element(By.ID, "filter").send_keys("book")
    assert [row[0] for row in rows(page, "documents")] == ["ann", "bob"]
    click(page, "#pairs tbody tr", 1)
    assert texts(page, "article h3") == ["bob", "book"]


def test_a_pair_of_documents_that_are_sources_too_is_listed_once(report):
    page = report({"ann": LONG, "bob": LONG, "cy": LONG, "di": SHORT}, "--against", "essays.jsonl")
    assert len(rows(page, "pairs")) == 3
    assert texts(page, "#groups li > span") == ["ann", "bob", "cy"]
    assert [row[1] for row in rows(page, "documents")] == ["bob +1", "ann +1", "ann +1", ""]


def test_a_large_group_leaves_room_for_the_other_documents(report, monkeypatch):
    monkeypatch.setattr(copies, "MAX_PAIRS", 25)
    essays = {f"same {number}": LONG for number in range(20)} | {
        "ann": f"{SHORT} {OWN}",
        "bob": f"{SHEET} {SHORT}",
    }
    page = report(essays, "--no-template")
    assert "25 of the 191 pairs" in page.find_element(By.ID, "cut").text
    assert [row[0] for row in rows(page, "documents") if not row[1]] == []
    click(page, "#documents tbody tr", 19)
    assert "in 19 other documents, of which this page holds" in texts(page, "#document > p")[0]


@pytest.mark.parametrize("limit", ["MAX_CHARACTERS", "MAX_PASSAGES"])
def test_the_page_stops_at_its_limits(limit, report, monkeypatch):
    monkeypatch.setattr(copies, limit, 0)
    monkeypatch.setattr(copies, "MAX_RANKED", 3)
    page = report(ESSAYS, "--template", "sheet.txt")
    assert "1 of the 2 pairs" in page.find_element(By.ID, "cut").text
    assert "after 3 documents" in page.find_element(By.ID, "unlisted").text
    click(page, "#documents tbody tr", 2)
    assert texts(page, "#document > p")[0].endswith("of which this page holds none.")


def test_without_pairs_the_inferred_template_is_shown(report):
    page = report({f"essay {number}": f"{SHEET} {prose(number, 30)}" for number in range(6)})
    assert page.find_element(By.TAG_NAME, "main").text.startswith("No copied passage")
    assert SHEET.strip(".") in page.find_element(By.ID, "template").text


def test_markup_stays_text_and_chinese_fits_a_phone(report, tmp_path):
    markup = "</script><img src=x onerror=alert(1)>"
    river = "长江是亚洲第一长河，发源于青藏高原的唐古拉山脉，干流流经十一个省级行政区，最后在上海注入东海。"
    for name, text in (("a", f"我们去旅行。{river}\n\n{markup}"), ("b", river.replace("最后", "最终"))):
        (tmp_path / f"{name}.txt").write_text(text, encoding="utf-8")
    page = report({markup * 3: river}, "--against", "a.txt", "b.txt")
    assert texts(page, "#document h2") == [markup * 3]
    for at in (0, 1):
        click(page, "#sources button", at)
        assert not page.find_elements(By.TAG_NAME, "img")
        assert texts(page, "#right u") == {"a.txt": [], "b.txt": ["终"]}[texts(page, "#right h3")[0]]
    size = page.get_window_size()
    page.set_window_size(400, 800)
    overflows = each(page, "html", "e.scrollWidth > e.clientWidth")
    page.set_window_size(**size)
    assert overflows == [False]
