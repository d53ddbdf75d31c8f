"""textsim pages."""

import io
import json
import runpy
from pathlib import Path

import pikepdf
import pytest
from pdf_samples import BODY, add_fields, add_page, first_words, line, page_count, pictures, save, write_texts
from pikepdf import Dictionary, Name

from textsim.cli import main
from textsim.pdf import find_duplicates

NAMES = ["one", "other", "one", "near", "near", "far"]
TEXTS = [name if name == "other" else f"{name} {BODY}" for name in NAMES]


@pytest.fixture
def pages(tmp_path, monkeypatch, capsys):
    """pages("a.pdf ...") runs the command beside a.pdf, and gives its status, output and notes."""
    monkeypatch.chdir(tmp_path)
    write_texts("a.pdf", TEXTS)

    def run(arguments):
        status = main(["pages", *arguments.split()])
        return status, *capsys.readouterr()

    return run


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def test_without_options_it_only_reports(pages):
    before = files()
    status, out, notes = pages("a.pdf")
    assert out.splitlines()[0] == "file,page,original_file,original_page,score,identical,kind"
    assert (status, notes) == (0, "6 pages: 2 identical to an earlier page, 0 similar, 2 changed.\n")
    assert files() == before
    rows = json.loads(pages("a.pdf --format json --pages 3- --threshold 100%")[1])
    assert [list(row.values()) for row in rows] == [["a.pdf", 5, "a.pdf", 4, 1.0, True, "identical"]]


@pytest.mark.parametrize(
    ("also", "kept", "said"),
    [
        ("", "one other near far", "2 near-duplicates left to review"),
        ("--also 4", "one other far", "1 near-duplicate left to review"),
        ("--also 4-5 --also a.pdf:6", "one other", "0 near-duplicates left"),
        ("--also similar", "one other near far", "4 pages kept, 2 deleted"),
        ("--also 1", "other one near far", "Page 3 of a.pdf was kept in place of its original, page 1"),
        ("--also 1,3", "other near far", "3 pages kept"),
        ("--also 2", "one near far", "no kept page repeats: 2."),
    ],
)
def test_delete_drops_proven_copies_and_the_pages_picked(also, kept, said, pages):
    source = Path("a.pdf").read_bytes()
    status, _, notes = pages(f"a.pdf --delete out.pdf {also}")
    assert (status, first_words("out.pdf"), Path("a.pdf").read_bytes()) == (0, kept.split(), source)
    assert said in notes


@pytest.mark.parametrize(("also", "kept"), [("similar", [1, 3]), ("similar --also 1", [2, 3])])
def test_also_similar_never_drops_a_changed_page(also, kept, pages):
    pdf = pikepdf.new()
    for number, name in enumerate(["one", "one", "two", "two", "one"], 1):
        add_page(pdf, f"{name} {BODY}", line(f"ABC-00000{number}", 480, 20))
    assert pages(f"{save(pdf, 'b.pdf')} --delete out.pdf --also {also}")[0] == 0
    everything = pictures("b.pdf")
    assert pictures("out.pdf") == [everything[number - 1] for number in kept]


def test_several_files_go_to_a_folder(pages):
    write_texts("b.pdf", ["other", "new", f"close {BODY}"])
    write_texts("c.pdf", ["new"])
    status, _, notes = pages("a.pdf b.pdf c.pdf --delete out --also b.pdf:3")
    assert (status, sorted(path.name for path in Path("out").iterdir())) == (0, ["a.pdf", "b.pdf"])
    assert (first_words("out/b.pdf"), page_count("out/a.pdf")) == (["new"], 4)
    assert "c.pdf would lose every page" in notes


def test_extract_and_bookmark_name_each_duplicate(pages):
    with pikepdf.open("a.pdf") as pdf:
        with pdf.open_outline() as outline:
            outline.root.append(pikepdf.OutlineItem("Own", 1))
        pdf.save("b.pdf")
    assert pages("b.pdf --extract extract.pdf --bookmark marked.pdf")[0] == 0
    assert (first_words("extract.pdf"), first_words("marked.pdf")) == (NAMES[2:], NAMES)
    for name, own in (("extract.pdf", []), ("marked.pdf", ["Own"])):
        with pikepdf.open(name) as pdf:
            *others, added = pdf.open_outline().root
            assert [item.title for item in others] == own
            assert added.children[0].title == "Page 3: identical to page 1"
            assert [pikepdf.Page(item.destination[0]).label for item in added.children] == list("3456")


def test_pages_without_text_are_counted(pages):
    write_texts("b.pdf", ["", "", "a"])
    assert "2 pages had no text; leave out --no-visual" in pages("b.pdf --no-visual")[2]


def test_the_password_can_come_from_standard_input(pages, monkeypatch):
    write_texts("b.pdf", "aa", encryption=pikepdf.Encryption("o", "two words"))
    monkeypatch.setattr("sys.stdin", io.StringIO("two words\n"))
    assert pages("b.pdf --password - --delete out.pdf")[0] == 0
    assert page_count("out.pdf", "two words") == 1


@pytest.mark.parametrize("slip", [(b"endobj\n", b"endobj\n\n\n"), (b"/MediaBox", b"/NoSizeAt")])
def test_a_file_with_a_slip_but_nothing_lost_is_read(slip, pages):
    Path("b.pdf").write_bytes(Path("a.pdf").read_bytes().replace(*slip))
    assert pages("b.pdf --delete out.pdf")[0] == 0
    assert first_words("out.pdf") == ["one", "other", "near", "far"]


@pytest.fixture
def bad_files(pages):
    whole = Path("a.pdf").read_bytes()
    Path("text.pdf").write_text("plain text")
    Path("cut.pdf").write_bytes(whole[: len(whole) * 3 // 4])
    start = whole.rindex(b"endobj", 0, whole.rindex(b"/FlateDecode"))
    Path("holed.pdf").write_bytes(whole[:start] + bytes(200) + whole[start + 200 :])
    Path("miscounted.pdf").write_bytes(whole.replace(b"/Count 6", b"/Count 5"))
    pikepdf.new().save("pageless.pdf")
    Path("sizeless.pdf").write_bytes(whole.replace(b"[ 0 0 612 792 ]", b"[/x 0 900 792 ]"))
    write_texts("locked.pdf", "a", encryption=pikepdf.Encryption("o", "u"))
    add_page(signed := pikepdf.new())
    add_fields(signed, signed.make_indirect(Dictionary(FT=Name.Sig, V=Dictionary(ByteRange=[0, 1, 2, 3]))))
    save(signed, "signed.pdf")
    Path("own.html").write_text("<p>mine")
    Path("empty").mkdir()
    Path("sub").mkdir()
    write_texts("sub/A.pdf", "b")
    write_texts("b.pdf", "b")


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        ("missing.pdf --delete out.pdf", 1, "missing.pdf"),
        ("empty --delete out.pdf", 1, "no PDF files"),
        ("a.pdf text.pdf --delete out", 1, "text.pdf: is not a PDF"),
        ("cut.pdf --delete out.pdf", 1, "damaged"),
        ("holed.pdf --delete out.pdf", 1, "damaged"),
        ("miscounted.pdf --delete out.pdf", 1, "damaged"),
        ("sizeless.pdf --delete out.pdf", 1, "the size of page 1 is malformed"),
        ("pageless.pdf --delete out.pdf", 1, "no pages"),
        ("locked.pdf --delete out.pdf", 1, "locked with a password; give it with --password"),
        ("locked.pdf --password x --delete out.pdf", 1, "wrong password"),
        ("a.pdf signed.pdf --delete out --report r.html", 1, "signed.pdf: is digitally signed"),
        ("signed.pdf --bookmark out.pdf", 1, "digitally signed"),
        ("a.pdf --delete sub/../a.pdf", 2, "is an input"),
        ("a.pdf b.pdf --extract .", 2, "is an input"),
        ("--delete a.pdf b.pdf", 2, "a.pdf exists"),
        ("--extract b.pdf a.pdf", 2, "b.pdf exists"),
        ("--bookmark a.pdf b.pdf", 2, "--force"),
        ("sub/A.pdf b.pdf --delete .", 2, "b.pdf is an input"),
        ("sub/A.pdf --delete sub --force", 2, "is an input"),
        ("a.pdf --delete 4,5", 2, "--also 4,5"),
        ("a.pdf --extract 2-3", 2, "not pages"),
        ("a.pdf --report own.html", 2, "own.html"),
        ("a.pdf --report b.pdf", 2, "web page"),
        ("a.pdf --delete out.pdf --extract out.pdf", 2, "two outputs"),
        ("a.pdf sub/A.pdf --delete out", 2, "two outputs"),
        ("a.pdf b.pdf --delete out.pdf", 2, "names a folder"),
        ("a.pdf --delete nowhere/out.pdf", 2, "no folder"),
        ("a.pdf --delete out.pdf --also 7", 2, "has no page 7"),
        ("a.pdf --delete out.pdf --also 0", 2, "at least 1"),
        ("a.pdf --delete out.pdf --also 5-4", 2, "backwards"),
        ("a.pdf --delete out.pdf --also four", 2, "not a list of pages"),
        ("a.pdf --delete out.pdf --also 1-6 --report r.html", 2, "every page"),
        ("a.pdf --delete out.pdf --also b.pdf:1", 2, "not one of the files"),
        ("a.pdf b.pdf --delete out --also 4", 2, "needs a file's name"),
        ("a.pdf --also 4", 2, "needs --delete"),
        ("a.pdf --pages 1-99999999999", 2, "has no page"),
    ],
)
def test_bad_input_gets_one_line_and_nothing_is_written(arguments, status, cause, pages, bad_files):
    before = files()
    result, out, notes = pages(arguments)
    assert (result, out, notes.count("\n")) == (status, "", 1)
    assert cause in notes
    assert files() == before


def test_every_bad_file_is_named_in_one_run(pages, bad_files):
    for arguments in ("locked.pdf a.pdf text.pdf", "signed.pdf a.pdf miscounted.pdf --delete out"):
        status, _, notes = pages(arguments)
        assert (status, [line.split(": ")[1] for line in notes.splitlines()]) == (1, arguments.split()[:3:2])


def test_the_list_replaces_only_an_earlier_list(pages):
    write_texts("b.pdf", ["other", "new"])
    assert pages("-o b.pdf a.pdf")[0] == 2
    assert page_count("b.pdf") == 2
    assert pages("a.pdf -o list.csv")[0] == pages("a.pdf -o list.csv")[0] == 0


def test_a_folder_stands_for_its_pdfs_and_its_copies_are_replaced_only_by_force(pages):
    write_texts("b.PDF", ["other", "new"])
    Path("._a.pdf").write_text("resource fork")
    Path("notes.txt").write_text("notes")
    assert pages(". --delete out")[0] == 0
    assert first_words("out/b.PDF") == ["new"]
    assert pages(". --delete out --also a.pdf:4")[0] == 2
    assert page_count("out/a.pdf") == 4
    assert pages(". --delete out --also a.pdf:4 --force")[0] == 0
    assert page_count("out/a.pdf") == 3


def test_a_page_that_never_ends_is_refused(pages, lower_cap):
    lower_cap("SECONDS", 0.3)
    pdf, content, forms = pikepdf.new(), b"9 9 9 9 re f", Dictionary()
    for _ in range(9):  # each form draws the one before ten times
        form = pdf.make_stream(content, Subtype=Name.Form, BBox=[0, 0, 9, 9], Resources={"/XObject": forms})
        content, forms = b"/X Do " * 10, Dictionary(X=form)
    add_page(pdf, "", content, XObject=forms)
    status, _, notes = pages(f"{save(pdf, 'b.pdf')} --delete out.pdf")
    assert (status, Path("out.pdf").exists()) == (1, False)
    assert "page 1 is damaged, or needs more memory or time" in notes


def test_the_example_bundle_loses_its_two_copies(pages):
    runpy.run_path(str(Path(__file__).parents[2] / "examples" / "make_bundle.py"))["main"]()
    assert "8 pages kept, 2 deleted.\n4 near-duplicates left" in pages("bundle.pdf --delete out.pdf")[2]


def test_python_takes_a_folder_too(pages):
    assert list(find_duplicates(Path())) == list(find_duplicates("a.pdf"))


def test_the_advice_names_a_report_that_was_written(pages):
    assert "review: r.html shows them" in pages("a.pdf --delete out.pdf --report r.html")[2]
