"""Files that real programs wrote, against the text that other tools read from them."""

import json
import re
from collections import Counter

import pytest

from textsim import InputError
from textsim.readers import read_text

# The expected text of these leaves out their page headers and footers, which we read.
WITHOUT_HEADERS = ("wordext__test04", "wordext__test15")


@pytest.fixture(scope="module")
def folder(data_dir):
    return data_dir / "formats"


@pytest.fixture(scope="module")
def samples(folder):
    """Each entry of the manifest, with the text that we read or the cause of our refusal."""
    entries = json.loads((folder / "MANIFEST.json").read_text(encoding="utf-8"))
    for entry in entries:
        try:
            entry["text"] = read_text(folder / entry["file"])
        except InputError as error:
            entry["cause"] = error.cause
        if "expected" in entry:
            expected = (folder / entry["expected"]).read_text(encoding="utf-8")
            entry["expected"] = json.loads(expected) if entry["expected"].endswith(".json") else expected
    return {entry["file"]: entry for entry in entries}


def words(text):
    return Counter(re.findall(r"\w+", text.lower()))


def test_only_scans_locked_files_and_unmarked_utf16_are_refused(samples):
    for name, sample in samples.items():
        if "password" in sample:
            assert "locked" in sample["cause"], name
        elif sample.get("pdfium_chars_first3") == 0:
            assert "no text" in sample["cause"], name
        elif name.endswith("utf-16le.html"):
            assert "is binary" in sample["cause"]
        else:
            assert sample["text"], name
            assert "\ufffd" not in sample["text"] or not name.startswith("html/chardet"), name


def test_words_overlap_with_the_expected_text(samples):
    checked = 0
    for name, sample in samples.items():
        expected = sample.get("expected")
        if expected is None or "text" not in sample or name.startswith("html"):
            continue
        if isinstance(expected, dict):
            expected = " ".join(text for part, text in expected.items() if part != "annotations")
        ours, theirs = words(sample["text"]), words(expected)
        whole = (
            theirs if any(stem in name for stem in WITHOUT_HEADERS) else max(ours, theirs, key=Counter.total)
        )
        assert (ours & theirs).total() / whole.total() >= 0.95, name
        checked += 1
    assert checked > 30


def test_saved_web_pages_have_their_passages(samples):
    pages = [sample for name, sample in samples.items() if name.startswith("html") and "expected" in sample]
    assert pages
    for page in pages:
        text = " ".join(page["text"].split())
        assert [
            passage for passage in page["expected"]["with"] if " ".join(passage.split()) not in text
        ] == []


def test_a_doc_has_the_choices_of_its_drop_down_lists_as_its_docx_does(samples):
    for name in ("doc/wordext__test07.doc", "docx/wordext__test07.docx"):
        text = samples[name]["text"]
        assert (text.count("Choose from list"), text.count("\0")) == (4, 0)


def test_text_in_a_missing_font_is_read(samples):
    assert "道路交通法施行令" in samples["pdf/pdfminer__kampo.pdf"]["text"]
