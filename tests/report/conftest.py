"""A browser that fails a test on any console error or network request, and some rules."""

import pytest
from playwright.sync_api import expect

import basketry as bk
from benchmarks.browser import CHROMIUM, MISSING, chromium

expect.set_options(timeout=30_000)


@pytest.fixture(scope="package")
def browser():
    if CHROMIUM is None:
        pytest.skip(MISSING)
    with chromium() as running:
        yield running


@pytest.fixture
def visit(browser):
    context, faults = browser.new_context(offline=True), []

    def opened(path, width=1366):
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": 850})
        page.on("console", lambda said: said.type == "error" and faults.append(said.text))
        page.on("pageerror", faults.append)
        own = (path.as_uri(), "data:", "blob:")
        page.on("request", lambda asked: asked.url.startswith(own) or faults.append(asked.url))
        page.goto(path.as_uri(), timeout=90_000)
        return page

    yield opened
    context.close()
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
