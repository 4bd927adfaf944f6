import os
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest
import spg

KERNELS = Path(__file__).parent / "kernels"
ROOT = Path(__file__).parents[2]
FADE = ROOT / "tests/kernels/fade.cu"


def floats(*values):
    return np.array(values, np.float32)


def need(is_there, what):
    if not is_there and os.environ.get("SPG_REQUIRE_GPU") == "1":
        pytest.fail(f"SPG_REQUIRE_GPU is set, and there is no {what}")
    if not is_there:
        pytest.skip(f"there is no {what}")


def library(name):
    try:
        return __import__(name)
    except ImportError:
        return need(False, name)


def start(code, **options):
    command = [sys.executable, "-c", textwrap.dedent(code)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **({"cwd": KERNELS} | options))


def run(code, **options):
    with start(code, **options) as process:
        output = process.communicate(timeout=300)[0]
    assert process.returncode == 0
    return output


@pytest.fixture(scope="session")
def numbers():
    return spg.load(KERNELS / "numbers.cu")


@pytest.fixture(scope="session")
def shapes():
    return spg.load(KERNELS / "shapes.cu")


@pytest.fixture(scope="session")
def fade():
    return spg.load(FADE).fade


@pytest.fixture
def photo():
    return np.random.default_rng(1).integers(0, 256, (5, 7, 4), np.uint8)


@pytest.fixture
def gpu():
    need(spg.default_device().is_gpu, "GPU")
    return spg.default_device()


@pytest.fixture
def torch():
    return library("torch")


def faded(photo, amount):
    return (photo * floats(amount, amount, amount, 1)).astype(np.uint8)
