"""`basketry warmup` reaches every kernel."""

import subprocess
import sys

PROGRAM = """
import importlib, pathlib
import basketry
from basketry.engine.compiling import _Kernel
from basketry.example import warming
from basketry.cli.process import run

warming.RARE_PRODUCTS = (0,)
assert run(["warmup"]) == 0
root = pathlib.Path(basketry.__file__).parent
for path in root.rglob("*.py"):
    if "\\n@kernel" in path.read_text(encoding="utf-8"):
        name = ".".join(path.relative_to(root.parent).with_suffix("").parts)
        for value in vars(importlib.import_module(name)).values():
            if isinstance(value, _Kernel):
                print(bool(value._compiled), name, value.__name__)
"""


def test_no_kernel_is_left_to_compile():
    done = subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    kernels = done.stdout.splitlines()
    assert len(kernels) > 40
    assert [line for line in kernels if not line.startswith("True")] == []
