"""The review page of textsim pages, in a browser."""

import os
import subprocess
import sys

import pikepdf
import pytest
from pdf_samples import BODY, add_page, annotation, first_words, line, save, write_texts

from textsim.cli import main
from textsim.report.pages import quote
from textsim.report.word_diff import Change, changed_words


@pytest.fixture
def review(tmp_path, open_page):
    def show(*arguments):
        assert main(["pages", *map(str, arguments), "--report", str(tmp_path / "review.html")]) == 0
        return open_page(tmp_path / "review.html")

    return show


def texts(page, selector):
    return page.execute_script(
        "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent.trim())", selector
    )


def click(page, selector):
    element = page.find_element("css selector", selector)
    page.execute_script("arguments[0].scrollIntoView({block: 'center'})", element)
    element.click()


def run_command(page, folder):
    """Paste the page's command into a shell."""
    (command,) = texts(page, "#command")
    script = f'textsim() {{ "$0" -m textsim "$@"; }}\n{command}'
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
    subprocess.run(["bash", "-c", script, sys.executable], cwd=folder, env=environment, check=True)


def test_differences_are_marked_and_the_command_deletes_what_is_ticked(review, tmp_path):
    pdf = pikepdf.new()
    for name in ("one", "one", "two", "three", "four"):
        add_page(pdf, f"{name} {BODY}")
    add_page(pdf, f"one {BODY}", b"80 90 m 100 130 120 50 160 100 c S")
    add_page(pdf, f"one {BODY}", annotations=[annotation("/Link", Border=[0, 0, 0])])
    add_page(pdf, "alone"), add_page(pdf, "alone")
    add_page(pdf, f"one {BODY}", line("ABC-000010", 480, 20))
    page = review(save(pdf, tmp_path / "a.pdf"), "--threshold", "0.8")

    assert texts(page, "h2") == ["Changed", "Similar", "Identical"]
    assert texts(page, ".changed label")[:2] == ["Delete page 6", "Delete page 7"]  # the doubtful ones
    assert texts(page, ".changed del") == ["one"] * 3
    assert texts(page, "ins") == ["two", "three", "four", "ABC-000010"]
    reasons = ["look different", "look the same", *["words differ"] * 3, "Only a Bates number"]
    assert list(map(str.__contains__, texts(page, ".reason"), reasons)) == [True] * 6
    assert len(texts(page, ".changed svg")) == 4
    assert texts(page, ".copy .name") == ["page 2", "page 9"]
    page.execute_script(
        "return Promise.all([...document.images].map(i => (i.loading = 'eager', i.decode())))"
    )
    widths = page.execute_script(
        "return [...document.querySelectorAll('.sheet img')].map(i => i.naturalWidth)"
    )
    assert (len(widths), min(widths) > 500, bool(texts(page, ".close-up"))) == (12, True, True)

    click(page, ".near .sheet")
    assert len(texts(page, "dialog[open] img")) == 2
    click(page, "dialog img")
    for number in (7, 3, 4):
        click(page, f"input[value='{number}']")
    click(page, "#tick-similar")
    page.refresh()
    assert texts(page, "#command")[0].endswith(
        f"--threshold 0.8 --delete {tmp_path}/a-clean.pdf --also 3-4,7,10"
    )
    run_command(page, tmp_path.parent)
    assert first_words(tmp_path / "a-clean.pdf") == ["one", "four", "one", "alone"]


def test_page_text_and_file_names_stay_text(review, tmp_path):
    markup = "</script><img/src=x/onerror=alert(1)>"
    names = ["-it's $(touch made) <b>&amp;:0.pdf", '{{7*7}} `touch made`\r\n"é!.pdf']
    first = write_texts(tmp_path / names[0], [f"one {BODY}"])
    second = write_texts(tmp_path / names[1], [f"two {BODY}", f"{markup} {BODY}"])
    page = review(first, second)
    assert texts(page, "ins") == ["two", markup]
    assert texts(page, ".original .name") == [f"page 1 of {first}"]
    assert (len(texts(page, "img")), len(texts(page, "script"))) == (3, 1)
    click(page, "input[value='2']")
    run_command(page, tmp_path)
    assert [first_words(tmp_path / "clean" / name) for name in names] == [["one"], ["two"]]
    assert not (tmp_path / "made").exists()


def test_the_command_replaces_the_copy_that_came_with_the_report(review, tmp_path):
    source = write_texts(tmp_path / "a.pdf", [f"one {BODY}", f"two {BODY}"])
    review(source)  # an earlier report is replaced too
    page = review(source, "--delete", tmp_path / "out.pdf")
    click(page, "input[value='2']")
    run_command(page, tmp_path)
    assert first_words(tmp_path / "out.pdf") == ["one"]


def test_the_password_is_not_in_the_page(review, tmp_path):
    path = write_texts(tmp_path / "a.pdf", "aa", encryption=pikepdf.Encryption("o", "open-sesame"))
    page = review(path, "--password", "open-sesame")
    assert "--password - " in texts(page, "#command")[0]
    assert "open-sesame" not in (tmp_path / "review.html").read_text(encoding="utf-8")


def test_a_locked_file_is_shown_only_on_request(review, tmp_path):
    plain = write_texts(tmp_path / "plain.pdf", [f"open {BODY}"])
    lock = pikepdf.Encryption("o", "pw")
    locked = write_texts(tmp_path / "locked.pdf", [f"salary {BODY}", "alone", "alone"], encryption=lock)
    for files in ((plain, locked), (locked, plain)):
        review(*files, "--password", "pw")
        written = (tmp_path / "review.html").read_text(encoding="utf-8")
        assert ("salary" in written, written.count(";base64,")) == (False, 1)
    assert texts(review(plain, locked, "--password", "pw", "--unlock-report"), "ins") == ["salary"]


def test_a_file_without_duplicates_says_so(review, tmp_path):
    assert texts(review(write_texts(tmp_path / "a.pdf", "ab")), "main .card") == [
        "No page repeats an earlier one."
    ]


@pytest.mark.compiled
def test_a_thousand_near_duplicates_can_be_ticked(review, tmp_path):
    pdf = pikepdf.new()
    for number in range(1001):
        add_page(pdf, "", line(f"due due due due due {number}", y=9)).MediaBox = [0, 0, 612, 30]
    page = review(save(pdf, tmp_path / "a.pdf"), "--threshold", "0.05")
    click(page, "#tick-all")
    click(page, "input[value='500']")
    assert texts(page, "#command")[0].endswith(" --also 2-499,501-1001")
    click(page, "#tick-none")
    assert "--also" not in texts(page, "#command")[0]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("a b", "a\nb", []),
        ("it is due", "it is not due", [Change("it is ", "", "not", "due")]),
        ("sum 5 5", "sum -5 5", [Change("sum ", "5", "-5", "5")]),
        ("a a a", "a a", [Change("a a", "a", "", "")]),
        ("支払は五円です", "支払は十円です", [Change("支払は", "五", "十", "円です")]),
    ],
)
def test_changed_words(old, new, expected):
    assert changed_words(old, new) == expected


@pytest.mark.skipif(sys.platform == "win32", reason="there it is quoted for PowerShell")
@pytest.mark.parametrize("word", ["plain", "a b'c", "$HOME!", "line\nbreak\\n", "\udcff\u202e", "é\x1b7"])
def test_a_quoted_word_reaches_the_program_unchanged(word):
    assert subprocess.check_output(["bash", "-c", f"printf %s {quote(word)}"]) == os.fsencode(word)
