"""A browser that fails a test on any console error or network request, and some rules."""

import pytest
from playwright.sync_api import expect

import basketry as bk
from benchmarks.browser import CHROMIUM, MISSING, chromium

expect.set_options(timeout=30_000)


@pytest.fixture(scope="package")
def tab():
    """One for all tests, since a new tab costs more than most of them."""
    if CHROMIUM is None:
        pytest.skip(MISSING)
    with chromium() as browser:
        yield browser.new_page(offline=True)


@pytest.fixture
def visit(tab):
    faults, own = [], ["data:", "blob:"]
    listeners = {
        "console": lambda said: said.type == "error" and faults.append(said.text),
        "pageerror": lambda error: faults.append(error),
        "request": lambda asked: asked.url.startswith(tuple(own)) or faults.append(asked.url),
    }

    def opened(path, width=1366):
        own.append(path.as_uri())
        tab.set_viewport_size({"width": width, "height": 500})
        tab.goto(path.as_uri(), timeout=90_000)
        return tab

    for event, listener in listeners.items():
        tab.on(event, listener)
    yield opened
    tab.evaluate("null")  # Events that are still on their way arrive first.
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert faults == []


@pytest.fixture(scope="package")
def shop():
    return bk.transactions(
        bk.example.sales(4000),
        basket="basket",
        item="product",
        customer="customer",
        time="date",
        attributes=bk.example.products(),
        taxonomy=["department", "category"],
    )


@pytest.fixture(scope="package")
def rules(shop):
    return bk.rules(shop, min_count=15, min_confidence=0.2)
