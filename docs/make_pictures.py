"""Redraws the manual's pictures in docs/images, apart from the speed chart.

Each screenshot shows the report that a tutorial's own commands write. Needs Chromium, chromedriver
and the [test] extra:

    python docs/make_pictures.py
"""

import io
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from html import escape
from pathlib import Path

from PIL import Image
from selenium import webdriver
from selenium.webdriver.common.by import By

DOCS = Path(__file__).resolve().parent
IMAGES = DOCS / "images"
WIDTH = 1100
MOST_BYTES = 150_000


def write_report(tutorial: str, folder: Path) -> Path:
    """Run the tutorial's commands in `folder`, up to the first that writes a report."""
    page = (DOCS / "tutorials" / tutorial).read_text("utf-8").replace("\\\n", "")
    for command in re.findall(r"^\$ (.*)", page, re.MULTILINE):
        program, *words = shlex.split(command)
        python = {"python": [sys.executable], "textsim": [sys.executable, "-m", "textsim"]}[program]
        subprocess.run([*python, *words], cwd=folder, check=True, stdout=subprocess.DEVNULL)
        if "--report" in words:
            return folder / words[words.index("--report") + 1]
    raise SystemExit(f"{tutorial} writes no report")


def start_browser() -> webdriver.Chrome:
    chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (chromium and driver):
        raise SystemExit("install Chromium first, as with: apt install chromium chromium-driver")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    for flag in (
        "--headless",
        "--no-sandbox",  # CI runs as root
        "--disable-dev-shm-usage",
        "--disable-background-networking",
        "--host-resolver-rules=MAP * ~NOTFOUND",
        "--hide-scrollbars",
        "--disable-lcd-text",
    ):
        options.add_argument(flag)
    return webdriver.Chrome(options, webdriver.ChromeService(driver))


def set_height(browser: webdriver.Chrome, height: int) -> None:
    size = {"width": WIDTH, "height": height, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)


def click(browser: webdriver.Chrome, selector: str, text: str = "") -> None:
    """Click the first element that matches `selector` and has `text` in it."""
    found = browser.find_elements(By.CSS_SELECTOR, selector)
    element = next(each for each in found if text in each.get_attribute("textContent"))
    browser.execute_script("arguments[0].click()", element)


def screenshot(browser: webdriver.Chrome, first: str, last: str) -> Image.Image:
    """The page from the element `first` to the element `last`, above the footer if it has one."""
    top, bottom = (browser.find_element(By.CSS_SELECTOR, selector).rect for selector in (first, last))
    start = max(top["y"] - 12, 0)
    footer = sum(each.rect["height"] for each in browser.find_elements(By.CSS_SELECTOR, "body > footer"))
    set_height(browser, round(bottom["y"] + bottom["height"] + 12 + footer - start))
    browser.execute_script("scrollTo(0, arguments[0])", start)
    browser.execute_async_script("setTimeout(arguments[0], 300)")  # for lazy pictures and canvases
    return Image.open(io.BytesIO(browser.get_screenshot_as_png())).convert("RGB")


def show_match(browser: webdriver.Chrome) -> Image.Image:
    click(browser, ".pair:nth-of-type(1) [value=reject]")
    click(browser, ".pair:nth-of-type(2) [value=accept]")
    return screenshot(browser, "#doubtful", ".pair:nth-of-type(3)")


def show_compare(browser: webdriver.Chrome) -> Image.Image:
    click(browser, "#pairs .choice", "expenses")
    return screenshot(browser, "header", "#pair")


def show_copies(browser: webdriver.Chrome) -> Image.Image:
    click(browser, "#documents .choice", "chen")
    return screenshot(browser, "header", "#pair")


def show_pages(browser: webdriver.Chrome) -> Image.Image:
    click(browser, "#tick-similar")
    # The command has absolute paths. Leave out this run's temporary folder.
    browser.execute_script(r"command.textContent = command.textContent.replace(/\S*\//g, '')")
    return screenshot(browser, ".group + .group", "#similar ~ .group")


REPORTS: dict[str, tuple[str, Callable[[webdriver.Chrome], Image.Image]]] = {
    "match-report.png": ("customers.md", show_match),
    "compare-report.png": ("search-folder.md", show_compare),
    "copies-report.png": ("essays.md", show_copies),
    "pages-report.png": ("pdf-bundle.md", show_pages),
}


def save(picture: Image.Image, path: Path) -> None:
    picture.quantize(256).save(path, optimize=True)
    if path.stat().st_size > MOST_BYTES:
        raise SystemExit(f"{path.name} is over {MOST_BYTES:,} bytes; show less of the report")


# The diagram

BLUE, GREEN, AMBER, GREY = "#e3ecfb", "#dcf3e4", "#ffefc2", "#f1f2f5"
LINE = "#5b6576"


def label(x: int, y: int, text: str, style: str = "") -> str:
    """A centred line, in which `backticks` mark code."""
    marked = re.sub("`(.*?)`", r'<tspan font-family="monospace">\1</tspan>', escape(text))
    return f'<text x="{x}" y="{y}" {style}>{marked}</text>'


def box(x: int, y: int, width: int, fill: str, title: str, *lines: str) -> Iterator[str]:
    height = 36 + 19 * len(lines)
    yield f'<rect x="{x}" y="{y}" width="{width}" height="{height}" rx="7" fill="{fill}" stroke="{LINE}"/>'
    yield label(x + width // 2, y + 23, title, 'font-size="14" font-weight="bold"')
    for number, line in enumerate(lines):
        yield label(x + width // 2, y + 43 + 19 * number, line)


def arrow(path: str) -> str:
    return f'<path d="{path}" fill="none" stroke="{LINE}" stroke-width="1.5" marker-end="url(#tip)"/>'


def layers() -> Iterator[str]:
    yield label(250, 32, "Imports point down", 'font-size="17" font-weight="bold"')
    front_ends = (
        "`cli/` with `report/`, and `connector.py`",
        "`spark/`, `polars.py`, `duckdb.py`, `sklearn.py`",
    )
    yield from box(20, 52, 460, GREY, "Front ends", *front_ends)
    apis = "`pdf/`, `linkage/`, `copies/`", "`documents/`, `strings/`, `duplicates/`"
    yield from box(20, 154, 460, BLUE, "Python APIs: options, checks and results", *apis)
    shared = "`text/`, `readers/`, `writers/`", "`matches.py`, `_frames/`, `_columns.py`"
    yield from box(20, 256, 460, BLUE, "Shared Python: text, files and tables", *shared)
    yield from box(20, 358, 460, BLUE, "`_backend.py`", "chooses one back end, at import")
    compiled = "`_core.pyx`, `_kernels/`", "vector loops; no GIL", "filter, then verify"
    yield from box(20, 451, 220, GREEN, "Cython kernels", *compiled)
    twins = "`_fallback/`", "plain Python; same answers", "score every pair"
    yield from box(260, 451, 220, AMBER, "Their fallback twins", *twins)
    yield from map(arrow, ("M250 126v27", "M250 228v27", "M250 330v27", "M130 413v37", "M370 413v37"))


def search() -> Iterator[str]:
    yield label(770, 32, "An exact search filters, then verifies", 'font-size="17" font-weight="bold"')
    example = "“Hamborg”, at a threshold of 0.8, against", "Edinburgh, Hanover, Homburg and Hamburg"
    yield from box(540, 52, 460, GREY, "Every pair", *example)
    yield from box(540, 183, 205, GREEN, "1. Filter", "A cheap bound is never", "below the true score.")
    bounds = "Edinburgh, by length: ≤ 0.78", "Hanover, by letters: ≤ 0.57"
    yield from box(775, 183, 225, "white", "Never scored", *bounds)
    yield from box(540, 332, 205, GREEN, "2. Verify", "Each candidate gets", "its exact score.")
    yield from box(775, 341, 225, "white", "Below the threshold", "Homburg: 0.71")
    yield from box(
        540, 470, 460, GREY, "Matches", "Hamburg: 0.86", "Scoring every pair gives the same answer."
    )
    yield from map(arrow, ("M642 126v56", "M642 257v74", "M642 406v63", "M745 220h29", "M745 369h29"))
    yield label(654, 298, "candidates: Homburg, Hamburg", 'text-anchor="start"')


def architecture() -> Iterator[str]:
    yield '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 1020 564" width="1020"'
    yield ' font-family="sans-serif" font-size="13" text-anchor="middle" fill="#1b2230">'
    yield '<rect width="100%" height="100%" fill="white"/>'
    yield '<marker id="tip" markerWidth="6" markerHeight="6" refX="6" refY="3" orient="auto">'
    yield f'<path d="M0 0L6 3L0 6z" fill="{LINE}"/></marker>'
    yield from layers()
    yield '<path d="M510 16V548" stroke="#d9dde4"/>'
    yield from search()
    yield "</svg>\n"


def main() -> None:
    (IMAGES / "architecture.svg").write_text("\n".join(architecture()), "utf-8")
    with start_browser() as browser:
        for name, (tutorial, show) in REPORTS.items():
            with tempfile.TemporaryDirectory() as folder:
                shutil.copytree(DOCS.parent / "examples", Path(folder, "examples"))
                set_height(browser, 3000)  # tall enough that the whole report is laid out
                browser.get(write_report(tutorial, Path(folder)).as_uri())
                save(show(browser), IMAGES / name)


if __name__ == "__main__":
    main()
