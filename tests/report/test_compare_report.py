"""The compare report, as Chromium shows it."""

import gzip
import random

import pytest
from rapidfuzz.distance import Indel
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By

from textsim import Corpus
from textsim.cli import main
from textsim.report import compare, compare_pictures
from textsim.report.compare import write_compare_report

TEXTS = {
    "kite 10": "😀 The red kite flies over Wales. It eats worms.",
    "boat 1": "A blue boat sails to Spain.",
    "kite 2": "Worms hide. A Red Kite flies over wales!",
    "soup": "Leek soup needs salt.",
    "boat 2": "One blue boat sinks near Spain.",
}


@pytest.fixture
def corpus():
    return Corpus(TEXTS.values(), TEXTS, measure="phrase", keep_text=True)


@pytest.fixture
def report(tmp_path, open_page):
    def show(*arguments, **options):
        write_compare_report(tmp_path / "report.html", *arguments, **options)
        return open_page(tmp_path / "report.html")

    return show


def texts(page, selector):
    return page.execute_script(
        "return [...document.querySelectorAll(arguments[0])].map((each) => each.textContent)", selector
    )


def listed(page):
    return texts(page, "#pairs tbody tr td:first-child")


def click(page, selector):
    page.find_element(By.CSS_SELECTOR, selector).click()


def test_the_best_pair_is_shown_with_its_passages(report, corpus):
    page = report(corpus, corpus.pairs(k=1))
    assert listed(page) == ["kite 10", "boat 1"]
    assert texts(page, "#score") == [f"{corpus.similarity('kite 10', 'kite 2'):.4f}"]
    assert texts(page, ".text") == [TEXTS["kite 10"], TEXTS["kite 2"]]
    assert texts(page, "mark") == ["red kite flies over Wales", "Red Kite flies over wales"]
    assert texts(page, "#terms b") == [term for term, _ in corpus.explain("kite 10", "kite 2").terms]
    click(page, "#left mark")
    assert len(texts(page, "mark.chosen")) == 2
    click(page, "#next")
    assert texts(page, "mark") == ["blue boat", "blue boat"]
    click(page, "#pairs tbody tr")
    assert texts(page, "article h3") == ["kite 10", "kite 2"]
    assert page.execute_script("return performance.getEntriesByType('resource').length") == 0


def test_the_list_sorts_and_the_threshold_filters(report, corpus):
    page = report(corpus, corpus.pairs(0.1), None, 0.1)
    click(page, "th[data-key=score] button")
    assert listed(page) == ["boat 1", "kite 10"]
    for order in (["boat 1", "kite 10"], ["kite 10", "boat 1"]):
        click(page, "th[data-key=left] button")
        assert listed(page) == order
    slider = page.find_element(By.ID, "least")
    slider.send_keys(Keys.HOME)
    assert texts(page, "#kept") == ["--threshold 0.00 gives 10 pairs."]
    slider.send_keys(*[Keys.PAGE_UP] * 5)
    assert texts(page, "#kept") == ["--threshold 0.50 gives 1 pair."]
    assert listed(page) == [corpus.pairs(0.5).left.item()]


def test_groups_come_first_and_narrow_the_pairs(report):
    documents = {
        "in/c": "rye flour salt oven",
        "in/d": "Rye flour salt oven",
        "in/e": "rye flour\nsalt oven",
        "in/a": "red kite flies west",
        "in/b": "red kite flies east",
        "in/f": "red kite lands here",
    }
    corpus = Corpus(documents.values(), documents, weighting="tf", keep_text=True)
    page = report(corpus, corpus.pairs(0.1))
    assert texts(page, "h2")[0] == "Groups 2"
    assert texts(page, "#groups li") == ["2 documentsidenticalc, e", "3 documents1.0000c, e, d"]
    link = page.find_element(By.ID, "link")
    link.clear()
    link.send_keys("0.7")
    assert texts(page, "#groups li")[2:] == ["2 documents0.7500a, b"]
    click(page, "#groups li:last-child")
    assert (listed(page), texts(page, "article h3")) == (["a"], ["a", "b"])
    click(page, "#pair-scope button")
    assert len(listed(page)) == 6


def test_the_filter_narrows_every_list(report, corpus):
    page = report(corpus, corpus.pairs(0.1), None, 0.1)
    page.find_element(By.ID, "filter").send_keys("BOAT 2")
    assert listed(page) == ["boat 1"]
    assert texts(page, "#documents td:first-child") == texts(page, "#down .found") == ["boat 2"]
    assert [group.endswith("boat 2, boat 1") for group in texts(page, "#groups li")] == [True]
    assert texts(page, "article h3") == ["boat 1", "boat 2"]


def test_each_document_has_its_shared_share(report):
    documents = {"both": "aaaa bbbb. cccc dddd. eeee", "first": "aaaa bbbb!", "second": "cccc dddd. xx"}
    corpus = Corpus(documents.values(), documents, measure="phrase", keep_text=True)
    page = report(corpus, corpus.pairs(0.01))
    assert texts(page, "#pairs td:nth-child(3)") == ["40% · 100%", "40% · 80%"]
    assert texts(page, "article p") == ["40% of this text is shared", "100% of this text is shared"]
    shares = zip(
        texts(page, "#documents td:first-child"), texts(page, "#documents td:nth-child(3)"), strict=True
    )
    assert dict(shares) == {"first": "100%", "both": "80%", "second": "80%"}


def test_a_near_duplicate_opens_on_its_differences(report):
    terms = " ".join(["Tenants pay rent monthly."] * 200)
    corpus = Corpus(
        [f"Deposit: 100 EUR. {terms} Pets", f"Deposit: -100 EUR. {terms} No Pets"], keep_text=True
    )
    page = report(corpus, corpus.pairs())
    assert texts(page, "#diff del") == ["100"]
    assert texts(page, "#diff ins") == ["-100", "No"]
    assert texts(page, "#changes") == ["2 differences: only in 0 only in 1"]
    assert len(texts(page, "#diff")[0]) < 500
    click(page, "#diff button")
    assert terms in texts(page, "#diff")[0]


def test_nearly_all_is_not_shown_as_all(report):
    terms = "rye flour salt " * 500
    corpus = Corpus([terms + "oven", terms + "leek"], keep_text=True)
    page = report(corpus, corpus.pairs())
    assert 0.99995 < corpus.similarity(0, 1) < 1
    assert texts(page, "#pairs td.number") == ["99% · 99%", "0.9999"]


def test_another_currency_is_not_shared(report):
    corpus = Corpus(["$100 is due today", "€100 is due today"], keep_text=True)
    page = report(corpus, corpus.pairs())
    assert texts(page, "mark") == ["100 is due today"] * 2
    assert texts(page, "#pairs td:nth-child(3)") == ["92% · 92%"]


def test_the_differences_are_the_fewest(report, corpus):
    page = report(corpus, corpus.pairs(0.1))
    choose = random.Random(0)
    cases = [[choose.choices("abc", k=choose.randrange(12)) for _ in "ab"] for _ in range(300)]
    found = page.execute_script("return arguments[0].map(([a, b]) => commonRuns(a, b))", cases)
    for (a, b), runs in zip(cases, found, strict=True):
        assert all(a[x : x + size] == b[y : y + size] for x, y, size in runs)
        assert len(a) + len(b) - 2 * sum(size for _, _, size in runs) == Indel.distance(a, b)
    assert page.execute_script("return commonRuns(Array(3000).fill(0), Array(3000).fill(1))") is None


def test_many_copies_leave_room_for_the_other_pairs(tmp_path, open_page, monkeypatch):
    monkeypatch.setattr(compare, "MAX_PAIRS", 150)
    (tmp_path / "t.csv").write_text("text\n" + "rye flour\n" * 120 + "red kite\nred kite flies\n")
    assert main(["compare", str(tmp_path / "t.csv"), "--report", str(tmp_path / "report.html")]) == 0
    page = open_page(tmp_path / "report.html")
    assert texts(page, "#groups li")[0].startswith("120 documentsidentical1, 2,")
    assert len(listed(page)) == 100
    click(page, "#pairs + .more")
    assert listed(page)[119:] == ["121"]


def test_the_heat_map_puts_groups_together(report, corpus):
    page = report(corpus, corpus.pairs(0.1))
    order = texts(page, "#down div")
    assert order == texts(page, "#across div") == ["kite 10", "kite 2", "boat 1", "boat 2", "soup"]
    pixels = page.execute_script("return [...canvas.getContext('2d').getImageData(0, 0, 5, 5).data]")
    assert pixels[3::4] == pytest.approx(255 * corpus.matrix(ids=order).ravel(), abs=1)
    canvas = page.find_element(By.ID, "map")
    page.execute_script("canvas.scrollIntoView()")
    ActionChains(page).move_to_element_with_offset(canvas, canvas.size["width"] // 5, 0).click().perform()
    assert texts(page, "#cell") == [f"{corpus.similarity('boat 1', 'boat 2'):.4f}: boat 1 and boat 2"]
    assert texts(page, "article h3") == ["boat 1", "boat 2"]


def test_text_stays_text(report):
    hostile = (
        "</script><img src=x onerror=\"document.title='ran'\"><!--<script> {{ 7*7 }} &amp; \u2028 red kite"
    )
    corpus = Corpus([hostile] * 2, [hostile, "__proto__"], keep_text=True, format="text")
    page = report(corpus, corpus.pairs(), unread=[hostile])
    assert texts(page, ".text") == [hostile] * 2
    assert texts(page, "article h3") == [hostile, "__proto__"]
    click(page, "#show-differences")
    assert texts(page, "#diff") == [hostile]
    assert texts(page, "#unread li") == [hostile]
    assert not texts(page, "img") and page.title == "Similar documents · textsim"


def test_a_search_shows_new_documents_against_old(report, corpus):
    queries = [None, "<p>My <b>blue</b> boat sails</p>"]
    page = report(corpus, corpus.search(queries), queries)
    assert texts(page, "#pairs td:not(.number)") == ["1", "boat 1", "1", "boat 2"]
    assert texts(page, "#left .text") == ["My blue boat sails"]
    assert texts(page, "mark") == ["blue boat sails"] * 2
    assert page.execute_script("return [canvas.height, canvas.width]") == [1, 2]


def test_without_text_there_are_only_terms(report):
    corpus = Corpus(TEXTS.values())
    page = report(corpus, corpus.pairs(0.1))
    assert texts(page, "#no-text") and "kite" in texts(page, "#terms b") and not texts(page, "mark")


@pytest.mark.parametrize(("limit", "value"), [("MAX_PAIRS", 1), ("MAX_CHARACTERS", 10), ("MAX_PASSAGES", 0)])
def test_a_large_set_shows_its_best_and_says_so(limit, value, report, corpus, monkeypatch):
    monkeypatch.setattr(compare, limit, value)
    monkeypatch.setattr(compare, "MAX_ALL_SCORED", 2)
    monkeypatch.setattr(compare_pictures, "MAX_MAP_SIDE", 2)
    page = report(corpus, corpus.pairs(0.1))
    assert texts(page, "#cut") == ["This page holds the best 1 of 2."]
    assert "keeps 2 pairs" in texts(page, "#kept")[0]
    assert texts(page, "#down div") == ["kite 10", "kite 2"]
    assert "sails" not in page.page_source


@pytest.mark.parametrize("queries", [None, ["nothing alike"]])
@pytest.mark.parametrize("held", [[], ["red", "blue"]])
def test_no_pair(held, queries, report):
    corpus = Corpus(held, keep_text=True)
    page = report(corpus, corpus.search(queries) if queries else corpus.pairs(0.5), queries)
    assert "No pair matches." in page.find_element(By.TAG_NAME, "main").text


def test_matches_of_another_corpus_are_refused(corpus, tmp_path):
    with pytest.raises(ValueError, match="pass its queries"):
        write_compare_report(tmp_path / "report.html", corpus, corpus.search("kite"))


@pytest.mark.compiled
def test_the_command_shows_what_real_answers_copied(data_dir, tmp_path, open_page):
    answers, report = tmp_path / "answers.jsonl", tmp_path / "report.html"
    answers.write_bytes(gzip.decompress((data_dir / "clough_stevenson.jsonl.gz").read_bytes()))
    assert main(["compare", str(answers), "--measure", "phrase", "--report", str(report)]) == 0
    page = open_page(report)
    assert texts(page, "article h3") == ["g3pA_taskd", "orig_taskd"]
    assert len("".join(texts(page, "#left mark"))) > 0.8 * len(texts(page, "#left .text")[0])
