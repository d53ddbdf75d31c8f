"""A page is its content: what the site adds goes, and no text of the page itself does."""

import pytest

from textsim.readers import parse_string

LINKS = "".join(f'<li><a href="/{n}">site</a></li>' for n in range(4))
NAV = f"<nav><ul>{LINKS}</ul></nav>"
PROSE = (
    "<p>" + "The council met on Monday, and agreed to repair the harbour wall before winter. " * 4 + "</p>"
)
MAIN = f"<main><h1>Harbour wall</h1>{PROSE}</main>"
STORY = f"<div><h1>Harbour wall</h1>{PROSE}</div>"
OWN_LINKS = LINKS.replace("site", "own")


@pytest.mark.parametrize(
    "body",
    [
        f"<nav>site words, with no link</nav>{MAIN}<footer>site, since 1998</footer>",
        f"<header><h1>site</h1>{NAV}</header>{MAIN}<footer>site, 4 Quay Street</footer>",
        f"<header>site</header><article>{PROSE}</article><footer>site</footer>",
        f"<div role=banner>site</div><div role=navigation>site</div>{STORY}<div role=contentinfo>site</div>",
        f"<div id=header>site<ul class=menu>{LINKS}</ul></div>{STORY}<div class='footer dark'>site</div>",
        f"<table><tr><td><ul>{LINKS}</ul><td><h1>Harbour wall</h1>{PROSE}</table>",
        f"{NAV}{MAIN}<aside><h2>site</h2><ul>{LINKS}</ul></aside>",
        f"<main><ol class=breadcrumb><li><a href=/>site</a></ol>{PROSE}<ul class=share>{LINKS}</ul></main>",
        f"<a class=skip-link href=#a>site</a>{MAIN}",
        f"<div id=cookie-banner>This site uses cookies.</div>{STORY}",
        f"{MAIN}<div class=cookies><p>This site uses cookies.<button>site</button></div>",
        f"{MAIN}<div id=onetrust-consent-sdk>{'site cookies ' * 300}<button>site</button></div>",
        f"{MAIN}<div role=dialog aria-modal=true>This site uses cookies.<button>site</button></div>",
    ],
)
def test_the_site_is_left_out(body):
    page = f"<!doctype html><title>Harbour wall</title>{body}"
    text = parse_string(page).text
    assert "site" not in text
    assert text.count("The council met") == 4
    assert parse_string(page, whole_page=True).text.count("site") == body.count("site")


@pytest.mark.parametrize(
    "body",
    [
        f"{NAV}<article><header><h1>own</h1>own</header>{PROSE}<footer>own</footer></article>",
        f"{NAV}<header><h1>own</h1><p>own</header><main>{PROSE}</main>",
        f"{NAV}<main><header>own<ul>{OWN_LINKS}</ul></header>{PROSE}</main>",
        "<header>own invoice 4471</header><main><table><td>own</table></main><footer>own 12.50</footer>",
        f"{NAV}<div class=header>own invoice 1041</div><div>{PROSE}</div><div class=footer>own $1,250</div>",
        f"{NAV}<header>own invoice 1041</header>{MAIN}<footer>own total: 12.50</footer>",
        f"{NAV}<h1>Recipes</h1><div class='recipe cookies'>own cookies{PROSE}<button>Print</button></div>",
        f"{NAV}<h1>Policy</h1><div class=cookie-notice-page>own cookies{PROSE}</div>",
        "<div class=header>own</div><table><tr><td>own</table><div class=footer>own</div>",
        NAV + f"<div class=post><header>own</header>{PROSE}<footer>own</footer></div>" * 3,
        f"{NAV}{STORY}<div class=comments><p>own</p><p>own</p></div>",
        f"{NAV}<p>own",
        f"{NAV}{STORY}<ul>{OWN_LINKS}</ul>",
        f"{NAV}<h1>own</h1><ul>{OWN_LINKS}</ul><div>{PROSE}</div>",
        f"<h1>own</h1><ul>{OWN_LINKS * 20}</ul>",
        f"<nav><ul>{OWN_LINKS}</ul></nav>",
        f"<nav><ul>{LINKS}</ul><p>own</p>{PROSE}",
        f"<header>{NAV}<main>own</main>",
        f"{NAV}{STORY}<ul class=menu><li>own soup<li>own fish<li>own tart</ul>",
        f"{NAV}{STORY}<div class=cookie-recipe><ul><li>own cookies</ul><button>Print</button></div>",
        f"{NAV}<div id=cookie-notice><h1>own</h1><p>own cookies</div>",
        f"{STORY}<div class=consent>own<button>Sign</button></div>",
        f"{NAV}<blockquote>own<footer>own</footer></blockquote>{PROSE}<aside>own</aside>",
        f"{NAV}{MAIN}<footer class=footnotes>own</footer>",
        "<div class=WordSection1><p class=MsoHeader>own<o:p></o:p></p><p class=MsoFooter>own</p></div>",
    ],
)
def test_the_pages_own_text_stays(body):
    text = parse_string(f"<!doctype html>{body}").text
    assert text.count("own") == body.count("own")
    assert text.count("council") == body.count("council")


@pytest.mark.parametrize(
    "piece", ["<header class=menu>", "<div class=cookie><a href=x>", "<footer>a</footer>"]
)
def test_many_suspects_lose_no_text(piece):
    assert parse_string(f"<html>{piece * 3000}{MAIN}").text.count("council") == 4
