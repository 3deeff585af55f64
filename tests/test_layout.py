"""Imports point down the table of packages in the manual."""

import ast
import re

from tests.conftest import ROOT

SOURCE = ROOT / "src" / "basketry"
MANUAL = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
ORDER = re.findall(r"^\| `(\w+)/` \|", MANUAL, re.MULTILINE)


def imported_packages(path):
    """What a module imports when it is loaded, and not within a function or for types only."""
    for node in ast.parse(path.read_text(encoding="utf-8")).body:
        if isinstance(node, ast.ImportFrom) and node.module.startswith("basketry."):
            yield node.module.split(".")[1]


def test_the_table_lists_every_package():
    assert set(ORDER) == {path.parent.name for path in SOURCE.glob("*/__init__.py")}


def test_no_package_imports_one_above_it():
    upward = [
        f"{path.relative_to(SOURCE)} imports {package}"
        for place, name in enumerate(ORDER)
        for path in (SOURCE / name).rglob("*.py")
        for package in imported_packages(path)
        if package in ORDER[:place]
    ]
    assert upward == []
