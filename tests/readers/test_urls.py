import gzip
import socket
import threading
import time
import zlib

import pytest
from loopback import reply, serving
from made_files import STORY, billion_letters, story_docx, story_html, story_pdf

from textsim import Corpus, InputError
from textsim.cli import main
from textsim.readers import Document, read, read_text, read_url, web
from textsim.readers.batch import read_many
from textsim.readers.discover import find_sources
from textsim.readers.document import DocumentOptions


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")


def fetch(answer, **other_routes):
    with serving({"/": answer} | {f"/{path}": route for path, route in other_routes.items()}) as url:
        return read_text(f"{url}/")


@pytest.mark.parametrize("body", [STORY.encode, story_html, story_pdf, story_docx])
def test_the_content_decides_the_format(body):
    assert fetch(reply(body(), content_type="application/octet-stream")).split() == STORY.split()


@pytest.mark.parametrize(
    ("body", "content_type", "text"),
    [
        ("<p>да".encode("koi8-r"), "text/html; charset=KOI8-R", "да"),
        ("да".encode("koi8-r"), 'text/plain; charset="koi8-r"', "да"),
        ("<p>да".encode("utf-16-le"), "text/html; charset=utf-16le", "да"),
        ("да".encode("utf-8-sig"), "text/plain; charset=iso-8859-1", "да"),
        ("<p>да".encode(), "text/html; charset=nonsense", "да"),
        (b"use <b>bold</b>", "text/plain", "use <b>bold</b>"),
    ],
)
def test_content_type(body, content_type, text):
    assert fetch(reply(body, content_type=content_type)) == text


def test_redirects_and_compression():
    packed = reply(gzip.compress(story_html()), content_encoding="gzip")
    assert fetch(reply(status=301, location="moved"), moved=packed) == STORY


@pytest.mark.parametrize(
    "answer",
    [
        reply(zlib.compress(b"ok"), content_encoding="deflate"),
        reply(zlib.compress(b"ok", wbits=-15), content_encoding="deflate"),
        reply(gzip.compress(zlib.compress(b"ok")), content_encoding="deflate, gzip"),
        reply(b"ok", content_encoding="UTF-8"),
        reply(b"ok", 206, content_range="bytes 0-1/2"),
        reply(status=302, location="/café".encode().decode("latin-1")),
        lambda request: request.wfile.write(b"HTTP/1.1 103 Hints\r\n\r\n") and reply(b"ok")(request),
    ],
)
def test_answers_that_browsers_read(answer):
    assert fetch(answer, **{"caf%C3%A9": reply(b"ok")}) == "ok"


def test_a_login_follows_a_redirect_only_within_its_origin():
    def echo(request):
        reply(request.headers.get("Authorization", "none").encode())(request)

    with serving({"/": echo}) as other:
        routes = {
            "/": echo,
            "/near": reply(status=302, location="/"),
            "/far": reply(status=302, location=other),
        }
        with serving(routes) as url:
            url = url.replace("//", "//a:b%40@")
            assert [read_text(url + path) for path in ("/near", "/far")] == ["Basic YTpiQA==", "none"]


def test_a_login_is_not_shown(capsys):
    with serving({"/a": reply(b"red kite"), "/b": reply(b"red boat"), "/c": reply(status=404)}) as url:
        main(["compare", *(url.replace("//", "//ann:secret@") + path for path in ("/a", "/b", "/c"))])
    out, err = capsys.readouterr()
    assert f"{url}/a,{url}/b," in out
    assert f"{url}/c: HTTP 404" in err
    assert "secret" not in out + err


def test_the_body_of_a_busy_answer_is_not_awaited():
    def unfinished(request):
        reply(status=503, content_length=2**40)(request)
        request.rfile.read(1)

    answers = [reply(b"at last"), unfinished]
    assert fetch(lambda request: answers.pop()(request)) == "at last"


def test_a_busy_server_is_asked_again():
    answers = [reply(b"at last"), reply(status=503, retry_after=3600)]
    assert fetch(lambda request: answers.pop()(request)) == "at last"


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (reply(b"<p>Not here</p>", 404), "HTTP 404 Not Found"),
        (reply(status=302, location="/"), "redirect loop"),
        (reply(status=302, location="file:///nowhere.txt"), "only http"),
        (reply(status=302), "HTTP 302"),
        (reply(b"half", content_length=100), "cut off"),
        (reply(b"9\r\nhalf", content_length=None, transfer_encoding="chunked"), "cut off"),
        (reply(gzip.compress(story_html())[:-40], content_length=None, content_encoding="gzip"), "cut off"),
        (reply(b"not packed", content_encoding="deflate"), "compression is damaged"),
        (reply(zlib.compress(story_html())[:-9], content_encoding="deflate"), "cut off"),
        (reply(gzip.compress(story_html())[:-9], content_encoding="x-gzip"), "cut off"),
        (reply(b"packed", content_encoding="br"), "br compression"),
        (reply(b"hel", 206, content_range="bytes 0-2/50"), "only a part"),
        (lambda request: request.wfile.write(b"HTTP/1.1 200 OK\r\nServer: a"), "cut off"),
        (lambda request: None, "cut off"),
        (reply(b"\x89PNG\r\n"), "image files are not read"),
        (reply(content_length=2**40), "over the limit of 512 MiB"),
    ],
)
def test_a_failure_names_the_url_and_the_cause(answer, cause):
    with pytest.raises(InputError, match=rf"^http://127\.0\.0\.1:\d+/: .*{cause}") as failure:
        fetch(answer)
    assert failure.value.source not in failure.value.cause


def test_the_size_limit_counts_unpacked_bytes(monkeypatch):
    monkeypatch.setattr(web, "MAX_DOWNLOAD_BYTES", 2**20)
    with pytest.raises(InputError, match="over the limit of 1 MiB"):
        fetch(reply(gzip.compress(b"a" * 2**23), content_encoding="gzip"))


def test_a_downloaded_pdf_cannot_end_the_process(lower_cap):
    lower_cap("SECONDS", 0.3)
    with pytest.raises(InputError, match="more memory or time"):
        fetch(reply(billion_letters()))


def test_silence_times_out(monkeypatch):
    monkeypatch.setattr(web, "SILENCE_SECONDS", 0.05)
    with pytest.raises(InputError, match="timed out"):
        fetch(lambda request: request.rfile.read(1))  # waits until the client hangs up


@pytest.mark.parametrize("start", [b"200 OK\r\n\r\n", b"200 OK\r\nHeader: ", b"103 Hints\r\n\r\n"])
def test_an_endless_trickle_times_out(monkeypatch, start):
    def trickle(request):
        request.wfile.write(b"HTTP/1.1 " + start)
        while True:
            request.wfile.write(b"a")
            time.sleep(0.01)

    monkeypatch.setattr(web, "TOTAL_SECONDS", 0.1)
    with pytest.raises(InputError, match="not complete after"):
        fetch(trickle)


def test_a_refused_connection():
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="cannot connect"):
            read_url(f"http://127.0.0.1:{unheard.getsockname()[1]}/", DocumentOptions())


def test_https_to_a_plain_server():
    with serving({}) as url, pytest.raises(InputError, match="secure connection failed"):
        read_url(url.replace("http", "https"), DocumentOptions())


@pytest.mark.parametrize("url", ["file:///nowhere.txt", "notes.txt", "http://", "http://[oops"])
def test_what_is_no_web_address_is_refused(url):
    with pytest.raises(InputError, match=r"only http|not a valid URL"):
        read_url(url, DocumentOptions())


def test_the_proxy_variable_is_honoured(monkeypatch):
    with serving({"/": reply(b"direct")}) as url, serving({f"{url}/": reply(b"by proxy")}) as proxy:
        monkeypatch.setenv("http_proxy", proxy)
        assert read_text(f"{url}/") == "direct"
        monkeypatch.setenv("no_proxy", "elsewhere.invalid")
        assert read_text(f"{url}/") == "by proxy"


def test_urls_are_fetched_several_at_a_time():
    everyone = threading.Barrier(4, timeout=20)

    def answer(request):
        everyone.wait()
        reply(request.path.encode())(request)

    paths = ["/a", "/b", "/c", "/d"]
    with serving(dict.fromkeys(paths, answer)) as url:
        documents = list(read_many(find_sources(url + path for path in paths), DocumentOptions()))
    assert [document.text for document in documents] == paths


def test_a_corpus_reads_a_url_with_its_own_workers(monkeypatch):
    monkeypatch.setattr(read, "parse_document", lambda data, url, options: Document(repr(options.workers)))
    corpus = Corpus(workers=3, keep_text=True)
    with serving({"/": reply(b"text")}) as url:
        corpus.add_url("served", f"{url}/")
    assert corpus.text("served") == "3"
