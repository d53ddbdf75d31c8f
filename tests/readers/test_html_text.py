import pytest
from made_files import headings_of

from textsim.readers import Document, parse_string


@pytest.mark.parametrize(
    "text",
    [
        "",
        "<Acme Corp> said",
        "<note>a</note>",
        "if a <b then c",
        "only closed</p>",
        "</b> closed before <b> opened",
        "write to <a@example.org> or </a>",
        "<htmlish> start",
        "the <html> tag, quoted",
    ],
)
def test_text_stays_as_it_is(text):
    assert parse_string(text) == Document(text)


@pytest.mark.parametrize(
    "markup",
    [
        "<!DOCTYPE html>fish &amp; chips",
        "\ufeff \n<HTML lang=en>fish &amp; chips",
        "<?xml version='1.0'?><!-- saved --> <html>fish &amp; chips",
        "fish <B class=x>&amp;</b > chips",
    ],
)
def test_html_is_recognised(markup):
    assert parse_string(markup).text == "fish & chips"


def test_format_overrules():
    assert parse_string("<p>a</p>", "text").text == "<p>a</p>"
    assert parse_string("a<br>b", "html").text == "a\nb"
    with pytest.raises(ValueError, match="choose from text, html"):
        parse_string("a", "pdf")


@pytest.mark.parametrize(
    ("markup", "words"),
    [
        ("seven<br>eight un<b>believ</b>able", "seven eight unbelievable"),
        ("<title>Top</title><style>p{}</style><script>x</script><!-- c -->body", "Top body"),
        ("a <span hidden>b</span><noscript>c</noscript><template>d</template><iframe>e</iframe>", "a"),
        ("<p style='DISPLAY: none'>a<p style='display:block'>b<p hidden=until-found>c", "b c"),
        ("<body style='display:none'>shown by a script", "shown by a script"),
        ("<svg><title>icon</title><text>one</text><text>two</text></svg>", "one two"),
        ("<ol><li>a<li>b</ol><ul><li>c</ul>", "a b c"),
        ("<button>a</button><button>b</button><select><option>c<option>d</select>", "a b c d"),
        ("<table><tr><th>a<td>b<table><td>c<td>d</table></table>", "a b c d"),
        ("<a><div>a</div><div>b</div></a><span><p>c<p>d</span>", "a b c d"),
        ("<h1><span>a<div>b</div></span></h1>c<hr>d", "a b c d"),
        ("a<img src=x>b<input>c", "a b c"),
        ("<ruby>漢<rt>kan</rt>字</ruby> caf&eacute;", "漢字 café"),
        ("lone \ud800 surrogate", "lone \ud800 surrogate"),
    ],
)
def test_what_a_reader_sees(markup, words):
    assert parse_string(markup, "html").text.split() == words.split()


def test_blocks_and_headings():
    document = parse_string(
        "<title>The\n tides</title><h1>High <i>water</i> 🌊</h1><p>One\n\nline<p>Two"
        "<table><td><h2>In a cell</h2><td>Three</table><a><h3>In a link</h3><p>Four</a><h4> </h4>"
    )
    assert document.text.split("\n\n") == [
        *["The tides", "High water 🌊", "One line", "Two", "In a cell", "Three", "In a link", "Four"]
    ]
    assert headings_of(document) == ["The tides", "High water 🌊", "In a cell", "In a link"]


@pytest.mark.parametrize("tag", ["<div>", "<b>", "<ul><li>", "<table><tr><td>", "<h1><span>", "<blockquote>"])
def test_deep_nesting_loses_no_word(tag):
    assert parse_string(f"<html>{f'{tag}word ' * 5000}").text.split() == ["word"] * 5000


@pytest.mark.parametrize("piece", ["<", "<a ", "</", "<!--", "<!-- -->", "<?xml", " ", "</a "])
def test_the_rule_is_linear(piece):
    text = piece * 200_000 + "</x"
    assert parse_string(text).text is text
