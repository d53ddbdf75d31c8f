"""Zip archives and mailboxes, as folders."""

import mailbox
import os
import shutil
import zipfile
from email.message import EmailMessage
from pathlib import Path

import pytest
from made_files import STORY, story_docx, story_html, zip_of

from textsim import Corpus, InputError, read_table, read_text
from textsim.readers import read_documents, streams


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write_mailbox(name, *bodies):
    box = mailbox.mbox(name)
    for body, transfer in zip(bodies, ("7bit", "base64", "quoted-printable"), strict=False):
        message = EmailMessage()
        message["From"] = "sender@example.org"
        message.set_content(body, cte=transfer)
        message.add_attachment(b"\x89PNG", "image", "png")
        box.add(message)
    box.close()
    return Path(name).read_bytes()


def failures_of(name):
    failures = []
    return read_documents(name, on_error=failures.append), {error.source: error.cause for error in failures}


def test_a_zip_reads_as_the_folder_that_it_was_made_of():
    Path("in/sub").mkdir(parents=True)
    files = {"é.docx": story_docx(), "sub/b.html": story_html(), "c.png": b"\x89PNG", ".hidden": b"text"}
    for name, data in files.items():
        Path("in", name).write_bytes(data)
    shutil.make_archive("in", "zip", "in")
    assert read_documents("in.zip") == {"in.zip/sub/b.html": STORY, "in.zip/é.docx": STORY}
    assert sorted(path.name for path in Path().iterdir()) == ["in", "in.zip"]


def test_a_mailbox_has_a_document_for_each_message():
    write_mailbox("Inbox", "first\nFrom here on", "café", "thé")
    expected = {"Inbox/1": f"first{os.linesep}From here on", "Inbox/2": "café", "Inbox/3": "thé"}
    assert read_documents("Inbox") == expected
    assert list(read_documents(".").values()) == list(expected.values())
    with pytest.raises(InputError, match="several documents; name one, as in Inbox/1"):
        read_text("Inbox")


def test_one_message_is_one_document(saved):
    write_mailbox("a.mbox", "alone")
    assert read_documents("a.mbox") == {"a.mbox": "alone"}
    assert read_text(saved(b"From - Mon Jan 05 10:00:00 2026\r\nTo: b\r\n\r\nbody")) == "body"
    assert read_text(saved(b"To: b\nSubject: no MIME\n\nbody", "a.eml")) == "body"
    assert read_text(saved(b"From 10:00 to 12:00\nPlace: hall")) == "From 10:00 to 12:00\nPlace: hall"


def test_a_members_name_is_a_path(saved):
    inner = zip_of({"mail/a.mbox": write_mailbox("a.mbox", "one", "two"), "t.csv": "name\nAnn\n"})
    saved(zip_of({"x/inner.zip": inner}), "a.zip")
    texts = read_documents("a.zip")
    assert texts["a.zip/x/inner.zip/mail/a.mbox/2"] == "two"
    assert {name: read_text(name) for name in texts} == texts
    assert read_table("a.zip/x/inner.zip/t.csv") == {"name": ["Ann"]}
    with pytest.raises(FileNotFoundError, match="no such file"):
        read_text("a.zip/x/inner.zip/absent")
    with pytest.raises(InputError, match="zip archive of several documents"):
        Corpus().add_file(1, "a.zip")


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_odd_names_lose_no_member():
    with zipfile.ZipFile("a.zip", "w") as archive:
        for number, name in enumerate(["a.txt", "a.txt", "../up.txt", "/top.txt", "__MACOSX/a.txt"]):
            archive.writestr(name, str(number))
    expected = {"a.txt": "0", "a (2).txt": "1", "__/up.txt": "2", "top.txt": "3"}
    assert read_documents("a.zip") == {f"a.zip/{name}": text for name, text in expected.items()}


def test_a_bad_member_costs_only_itself():
    with zipfile.ZipFile("a.zip", "w") as archive:
        archive.writestr("good.txt", "good")
        archive.writestr("changed.txt", "before")
        archive.writestr("cut.zip", zip_of({"a": "a"})[:-9])
        archive.writestr("bzip2.txt", "text", zipfile.ZIP_BZIP2)
        archive.writestr("locked.txt", "text")
        archive.getinfo("locked.txt").flag_bits |= 1
    Path("a.zip").write_bytes(Path("a.zip").read_bytes().replace(b"before", b"after!"))
    texts, causes = failures_of("a.zip")
    assert texts == {"a.zip/good.txt": "good"}
    expected = {"changed.txt": "CRC", "cut.zip": "cut-off", "bzip2.txt": "method", "locked.txt": "password"}
    assert all(cause in causes[f"a.zip/{name}"] for name, cause in expected.items())
    with pytest.raises(InputError, match="bzip2"):
        read_documents("a.zip")


def test_nested_archives_share_the_limits(saved, monkeypatch, forked_workers):
    data = zip_of({"a.txt": "deep"})
    for _ in range(4):
        data = zip_of({"z.zip": data})
    saved(data, "deep.zip")
    assert failures_of("deep.zip") == (
        {},
        {"deep.zip" + "/z.zip" * 4: "archives are nested more than 4 deep"},
    )
    monkeypatch.setattr(streams, "MAX_UNPACKED_BYTES", 2**20)
    saved(zip_of({f"{n}.zip": zip_of({"a.txt": "a" * 2**19}) for n in range(3)}), "wide.zip")
    assert failures_of("wide.zip") == ({}, {"wide.zip": "unpacks to a size over the limit of 1 MiB"})


def test_a_message_of_only_an_attachment_is_blank():
    start = "From - Mon Jan 05 10:00:00 2026\nContent-Type: "
    Path("Inbox").write_text(f"{start}image/png\n\nAAAA\n\n{start}text/plain\n\nbody\n")
    assert read_documents("Inbox") == {"Inbox/1": "", "Inbox/2": "body"}


def test_an_empty_zip_is_an_empty_folder():
    zipfile.ZipFile("none.zip", "w").close()
    Path("a.txt").write_text("alone")
    assert list(read_documents(".").values()) == ["alone"]
    with pytest.raises(InputError, match="is a zip archive"):
        read_text("none.zip")
