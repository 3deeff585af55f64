"""How soon a report of 50,000 rules opens and responds, and how long it and the exports take.

The rules are the 50,000 commonest of Online Retail at a count of 95 and a confidence of 0.3.
"Opens" runs from the navigation to a file until the frame after the first drawing, in a new tab of
a running headless Chromium without a GPU. An action runs from its event until the next frame.
Browser times are medians of three. The page's rows are checked against the result's own filter.
"""

import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import basketry as bk
from benchmarks.browser import chromium
from benchmarks.datasets import DATA
from benchmarks.tables import Table, megabytes, print_machine, seconds

_RULES = 50_000
_TARGET = 3
_AFTER_DRAWING = "await new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"
_ACTIONS = {
    "sorts by lift": "document.querySelector('th.lift button').click()",
    "moves a slider": """const slider = document.querySelector('#limit-confidence');
        slider.value = 50; slider.dispatchEvent(new Event('input'))""",
    "picks an item": "document.querySelector('#picker input').click()",
}


def in_browser(browser, path: Path, rules: bk.Rules) -> list[float]:
    """Seconds to open, the page's CPU seconds by then, and seconds for each action."""
    page = browser.new_page(viewport={"width": 1366, "height": 850})
    session = page.context.new_cdp_session(page)
    session.send("Performance.enable", {"timeDomain": "threadTicks"})
    page.goto(path.as_uri())
    taken = [page.evaluate(f"async () => {{ {_AFTER_DRAWING}; return performance.now() }}")]
    metrics = session.send("Performance.getMetrics")["metrics"]
    taken += [1000 * metric["value"] for metric in metrics if metric["name"] == "TaskDuration"]
    for action in _ACTIONS.values():
        script = f"const start = performance.now(); {action}; {_AFTER_DRAWING}"
        taken.append(page.evaluate(f"async () => {{ {script}; return performance.now() - start }}"))
    picked = page.locator(".chip bdi").text_content()
    expected = len(rules.filter(f"confidence >= 0.5 and ({picked!r} in lhs or {picked!r} in rhs)"))
    if (said := page.inner_text("#matched")) != f"{expected:,} of {_RULES:,} rules":
        raise SystemExit(f"The page says {said!r}, and {expected:,} rules match.")
    page.close()
    return [milliseconds / 1000 for milliseconds in taken]


def main() -> int:
    columns = {"basket": "InvoiceNo", "item": "StockCode", "label": "Description"}
    tx = bk.transactions(DATA / "tables/online_retail.csv.gz", quantity="Quantity", **columns)
    rules = bk.rules(tx, min_count=95, min_confidence=0.3).best(_RULES, "count")
    print_machine()
    table = Table({f"{len(rules):,} rules": -21, "time": 8, "MB": 3, "verdict": -7})
    with TemporaryDirectory() as folder:
        for ending in ("csv", "xlsx", "graphml", "pmml", "html"):
            path = Path(folder, f"rules.{ending}")
            write = bk.Rules.report if ending == "html" else bk.Rules.write
            write(rules.head(5), path)
            start = time.perf_counter()
            write(rules, path)
            taken = time.perf_counter() - start
            table.row(f"writes .{ending}", seconds(taken), megabytes(path.stat().st_size), "")
        with chromium() as browser:
            runs = [in_browser(browser, path, rules) for _ in range(3)]
    opens, *actions = map(median, zip(*runs, strict=True))
    table.row("the page opens", seconds(opens), "", "met" if opens < _TARGET else "MISSED")
    for name, taken in zip(["its main thread's CPU", *_ACTIONS], actions, strict=True):
        table.row(name, seconds(taken), "", "")
    return int(opens >= _TARGET)


if __name__ == "__main__":
    raise SystemExit(main())
