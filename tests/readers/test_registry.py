"""The table of formats."""

import sys

import pytest
from made_files import story_docx

from textsim import read_text
from textsim.readers import registry


def test_every_row_names_readers_that_exist():
    for format in registry.FORMATS:
        for reader in filter(None, (format.document, format.table)):
            assert callable(format.load(reader)), format.name


def test_no_two_rows_share_a_name_or_a_suffix():
    words = [word for format in registry.FORMATS for word in (format.name, *format.suffixes.split())]
    assert len(set(words)) == len(words)


@pytest.mark.parametrize(
    ("name", "kinds"),
    [
        ("a.MD", "document"),
        ("a.docx", "document binary"),
        ("a.csv", "table"),
        ("a.CSV.gz", "table binary"),
        ("a.xlsx", "document table binary"),
        ("https://example.org/a.tsv?page=2#top", "table"),
        ("a.tsv?page=2", ""),
        ("csv", ""),
    ],
)
def test_what_a_name_says(name, kinds):
    found = [
        kind for kind in ("document", "table", "binary") if getattr(registry, f"is_named_as_{kind}")(name)
    ]
    assert found == kinds.split()


def test_a_missing_library_is_named_with_its_extra(tmp_path, forked_workers, monkeypatch):
    (tmp_path / "a").write_bytes(story_docx())
    monkeypatch.setitem(sys.modules, "office_oxide", None)
    with pytest.raises(ImportError, match=r"reading Word files needs office_oxide; .*\[office\]"):
        read_text(tmp_path / "a")
