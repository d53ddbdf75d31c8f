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


@pytest.mark.parametrize(
    "rest",
    [
        "the <script> tag never loads",
        "the <title> and <textarea> tags, and a <div>",
        "a<b, so it stops",
        "if a<b and c>d then",
        "ask <jo@example.org> or <Acme Corp> about List<String>",
        "a comment starts with <!-- and goes on",
        "it starts with <?php and ends with </ or so",
    ],
)
def test_what_only_looks_like_markup_stays_in_a_cell(rest):
    assert parse_string(f"My <b>page</b>: {rest}").text == f"My page: {rest}"


def test_a_sentence_about_tags_loses_no_word():
    assert "menu" in parse_string("The <nav>menu</nav> is broken").text
    assert "foo" in parse_string("Use <template>foo</template> here").text


def test_a_fragment_keeps_its_real_markup():
    fragment = """<p class=a hidden>no</p><ul><li>one<li><a href="x"title='a > b'>two</a></ul><!-- no -->
        <img src=x alt><br/><my-tag>three</my-tag><script>if (a<b) no()</script>
        <font size=2>four<o:p></o:p>"""
    assert parse_string(fragment).text.split() == ["one", "two", "three", "four"]


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ('<div style="display:none"/><script src="a"/>one<br/>two', "one two"),
        ("<p><![CDATA[a <b> &amp; c]]></p>", "a <b> &amp; c"),
        ('<div><template shadowrootmode="open"><p>one</p><style>p{}</style></template>two</div>', "one two"),
    ],
)
@pytest.mark.parametrize("whole_page", [False, True])
def test_xhtml_and_shadow_roots(body, words, whole_page):
    page = f'<?xml version="1.0"?><html><head><title/></head><body>{body}</body></html>'
    assert parse_string(page, whole_page=whole_page).text.split() == words.split()


def test_the_values_of_a_form_count():
    form = """Name<input value="Jane Roe"><input type=password value=secret><input type=hidden value=token>
        <input type=radio name=size value=S><input type=radio name=size value=M checked>
        <select><option>red<option selected>blue</select><textarea>wrist</textarea>
        <input type=submit value=Go>"""
    assert parse_string(form, "html").text.split() == ["Name", "Jane", "Roe", "size:", "M", "blue", "wrist"]


def test_a_note_number_is_a_word_of_its_own():
    text = parse_string(
        "dues<sup>12</sup> of 2019<sup>3</sup> for 5 km<sup>2</sup> on the 1<sup>st</sup>"
    ).text
    assert text == "dues 12 of 2019 3 for 5 km2 on the 1st"


def test_a_page_that_is_all_in_noscript_is_read():
    thread = "A reply in a forum. " * 30
    assert thread.strip() in parse_string(f"<html><div id=app></div><noscript><p>{thread}</noscript>").text


@pytest.mark.parametrize("piece", ["<a ", '<a x="', "<!--", "<?", "<script>"])
def test_many_stray_tags_stay(piece):
    assert parse_string(f"<b>x</b>{piece * 30_000}").text == f"x{piece * 30_000}".strip()
