"""Scripts and scenes."""

import numpy as np
import pytest
import spg
from conftest import ROOT, floats

SCENES = ROOT / "examples/scenes"


@pytest.mark.parametrize("file, api", [("cu", "cuda"), ("slang", "cuda"), ("slang", "vulkan")])
def test_a_script_gives_its_outputs_by_name(photo, file, api):
    gray = spg.Script(ROOT / f"kernels/grayscale.{file}", slang_on=api)(color=photo)["gray"]
    luma = photo[..., :3] @ [0.299, 0.587, 0.114]
    assert gray.shape == photo.shape and np.abs(np.asarray(gray)[..., 0] - luma).max() <= 1


def test_a_script_keeps_its_state_while_values_come_and_go():
    trail = spg.Script(ROOT / "kernels/trail.cu")
    light, dark = np.full((2, 3, 4), 200, np.uint8), np.zeros((2, 3, 4), np.uint8)
    frames = [trail(color=light), trail(color=dark, decay=0.5), trail(color=dark), trail(color=dark, decay=None)]
    assert [np.asarray(frame["history"])[0, 0, 0] for frame in frames] == pytest.approx([200, 100, 90, 81], abs=1)
    trail.reset()
    assert np.asarray(trail(color=dark)["history"])[0, 0, 0] == 0


def test_a_scripts_mistakes(photo):
    trail = spg.Script(ROOT / "kernels/trail.cu")
    with pytest.raises(spg.Error, match="missing inputs: `color`") as caught:
        trail()
    assert caught.value.kind == "script"
    with pytest.raises(spg.ArgumentError, match="no input `colour`"):
        trail(colour=photo)
    with pytest.raises(spg.ArgumentError, match="input `decay`"):
        trail(color=photo, decay=object())
    with pytest.raises(spg.ArgumentError, match="input `color`.*use `uchar4`"):
        trail(color=photo[..., :3])
    with pytest.raises(spg.Error, match="`decay` must be from 0 to 1"):
        trail(color=photo, decay=np.float32(2))
    assert np.array_equal(np.asarray(trail(color=photo)["history"])[..., :3], photo[..., :3])


@pytest.mark.parametrize("file, api", [("trail", "cuda"), ("trail-slang", "vulkan")])
def test_a_scene_steps_with_values_changed_in_between(file, api, tmp_path):
    scene = spg.Scene(SCENES / f"{file}.usda", slang_on=api, dump=tmp_path)
    light, dark = np.full((2, 3, 4), 200, np.uint8), np.zeros((2, 3, 4), np.uint8)
    frames = [scene(LdrColor=light), scene(LdrColor=dark, decay=0.5), scene(LdrColor=dark)]
    scene.set("/Product/Fade.inputs:decay", 0.1)
    frames.append(scene(LdrColor=dark))
    assert [np.asarray(frame["Trail"])[0, 0, 0] for frame in frames] == pytest.approx([200, 100, 50, 5], abs=1)
    assert len(list(tmp_path.rglob("*.npy"))) == 4


def test_a_scenes_mistakes(photo):
    scene = spg.Scene(SCENES / "trail.usda")
    with pytest.raises(spg.ArgumentError, match="nothing is given for the input `LdrColor`"):
        scene()
    with pytest.raises(spg.ArgumentError, match="no input `decoy`"):
        scene(LdrColor=photo, decoy=1)
    with pytest.raises(spg.Error, match="is not a number"):
        scene.set("decay", "slow")
    with pytest.raises(spg.ArgumentError, match="4×4"):
        scene.set_transform("/Product", np.eye(3))
    with pytest.raises(spg.Error, match="has no transform"):
        scene.set_transform("/Product", np.eye(4))
    with pytest.raises(spg.ArgumentError, match="inside an `spg.graph`"):
        spg.graph(scene)(LdrColor=photo)


def test_a_composite_is_a_dict():
    def chart(distance):
        cloud = {"Counts": np.int32([2]), "Coordinates": floats([distance, 0], [0, distance], [0, 0])}
        chart = np.asarray(scene(Cloud=cloud, bins=2)["Chart"])
        return [not np.array_equal(chart[128, x], chart[0, 0]) for x in (128, 384)]

    scene = spg.Scene(SCENES / "histogram.usda")
    near, far = chart(10), chart(90)
    assert near[0] != near[1] and far[0] != far[1]
