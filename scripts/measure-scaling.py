#!/usr/bin/env python3
"""Measures the spg command at a usual size and at ten times that: scripts/measure-scaling.py target/release/spg

Prints the least processor time and peak memory of three runs, and their ratios. A ratio of up to 10 is in step.
"""

import os
import shutil
import struct
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

KERNELS = Path(__file__).resolve().parent.parent / "kernels"


def write_scene(nodes: int, extra: str = "", values: str = "") -> None:
    """A chain of `nodes` references to one definition, between `In` and `Out`."""
    Path("node.usda").write_text(
        '#usda 1.0\n(defaultPrim = "Node")\ndef Shader "Node" {\n'
        f'asset info:spg:sourceAsset = @{KERNELS}/grayscale.cu@\ntoken info:spg:sourceAsset:subIdentifier = "grayscale"\n'
        f"opaque outputs:gray\n{values}\n}}"
    )
    ports = ["In.omni:rtx:aov"] + [f"N{node}.outputs:gray" for node in range(nodes)]
    chain = "".join(
        f'def "N{node}" (references = @node.usda@) {{ opaque inputs:color.connect = <../{ports[node]}> }}\n'
        for node in range(nodes)
    )
    Path("s.usda").write_text(
        '#usda 1.0\ndef RenderProduct "P" {\nrel orderedVars = <Out>\ndef RenderVar "In" {}\n'
        f'def RenderVar "Out" {{ opaque omni:rtx:aov.connect = <../{ports[-1]}> }}\n{chain}}}\n{extra}'
    )


def write_pixels(width: int, height: int) -> None:
    header = f"{{'descr': '|u1', 'fortran_order': False, 'shape': ({height}, {width}, 4), }}\n".encode()
    with open("in.npy", "wb") as file:
        file.write(b"\x93NUMPY\x01\x00" + struct.pack("<H", len(header)) + header)
        file.writelines(os.urandom(4 * width) for _ in range(height))


def nodes(count: int) -> str:
    write_scene(count)
    return "check s.usda --texture In=1920x1080:uchar4"


def unrelated_prims(count: int) -> str:
    write_scene(
        1, extra="".join(f'def Xform "X{prim}" {{ double3 xformOp:translate = (1, 2, 3) }}\n' for prim in range(count))
    )
    return "check s.usda --texture In=1920x1080:uchar4"


def array_length(count: int) -> str:
    write_scene(1, values=f"float[] inputs:table = [{'0.25, ' * count}]")
    return "check s.usda --texture In=1920x1080:uchar4"


def pixels(count: int) -> str:
    write_scene(1)
    write_pixels(1000, count // 1000)
    return "run s.usda --device cpu --texture In=in.npy --output Out=out.png"


def frames(count: int) -> str:
    write_scene(1)
    write_pixels(16, 16)
    return f"run s.usda --device cpu --texture In=in.npy --output Out=out.png --frames {count}"


def measure(command: list[str]) -> tuple[float, float]:
    """Seconds and MiB."""
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    if status != 0:
        sys.exit(f"{' '.join(command)} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main() -> None:
    spg = os.path.abspath(shutil.which(sys.argv[1]) or sys.argv[1])
    cases: list[tuple[Callable[[int], str], int]] = [
        (nodes, 100),
        (unrelated_prims, 10_000),
        (array_length, 250_000),
        (pixels, 2_000_000),
        (frames, 1000),
    ]
    print("| work | usual size | usual | ten times | time ratio | memory ratio |\n|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for prepare, usual in cases:
            results = []
            for size in (usual, 10 * usual):
                command = [spg, *prepare(size).split()]
                results.append([min(runs) for runs in zip(*(measure(command) for _ in range(3)))])
            (time, memory), (large_time, large_memory) = results
            print(
                f"| {prepare.__name__.replace('_', ' ')} | {usual:,} | {time:.2f} s, {memory:.0f} MiB "
                f"| {large_time:.2f} s, {large_memory:.0f} MiB | {large_time / time:.1f} | {large_memory / memory:.1f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
