import os
import subprocess
import sys

import pytest
from made_files import STORY, billion_letters, half_a_gigabyte_of_spaces, story_docx, story_html, story_pdf

from textsim import Corpus, InputError, read_text
from textsim._util import processes, resource_limits
from textsim.connector import Methods
from textsim.readers import Document, batch
from textsim.readers.batch import read_many
from textsim.readers.discover import find_sources
from textsim.readers.document import DocumentOptions


def fill(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)


def names_in(folder, *given):
    sources = find_sources(str(folder / name) for name in given)
    return [os.path.relpath(source.name, folder).replace(os.sep, "/") for source in sources]


def test_the_order_is_stable_and_each_file_comes_once(tmp_path):
    fill(tmp_path, dict.fromkeys(["z", "b/2", "b/1", "a/x/1", "m", ".git/config", "~$open.docx"], b""))
    assert names_in(tmp_path, "") == ["m", "z", "a/x/1", "b/1", "b/2"]
    assert names_in(tmp_path, "b/2", "b", "a/../b/1", ".git/config") == ["b/2", "b/1", ".git/config"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs links and pipes")
def test_links_are_followed_once_and_pipes_left_alone(tmp_path):
    fill(tmp_path, {"top/a": b"", "other/b": b""})
    (tmp_path / "top/again").symlink_to(tmp_path / "top/a")
    (tmp_path / "top/circle").symlink_to(tmp_path / "top")
    (tmp_path / "top/linked").symlink_to(tmp_path / "other")
    os.mkfifo(tmp_path / "top/pipe")
    assert names_in(tmp_path, "top") == ["top/a", "top/linked/b"]


@pytest.mark.parametrize("workers", [1, 2])
def test_failures_and_other_kinds_do_not_stop_a_batch(tmp_path, monkeypatch, workers):
    monkeypatch.setattr(batch, "_TASK_BYTES", 5000)
    good = {"1.pdf": story_pdf(), "2.docx": story_docx(), "3.html": story_html()}
    fill(
        tmp_path,
        good | {"4.png": b"\x89PNG", "5.pdf": b"%PDF-1.4", "6.txt": bytes(99), "z/7.png": b"\x89PNG"},
    )
    sources = find_sources([str(tmp_path / "z/7.png"), str(tmp_path)])
    named_image, *documents, image, damaged, binary = read_many(sources, DocumentOptions(workers=workers))
    assert [document.text.split() for document in documents] == [STORY.split()] * 3
    assert image is None
    assert [error.cause.split()[1] for error in (named_image, damaged, binary)] == ["files", "or", "binary,"]


@pytest.mark.skipif(sys.platform != "linux", reason="only a forked worker has the patched reader")
@pytest.mark.parametrize("workers", [1, 2])
def test_a_reader_that_crashes_costs_only_its_file(tmp_path, monkeypatch, workers):
    def read(name, *options):
        return os._exit(1) if name.endswith("3") else Document(name[-1])

    monkeypatch.setattr(processes, "_can_fork", lambda: True)
    monkeypatch.setattr(batch, "read_document", read)
    monkeypatch.setattr(batch, "_TASK_BYTES", 5000)
    fill(tmp_path, {name: name.encode() for name in "123456"})  # the successor has the real reader
    outcomes = list(read_many(find_sources([str(tmp_path)]), DocumentOptions(workers=workers)))
    crashed = outcomes.pop(2)
    assert isinstance(crashed, InputError)
    assert "3: reading it failed" in str(crashed)
    assert outcomes == list(map(Document, "12456"))


@pytest.mark.parametrize(
    ("cap", "value", "make"),
    [("SECONDS", 0.3, billion_letters), ("MEMORY_BYTES", 2**26, half_a_gigabyte_of_spaces)],
)
def test_a_file_that_outgrows_its_allowance_costs_only_itself(tmp_path, lower_cap, cap, value, make):
    if cap == "MEMORY_BYTES" and "asan" in os.environ.get("LD_PRELOAD", ""):
        pytest.skip("AddressSanitizer reserves its heap beforehand")
    if cap == "MEMORY_BYTES" and sys.platform == "darwin":
        pytest.skip("macOS has no cap on memory")
    lower_cap(cap, value)
    fill(tmp_path, {"1.pdf": make(), "2.html": story_html()})
    refused, story = read_many(find_sources([str(tmp_path)]), DocumentOptions(workers=1))
    assert refused.cause == resource_limits.EXCEEDED
    assert story.text == STORY


def test_a_file_ends_neither_the_caller_nor_the_connector(tmp_path, lower_cap):
    lower_cap("SECONDS", 0.3)
    fill(tmp_path, {"1.pdf": billion_letters(), "2.pdf": story_pdf()})
    with pytest.raises(InputError, match="more memory or time"):
        read_text(tmp_path / "1.pdf")
    with pytest.raises(InputError, match="more memory or time"):
        Corpus().add_file(1, tmp_path / "1.pdf")
    methods = Methods(Corpus())
    with pytest.raises(InputError, match="more memory or time"):
        methods.add_file(1, str(tmp_path / "1.pdf"))
    methods.add_file(2, str(tmp_path / "2.pdf"))
    assert methods.search(STORY) == [{"left": 0, "right": 2, "score": 1.0}]


@pytest.mark.skipif(sys.platform == "win32", reason="needs /dev/fd")
def test_a_pipe_from_the_shell_is_read_without_a_fork(tmp_path, monkeypatch):
    monkeypatch.setattr(processes, "_can_fork", lambda: False)
    fill(tmp_path, {"a": b"filed"})
    with subprocess.Popen(["echo", "piped"], stdout=subprocess.PIPE) as echo:
        outcomes = list(
            read_many(find_sources([f"/dev/fd/{echo.stdout.fileno()}", str(tmp_path)]), DocumentOptions())
        )
    assert outcomes == [Document("piped\n"), Document("filed")]
