"""The `spg` command, and the stubs that it writes."""

import os
import re
import signal
import subprocess
import sys

import numpy as np
import pytest
import spg
from conftest import KERNELS, ROOT

COMMAND = [sys.executable, "-m", "spg"]

PROGRAM = """
from typing import TYPE_CHECKING
import dataclasses, enum, numpy as np, spg
if TYPE_CHECKING:
    import names_cu, numbers_cu, shapes_cu, shapes_slang
numbers: "numbers_cu.Kernels" = spg.load("numbers.cu")
shapes: "shapes_cu.Kernels" = spg.load("shapes.cu")
shaders: "shapes_slang.Kernels" = spg.load("shapes.slang")
names: "names_cu.Kernels" = spg.load("names.cu")
Mode = enum.Enum("Mode", "Add")
@dataclasses.dataclass
class Typed: ...
x = np.zeros(3, np.float32)
names.str(in__=1, in_=2, self=3, a_b=4, out=None)
names.Kernel(typed=Typed(), from_=2, out=x)
names.Kernel(typed=(1,), from_=2, out=x)
shapes.apply(step={"mode": Mode.Add, "amount": 1, "offset": x}, y=x)
names.Kernel(typed={"from": 1.0}, from_=2, out=x)  # wrong
doubles = np.zeros(3, np.float64)
numbers.scale.over(3)(n=3, a=2, in_=[1.0], out=spg.empty(3))
numbers["deep::times<3>"].grid(1, 1)(y=x)
shapes.apply.grid(1, 1)(step={"mode": "Add", "amount": 1, "offset": (0, 0, 1)}, y=x)
shaders.sample.over(1)(image=x, sampler=spg.Sampler(), y=x)
numbers.saxpy.over(3)(n=3.5, a=2, x=x, y=x)  # wrong
numbers.saxpy.over(3)(n=3, a=2, x=doubles, y=x)  # wrong
numbers.saxpy.over(3)(n=3, a=2, x=x, y=[1.0])  # wrong
numbers.saxpy.over(3)(n=3, x=x, y=x)  # wrong
numbers.saxpy.over(3)(3, 2, x, x)  # wrong
numbers.saxpi  # wrong
shapes.apply(step={"mode": "Divide", "amount": 1, "offset": (0, 0, 1)}, y=x)  # wrong
"""


def test_the_command_runs_a_script(tmp_path, photo):
    spg.save(photo, tmp_path / "in.png")
    arguments = ["run", ROOT / "kernels/trail.cu", "--texture", "color=in.png", "--output", "history=out.npy"]
    subprocess.run(COMMAND + arguments, cwd=tmp_path, check=True)
    assert np.array_equal(np.load(tmp_path / "out.npy")[..., :3], photo[..., :3])
    assert subprocess.run(COMMAND + ["walk"], capture_output=True, check=False).returncode == 2


def test_the_command_starts_itself_again_and_cleans_up(tmp_path, photo):
    spg.save(photo, tmp_path / "in.png")
    (tmp_path / "temporary").mkdir()
    arguments = ["run", ROOT / "kernels/trail.cu", "--texture", "color=in.png", "--output", "history=out.png"]
    options = {"cwd": tmp_path, "env": os.environ | {"TMPDIR": str(tmp_path / "temporary")}, "text": True}
    with subprocess.Popen(COMMAND + arguments + ["--watch"], stderr=subprocess.PIPE, **options) as process:
        try:
            assert "done" in next(line for line in process.stderr if "watching" in line)
        finally:
            process.terminate()
    assert process.returncode == -signal.SIGTERM and not os.listdir(tmp_path / "temporary")


def test_mypy_finds_just_the_wrong_arguments(tmp_path):
    pytest.importorskip("mypy")
    for name in ["names.cu", "numbers.cu", "shapes.cu", "shapes.slang"]:
        stub = tmp_path / f"{name.replace('.', '_')}.pyi"
        subprocess.run(COMMAND + ["stubs", KERNELS / name, "--output", stub], check=True)
    (tmp_path / "program.py").write_text(PROGRAM)
    mypy = [sys.executable, "-m", "mypy", "--strict", "program.py"]
    output = subprocess.run(mypy, cwd=tmp_path, capture_output=True, text=True, check=False).stdout
    wrong = {f"program.py:{number}" for number, line in enumerate(PROGRAM.split("\n"), 1) if line.endswith("# wrong")}
    assert set(re.findall(r"^(\S+:\d+): error", output, re.MULTILINE)) == wrong, output
