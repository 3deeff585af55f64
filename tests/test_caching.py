"""Compiled kernels on disk: reused, renewed after an edit, shared, and read-only."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import basketry

HELPER = """
from basketry.engine.compiling import inline

@inline
def step(number):
    return number + {}
"""
KERNEL = """
from basketry.engine.compiling import kernel
from basketry.helper import step

@kernel
def run(number):
    return step(number)
"""
# Permissions do not bind root, so the program refuses the writes itself.
PROGRAM = """
import sys

def refuse(event, args):
    if event == "open" and "w" in str(args[1]) and any(p in str(args[0]) for p in sys.argv[1:]):
        raise PermissionError(args[0])
    if event == "os.rename":
        print("saved", file=sys.stderr)

sys.addaudithook(refuse)
from basketry.sample import run
print(run(40))
"""


@pytest.fixture
def install(tmp_path):
    package = tmp_path / "site" / "basketry"
    left_out = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(basketry.__file__).parent, package, ignore=left_out)
    (package / "helper.py").write_text(HELPER.format(1))
    (package / "sample.py").write_text(KERNEL)
    return package


def start(install, *read_only, program=PROGRAM):
    home = str(install.parents[1] / "home")
    settings = {"PYTHONPATH": str(install.parent), "NUMBA_CACHE_DIR": ""}
    settings |= {"HOME": home, "XDG_CACHE_HOME": home}
    line = [sys.executable, "-B", "-c", program, *map(str, read_only)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(line, env=os.environ | settings, text=True, **pipes)


def outcome(process):
    """What it printed, and whether it compiled."""
    out, err = process.communicate()
    return out.strip(), "saved" in err or "cannot write" in err


def test_code_from_racing_processes_serves_a_read_only_install_until_an_edit(install):
    racing = [start(install) for _ in range(3)]
    assert sorted(map(outcome, racing)) == [("41", False), ("41", False), ("41", True)]
    assert not list(install.rglob("*.lock"))
    assert outcome(start(install, install.parents[1])) == ("41", False)
    (install / "helper.py").write_text(HELPER.format(2))
    assert outcome(start(install)) == ("42", True)


def test_a_read_only_install_keeps_its_code_in_the_users_cache(install):
    out, err = start(install, install.parents[1]).communicate()
    assert out == "41\n"
    assert "Set NUMBA_CACHE_DIR" in err
    assert outcome(start(install, install)) == ("41", True)
    assert outcome(start(install, install)) == ("41", False)
    assert not list(install.rglob("*.kernel"))


def test_code_is_saved_without_fcntl(install):
    program = "import sys, numba; sys.modules['fcntl'] = None" + PROGRAM
    assert outcome(start(install, program=program)) == ("41", True)


def test_a_lock_that_is_never_given_up_delays_a_compile_but_does_not_stop_it(install):
    fcntl = pytest.importorskip("fcntl")
    outcome(start(install))
    (saved,) = install.rglob("*.kernel")
    saved.unlink()
    program = "from basketry.engine import caching; caching._PATIENCE_SECONDS = 0.1" + PROGRAM
    with Path(f"{saved}.lock").open("wb") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        assert outcome(start(install, program=program)) == ("41", True)


def test_a_damaged_file_is_compiled_again(install):
    outcome(start(install))
    (saved,) = install.rglob("*.kernel")
    saved.write_bytes(saved.read_bytes()[:100])
    assert outcome(start(install)) == ("41", True)
