"""A scene that scans its own geometry, from Python and from the command."""

import re

import numpy as np
from conftest import ROOT

from .test_scenes import command

STREET = str(ROOT / "examples/scenes/street.usda")


def test_the_manual_maps_ids_to_prims(monkeypatch):
    monkeypatch.chdir(ROOT)
    names = {}
    exec(re.search(r"```python\n(.*?)```", (ROOT / "docs/rays-stage.md").read_text(), re.DOTALL)[1], names)  # noqa: S102
    assert [names["scene"].prim_path(absent) for absent in (-1, np.uint32(2**32 - 1))] == [None, None]


def test_the_command_checks_the_street_with_no_input(tmp_path):
    done = command("check", STREET, "--slang-on", "cuda", "--deny-warnings", folder=tmp_path)
    assert done.returncode == 0 and "Picture" in done.stdout and "Chart" in done.stdout, done.stderr


def test_the_command_steps_through_the_drive(tmp_path):
    # One beam, level and straight ahead, at the house that closes the street.
    beam = ["channels=1", "columns=1", "topDegrees=0", "bottomDegrees=0"]
    settings = [word for setting in beam for word in ("--set", setting)]
    arguments = ["--slang-on", "cuda", "--frames", "3", "--output", "Voxels={frame}.npy"]
    done = command("run", STREET, *settings, *arguments, folder=tmp_path)
    assert done.returncode == 0, done.stderr
    found = [np.load(tmp_path / f"{frame}.npy") for frame in range(3)]
    assert np.allclose(found, [[[80.5 - frame * 20 / 47, 0, 0, 1]] for frame in range(3)], atol=1e-3)
