"""The review page of textsim match, in a browser, through to the run that obeys its decisions."""

import csv
import io
import random
import string
import time
from pathlib import Path

import pytest
from selenium.webdriver import ActionChains
from selenium.webdriver.support.wait import WebDriverWait

from textsim.cli import main

LEFT = (
    "name,founded\nAlder Growth Fund II,2001-03-04\nGlobex Ltd,1989-12-30\nHarbor Light Bakery,2015-06-07\n"
)
RIGHT = """firm,since
Alder Growth Fund III,4 March 2001
GLOBEX LTD,30 Dec 1989
Harbour Light Bakery,7 June 2015
"""


class Review:
    """Runs the command with a report, and works that as a reviewer would."""

    def __init__(self, folder, open_page, capsys):
        self.folder, self.open_page, self.capsys = folder, open_page, capsys

    def run(self, tables, *options):
        paths = [self.folder / f"{at}.csv" for at in range(len(tables))]
        for path, text in zip(paths, tables, strict=True):
            path.write_text(text, encoding="utf-8")
        report = self.folder / "review.html"
        assert main(["match", *map(str, [*paths, *options, "--report", report])]) == 0
        out, self.notes = self.capsys.readouterr()
        self.page = self.open_page(report)
        return list(csv.DictReader(io.StringIO(out)))

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)"
        return [" ".join(text.split()) for text in self.page.execute_script(script, selector)]

    def click(self, words, button):
        """In the one pair that shows all these words."""
        (at,) = [at for at, text in enumerate(self.texts(".pair")) if all(word in text for word in words)]
        element = self.page.find_elements("css selector", f".pair [value={button}]")[at]
        self.page.execute_script("arguments[0].scrollIntoView({block: 'center'})", element)
        element.click()

    def press(self, keys):
        ActionChains(self.page).send_keys(keys).perform()

    def save(self, name, by_key=False):
        folder = self.folder / name
        folder.mkdir()
        self.page.execute_cdp_cmd(
            "Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(folder)}
        )
        if by_key:
            self.press("s")
        else:
            self.page.find_element("id", "save").click()
        path = folder / "decisions.csv"
        WebDriverWait(self.page, 60, 0.05).until(lambda _: path.exists() and path.stat().st_size)
        return path


@pytest.fixture
def review(tmp_path, open_page, capsys):
    return Review(tmp_path, open_page, capsys)


def lines(path):
    return list(csv.reader(io.StringIO(path.read_text("utf-8-sig"))))


def test_the_page_shows_what_was_learnt_and_marks_differences(review):
    review.run([LEFT, RIGHT], "--min-probability", "0.7")
    assert review.texts(".cut-off") == ["cut-off 70%"]
    assert sorted(review.texts(".lesson b")) == ["founded ↔ since", "name ↔ firm"]
    assert sorted(text.split(";")[0] for text in review.texts(".lesson p")) == [
        "read as dates",
        "read as text",
    ]
    weights = review.texts(".weight")
    assert all(text.endswith(" for") for text in weights[::3])
    assert all(text.endswith(" against") for text in weights[2::3])
    marked = set(review.texts(".pair mark"))
    assert marked >= {"II", "III", "Harbor", "Harbour"} and not marked & {"Fund", "Light", "Globex", "GLOBEX"}
    assert "30 Dec 1989" in review.texts(".compared td")
    assert review.page.execute_script("return performance.getEntriesByType('resource').length") == 0


def test_the_next_run_obeys_and_a_second_round_loses_nothing(review):
    def firms(*options):
        return [row["firm"] for row in review.run([LEFT, RIGHT], *options)]

    assert firms()[1:] == ["GLOBEX LTD", "Harbour Light Bakery"]
    review.click(["Fund II ", "Fund III"], "accept")
    review.click(["Globex", "GLOBEX"], "reject")
    assert review.texts("#outcome") == ["1 accepted, 1 rejected."]
    time.sleep(2)  # the browser stores a page's data a moment after it is written
    reloaded = WebDriverWait(review.page, 10)
    reloaded.until(lambda page: page.refresh() or review.texts("#outcome") == ["1 accepted, 1 rejected."])
    first = review.save("first")
    with first.open("a") as file:
        file.write("gone,from both,reject\n")

    assert firms("--decisions", first) == ["Alder Growth Fund III", "", "Harbour Light Bakery"]
    assert review.texts("#decided h3") == ["Accepted earlier matched", "Rejected earlier not matched"]
    review.click(["Harbor", "Harbour"], "reject")
    review.click(["Globex", "GLOBEX"], "accept")
    second = review.save("second")
    assert len(lines(second)) == 5 and ["gone", "from both", "reject"] in lines(second)
    assert firms("--decisions", second) == ["Alder Growth Fund III", "GLOBEX LTD", ""]


def test_one_table_is_reviewed_by_keyboard(review):
    table = "name\nHarbor Light Bakery\nHarbour Light Bakery\nAlder Growth Fund II\nAlder Growth Fund III\n"
    assert [row["group"] for row in review.run([table])] == [*"1123"]
    first, second = ("r" if "Harbor" in text else "a" for text in review.texts(".pair"))
    review.page.execute_script("document.querySelector('.pair').scrollIntoView()")
    review.press("akuk")
    assert review.texts("#outcome") == ["0 accepted, 0 rejected."]
    review.press(first + second)
    saved = review.save("saved", by_key=True)
    assert [row["group"] for row in review.run([table], "--decisions", saved)] == [*"1233"]


@pytest.mark.parametrize(
    "cell",
    [
        '</script><img src=x onerror="document.title=1"><!-- {{ 7 * 7 }}',
        "=HYPERLINK(\"a\",'b');\r\n@x\t|",
        "-2+3 cmd",
        "\u202eשלום 株式会社 😀 &amp; \\",
    ],
)
def test_hostile_text_stays_text_through_a_round(review, cell):
    def table(ending):
        csv.writer(text := io.StringIO()).writerows([[cell, "<i>"], [f"{cell} {ending}", cell]])
        return text.getvalue()

    tables = [table("Harbor Light Bakery"), table("Harbour Light Bakery")]
    assert review.run(tables, "--separator", ",")[0]["score"]
    assert " ".join(f"{cell} Harbor Light Bakery".split()) in review.texts(".compared td")
    assert (len(review.texts("script")), review.texts("img, i")) == (1, [])
    review.click(["Harbor"], "reject")
    saved = review.save("saved")
    assert not any(text.lstrip().startswith(tuple("=+-@")) for line in lines(saved) for text in line)
    assert not review.run(tables, "--separator", ",", "--decisions", saved)[0]["score"]
    assert "name no pair" not in review.notes


def test_a_large_table_shows_the_pairs_nearest_the_cut_off(review):
    rng = random.Random(1)
    words = ["".join(rng.choices(string.ascii_lowercase, k=7)) for _ in range(150)]
    names = [" ".join(rng.sample(words, 3)) for _ in range(400)]
    review.run(["\n".join(["name", *names, *(name[:-1] for name in names)])])

    shown = [float(text[:-1]) for text in review.texts(".probability")]
    assert f"shows only {len(shown)} of the" in review.texts("#doubtful p")[0]
    assert min(shown) >= 2 and max(shown) <= 98
    assert sum(each >= 50 for each in shown) == 150
    distances = [abs(each - 50) for each in shown]
    assert distances == pytest.approx(sorted(distances), abs=0.21)
    counted = sum(int(text.replace(",", "") or 0) for text in review.texts(".bin"))
    assert f" {counted:,} in all" in review.texts("figcaption")[0]

    review.page.set_window_size(1280, 400)
    review.press("a")  # on a pair that is out of view
    review.page.set_window_size(1280, 1000)
    assert review.texts("#outcome") == ["0 accepted, 0 rejected."]


def test_very_long_cells_leave_the_page_small(review):
    rows = "".join(f"lot {at // 2} {'ab'[at % 2]} {'long text ' * 5_000}\n" for at in range(60))
    review.run([f"text\n{rows}"])
    assert review.texts(".pair") and max(map(len, review.texts(".compared td"))) < 600
    assert (review.folder / "review.html").stat().st_size < 2_000_000


@pytest.mark.parametrize("tables", [["name\n"], ["name\nAnn\n"], ["name\nAnn\n", "name\n"]])
def test_a_page_with_nothing_to_review(review, tables):
    review.run(tables)
    review.press("aj")
    assert review.texts("#doubtful p") == ["There is no pair to review."]


def test_sure_pairs_are_not_offered(review):
    review.run([(Path(__file__).parents[2] / "examples/shop/customers.csv").read_text("utf-8")])
    assert len(review.texts(".pair")) == 10
    assert "sure of the pairs that are not listed" in review.texts("#doubtful p")[0]
