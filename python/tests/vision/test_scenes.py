"""The vision nodes in scenes, from Python and from the command."""

import subprocess
import sys

import cv2
import numpy as np
import pytest
import spg
from conftest import ROOT

from .test_calls import undistorted

EXAMPLE = ROOT / "examples/scenes/perception.usda"
SWEEP = np.float32([[5.01, 0, 0, 1], [0, 0, 0, 2], [5.03, 0.1, 0, 3], [np.nan, 0, 0, 4], [9.1, 0, 0, 5]])
VOXELS = [[5.02, 0.05, 0, 2], [9.1, 0, 0, 5]]


@pytest.fixture
def scene(tmp_path):
    """Writes a scene whose `Out` is an output of the node `Node`, which reads `In`."""

    def write(name, inputs, output="out", others=""):
        path = tmp_path / "scene.usda"
        path.write_text(f"""#usda 1.0
            def RenderProduct "Product" {{
                rel orderedVars = <Out>
                def RenderVar "In" {{}}
                def RenderVar "Out" {{ opaque omni:rtx:aov.connect = <../Node.outputs:{output}> }}
                def Shader "Node" {{
                    token info:id = "spg:vision/{name}"
                    {inputs}
                }}
                {others}
            }}""")
        return path

    return write


def fed(port, *values, source="In.omni:rtx:aov"):
    return "\n".join([f"opaque inputs:{port}.connect = <../{source}>", *values])


def command(*arguments, folder):
    return subprocess.run(
        [sys.executable, "-m", "spg", *arguments], cwd=folder, capture_output=True, text=True, check=False
    )


def test_values_come_as_usd_writes_them(vision, scene, photo):
    camera, lens = np.array([[80.0, 0, 48], [0, 70, 32], [0, 0, 1]]), [-0.2, 0.05, 0, 0]
    values = [
        "matrix3d inputs:cameraMatrix = ((80, 0, 48), (0, 70, 32), (0, 0, 1))",
        f"double[] inputs:coefficients = {lens}",
    ]
    straight = spg.Scene(scene("Undistort", fed("image", *values)), slang_on=vision.api)(In=photo)["Out"]
    assert np.abs(np.asarray(straight).astype(int) - undistorted(photo, camera, lens)).max() <= 1


def test_a_choice_is_text_and_can_change(scene, photo):
    flip = spg.Scene(scene("Flip", fed("image", 'token inputs:direction = "Vertical"')))
    assert np.array_equal(flip(In=photo)["Out"], photo[::-1])
    assert np.array_equal(flip(In=photo, direction="horizontal")["Out"], photo[:, ::-1])
    with pytest.raises(spg.Error, match="/Product/Node`: input `direction`: expected one of .*`sideways`"):
        flip(In=photo, direction="sideways")


def test_a_list_has_numbered_ports(scene, photo):
    other = f'def Shader "Flip" {{ token info:id = "spg:vision/Flip"\n{fed("image")} }}'
    size = ["int inputs:width = 96", "int inputs:height = 64"]
    inputs = fed("images10", fed("images2", *size, source="Flip.outputs:out"))
    tensor = spg.Scene(scene("Letterbox", inputs, "tensor", other))(In=photo)["Out"]
    assert np.allclose(np.asarray(tensor).transpose(0, 2, 3, 1), np.array([photo[:, ::-1], photo]) / 255)
    placement = spg.Scene(scene("Letterbox", inputs, "placement", other))(In=photo)["Out"]
    assert placement == {"scale": ((1, 1), (1, 1)), "offset": ((0, 0), (0, 0))}


def test_a_node_runs_on_the_api_of_what_feeds_it(scene, photo, tmp_path, monkeypatch):
    script = f'def Shader "grayscale" {{ asset info:spg:sourceAsset = @{ROOT}/kernels/grayscale.cu@\n{fed("color")} }}'
    spg.save(photo, tmp_path / "in.png")
    monkeypatch.setenv("VK_DRIVER_FILES", "nowhere")
    monkeypatch.setenv("VK_ICD_FILENAMES", "nowhere")
    for source, slang_on, is_on_cuda in [
        ("grayscale.outputs:gray", "vulkan", True),
        ("In.omni:rtx:aov", "cuda", True),
        ("In.omni:rtx:aov", "vulkan", False),
    ]:
        path = scene("Flip", fed("image", source=source), others=script)
        ran = command(
            "run", path, "--texture=In=in.png", "--output=Out=out.png", "--slang-on", slang_on, folder=tmp_path
        )
        assert ran.returncode == 0 if is_on_cuda else "Vulkan" in ran.stderr, ran.stderr


@pytest.mark.parametrize(
    ("name", "inputs", "message"),
    [
        ("Resise", fed("image"), "no node has the id `spg:vision/Resise`; use one such as `spg:vision/Resize`"),
        ("Resize", fed("picture"), "`resize` has no input `picture`; it takes `image`, `width`"),
        (
            "CropBox",
            fed("points", "bool inputs:keepOutside = false", "bool inputs:keep_outside = true"),
            "`keepOutside` and `keep_outside` are the same input",
        ),
        ("Resize", fed("image", "int inputs:width = 4"), "`height`: it has no default"),
        (
            "Resize",
            fed("image", "int inputs:width = 4", "float inputs:height = 2.5"),
            "`height`: expected a count.*2.5",
        ),
    ],
)
def test_a_mistake_is_named(scene, photo, name, inputs, message):
    with pytest.raises(spg.Error, match=message):
        spg.Scene(scene(name, inputs))(In=photo)


def test_the_example_gives_a_cloud_of_just_its_points(vision):
    voxels = spg.Scene(EXAMPLE, outputs="Voxels", slang_on=vision.api)(Sweep=SWEEP)["Voxels"]
    assert np.allclose(vision.crop_box(voxels, -99, 99), VOXELS) and np.allclose(voxels, VOXELS)


def test_a_count_passes_along_the_wires(vision, scene):
    kept = fed("values", fed("keep"))
    others = f"""def Shader "Kept" {{ token info:id = "spg:vision/Compact"\n{kept} }}
        def Shader "Sorted" {{ token info:id = "spg:vision/Sort"\n{fed("keys", source="Kept.outputs:out")} }}"""
    path = scene("Scan", fed("values", "bool inputs:inclusive = true", source="Sorted.outputs:out"), others=others)
    sums = spg.Scene(path, slang_on=vision.api)
    assert np.asarray(sums(In=np.int32([7, 0, -2, 0, 4]))["Out"]).tolist() == [-2, 2, 9]
    assert np.asarray(sums(In=np.int32([0, 0, 0, 3, 0]))["Out"]).tolist() == [3]


def test_a_count_cuts_nothing_but_a_cloud(tmp_path):
    path = tmp_path / "scene.usda"
    path.write_text("""#usda 1.0
        def RenderProduct "Product" {
            rel orderedVars = <Out>
            def RenderVar "In" {}
            def RenderVar "Out" { opaque omni:rtx:aov.connect = <../In.omni:rtx:aov> }
        }""")
    rows, count = np.float32([[1, 2, 3], [4, 5, 6]]), np.uint32([1])
    assert np.array_equal(spg.Scene(path)(In={"Points": rows, "Count": count})["Out"], rows[:1])
    totals = spg.Scene(path)(In={"Sums": rows, "Count": count})["Out"]
    assert np.array_equal(totals["Sums"], rows) and np.array_equal(totals["Count"], count)


@pytest.mark.parametrize("slang_on", ["cuda", "vulkan"])
def test_the_command_checks_and_runs_the_example(tmp_path, slang_on):
    # Half of white behind each filter, once it is balanced. The picture is the corner of a larger one.
    np.save(tmp_path / "raw.npy", np.tile(np.uint16([[1266, 2176], [2176, 1456]]), (60, 80)))
    np.save(tmp_path / "sweep.npy", SWEEP)
    inputs = [EXAMPLE, "--buffer=Raw=raw.npy", "--buffer=Sweep=sweep.npy", f"--slang-on={slang_on}"]
    checked = command("check", *inputs, folder=tmp_path)
    assert "Voxels: the counted rows of a float storage buffer of shape [5, 4]" in checked.stdout, checked.stderr
    ran = command("run", *inputs, "--output=Picture=picture.png", "--output=Voxels=voxels.npy", folder=tmp_path)
    assert ran.returncode == 0, ran.stderr
    assert np.allclose(np.load(tmp_path / "voxels.npy"), VOXELS)
    assert np.abs(cv2.imread(tmp_path / "picture.png")[2, 2].astype(int) - 188).max() <= 1
