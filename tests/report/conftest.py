import os

import pytest
from selenium import webdriver


@pytest.fixture(scope="session")
def browser(need_program):
    options = webdriver.ChromeOptions()
    options.binary_location = need_program("chromium")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    for flag in (
        "--headless",
        "--no-sandbox",  # CI runs as root
        "--disable-dev-shm-usage",
        "--window-size=1280,1000",
        "--disable-background-networking",
        "--host-resolver-rules=MAP * ~NOTFOUND",  # reports must work offline
    ):
        options.add_argument(flag)
    # The browser does not start with AddressSanitizer preloaded.
    service = webdriver.ChromeService(need_program("chromedriver"), env={**os.environ, "LD_PRELOAD": ""})
    with webdriver.Chrome(options, service) as driver:
        yield driver


@pytest.fixture
def open_page(browser):
    """open_page(path) shows a file and returns the Selenium driver. A console error fails the test."""

    def show(path):
        browser.get(path.resolve().as_uri())
        return browser

    yield show
    assert [entry["message"] for entry in browser.get_log("browser") if entry["level"] == "SEVERE"] == []
