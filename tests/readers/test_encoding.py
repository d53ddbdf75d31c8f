"""Bytes become the text that was saved, a guess is announced, and the rest is refused."""

import sys

import pytest

from textsim import InputError
from textsim.readers.encoding import decode_text

FRENCH = "Le café près de l'église était fermé à cause des fêtes de Noël. Über Größe."
POLISH = "Łukasz Wójcik, Gdańsk\nMałgorzata Żółć, Łódź\nPaweł Dąbrowski, Świnoujście\n"
TURKISH = "Şükrü Yılmaz, İstanbul\nAyşe Doğan, Muğla\nÇağrı Işık, Şanlıurfa\n"


@pytest.fixture(autouse=True)
def no_locale(monkeypatch):
    monkeypatch.setenv("LC_ALL", "C")


@pytest.mark.parametrize(
    ("text", "codec", "name"),
    [
        ("Red kettle,£24.99\r\nBlue teapot,£12.50\r\n", "cp1252", "windows-1252"),
        ("name\nLoïc Martin\nHélène Roy\n", "cp1252", "windows-1252"),
        pytest.param("Red kettle,£24.99\r\n" * 500, "cp1252", "windows-1252", id="a long price list"),
        pytest.param("Vitamin D,5 µg\r\n" * 5, "cp1252", "windows-1252", id="micrograms"),
        ("スズキ,タナカ,サトウ,イトウ", "cp932", "shift_jis"),
        ("O’Neil paid 5 €", "cp1252", "windows-1252"),
        ("Съешь ещё этих мягких французских булок", "cp1251", "windows-1251"),
        ("今日は天気がとても良いので、散歩に出かけます。", "cp932", "shift_jis"),
        ("こんにちは", "iso2022_jp", "iso-2022-jp"),
    ],
)
def test_a_guess_is_right_and_announced(text, codec, name):
    decoded = decode_text(text.encode(codec), "a.txt")
    assert decoded.text == text
    assert list(map(str, decoded.notes)) == [f"a.txt: read as {name}, not UTF-8; encoding= changes that"]


@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("text", [FRENCH, "\x1b[1mbold", "a real \ufffd stays", ""])
def test_unicode_is_no_guess(text, codec):
    assert decode_text(text.encode(codec), "a.txt") == (text, ())


@pytest.mark.parametrize(("text", "codec", "country"), [(POLISH, "cp1250", "pl"), (TURKISH, "cp1254", "tr")])
def test_the_host_or_else_the_locale_gives_the_hint(monkeypatch, text, codec, country):
    data = text.encode(codec)
    assert decode_text(data, f"https://example.{country}:8080/a.csv").text == text
    monkeypatch.setenv("LC_ALL", f"{country}_{country.upper()}.UTF-8")
    if sys.platform == "win32":  # where the locale is the user's regional format
        monkeypatch.setattr("_locale._getdefaultlocale", lambda: (f"{country}_{country.upper()}", codec))
    assert decode_text(data, "a.csv").text == decode_text(data, "https://example.com/a.csv").text == text
    assert decode_text(b"kettle,\xa324.99", "https://example.co.uk/a.csv").text == "kettle,£24.99"


@pytest.mark.parametrize(
    "data",
    [
        FRENCH.encode("mac_roman"),
        FRENCH.encode("cp850"),
        b"\xef\xbb\xbfAndr\xe9",
        "André".encode("utf-16")[:-1],
        *[text.encode() + bad for text in ("Müller ", "£5 " * 20, "東京 ") for bad in (b"\xe9 ", b"\xc3")],
    ],
)
def test_what_cannot_be_read_whole_is_refused(data):
    with pytest.raises(InputError, match="name its encoding with encoding="):
        decode_text(data, "a.txt")


def test_a_charset_is_any_label_that_browsers_know():
    assert decode_text("네".encode("cp949"), "a", charset="ks_c_5601-1987") == ("네", ())
    assert decode_text(b"\x80", "a", charset="iso_8859-1:1987") == ("€", ())
    assert decode_text("é".encode(), "a", charset="nonsense") == ("é", ())
    for charset in ("utf-8", "shift_jis"):
        with pytest.raises(InputError, match="encoding="):
            decode_text(b"caf\xe9", "a", charset=charset)


def test_a_page_declares_its_encoding_and_may_have_a_bad_byte_out_of_sight():
    page = f"<!--{' ' * 2000}--><meta charset=windows-1250><p>{POLISH}"
    assert decode_text(page.encode("cp1250"), "a", is_html=True) == (page, ())
    start = b"<meta charset=utf-8><p>caf\xc3\xa9"
    assert "café" in decode_text(start + b"<script>/* \xe4 */</script>", "a", is_html=True).text
    with pytest.raises(InputError, match=r"not UTF-8 text \(byte 29\)"):
        decode_text(start + b" \xe4", "a", is_html=True)
