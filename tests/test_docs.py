"""The examples in the README and the manual run, and their links lead somewhere.

Each page starts in an empty folder. Its `python` blocks share one namespace, and run in order with
the `basketry` lines of its `sh` blocks. Fence anything that cannot run that way as `text`.
"""

import inspect
import os
import re
import subprocess
import sysconfig

import pytest

import basketry as bk
from tests.conftest import ROOT

README = ROOT / "README.md"
MANUAL = sorted((ROOT / "docs").glob("*.md"))
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
LINK = re.compile(r"\]\((?!https?:|#)([^)#\s]+)")

each_page = pytest.mark.parametrize("page", [README, *MANUAL], ids=lambda page: page.name)


def run_command(line):
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    done = subprocess.run(
        line, shell=True, env={**os.environ, "PATH": path}, capture_output=True, encoding="utf-8"
    )
    assert done.returncode == 0, f"{line}\n{done.stdout}\n{done.stderr}"
    return done.stdout


def links_of(page):
    prose = BLOCK.sub("", page.read_text(encoding="utf-8"))
    return {(page.parent / target).resolve() for target in LINK.findall(prose)}


@each_page
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = page.read_text(encoding="utf-8")
    namespace = {"__name__": "__main__"}
    for block in BLOCK.finditer(text):
        language, code = block.groups()
        if language == "python":
            # Blank lines in front make a traceback point at the right line of the page.
            padding = "\n" * text.count("\n", 0, block.start(2))
            exec(compile(padding + code, page, "exec", dont_inherit=True), namespace)
        elif language == "sh":
            for line in code.replace("\\\n", " ").splitlines():
                if line.startswith("basketry "):
                    run_command(line)


@each_page
def test_links_lead_to_files(page):
    assert [target for target in links_of(page) if not target.exists()] == []


def test_the_readme_lists_every_page():
    assert {page.resolve() for page in MANUAL} - links_of(README) == set()


def test_the_reference_names_every_call_and_keyword():
    named = set(re.findall(r"`(\w+)", (ROOT / "docs" / "reference.md").read_text(encoding="utf-8")))
    assert set(bk.__all__) - named == set()
    for call in filter(inspect.isroutine, (getattr(bk, name) for name in bk.__all__)):
        parameters = inspect.signature(call).parameters.values()
        assert {one.name for one in parameters if one.kind is one.KEYWORD_ONLY} - named == set()
