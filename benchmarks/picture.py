"""Remakes docs/report.png, the README's picture of a report on the example shop. Needs Pillow."""

from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

import basketry as bk
from benchmarks.browser import chromium

_PICTURE = Path(__file__).parents[1] / "docs" / "report.png"
_WIDTH = 1280


def main() -> None:
    tx = bk.transactions(
        bk.example.sales(),
        basket="basket",
        item="product",
        customer="customer",
        time="date",
        attributes=bk.example.products(),
        taxonomy=["department", "category"],
    )
    rules = bk.rules(tx, min_count=40, min_confidence=0.2)
    with TemporaryDirectory() as folder, chromium() as browser:
        rules.report(path := Path(folder, "report.html"), title="The example shop")
        page = browser.new_page(viewport={"width": _WIDTH, "height": 900})
        page.goto(path.as_uri())
        plots = page.locator(".plots").bounding_box()
        part = {"x": 0, "y": 0, "width": _WIDTH, "height": plots["y"] + plots["height"] + 12}
        shot = Image.open(BytesIO(page.screenshot(clip=part, full_page=True)))
    shot.convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE).save(_PICTURE, optimize=True)


if __name__ == "__main__":
    main()
