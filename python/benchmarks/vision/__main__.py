"""Times the nodes of `spg.vision`, each beside its peer in the same run, and prints Markdown.

usage: python python/benchmarks/vision [--no-vulkan] [TEXT]...

With a TEXT, only the rows whose family or name holds it run. Each file `rows_FAMILY.py` has a function `rows`.
It needs a GPU, torch, OpenCV and the CUDA toolkit's NPP.
"""

import argparse
import functools
import importlib
import statistics
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import spg
import torch
from harness import Rotation, Row, Vision, copies_of, copy_rate, cuda_time, on_gpu, vulkan_time, wall_time

COLUMNS = ["work", "µs", "peer", "µs", "ratio", "target", "of the copy rate", "mean difference", "µs on Vulkan"]


class Table:
    def __init__(self) -> None:
        self.vision = Vision("cuda")
        self.failures = 0
        self.copy_rate = copy_rate()
        self.ratios_to_npp: list[float] = []

    def measure(self, row: Row) -> list[str]:
        timer = wall_time if row.is_wall_time else cuda_time
        copies = on_gpu(row)
        ours = Rotation([functools.partial(row.ours, self.vision, *inputs) for inputs in copies])
        time = timer(ours)
        results = arrays_in(ours.results[0])
        moved = row.moved_bytes or sum(array.nbytes for array in (*row.inputs, *results))
        comparison, difference = [""] * 4, ""
        if row.peer:
            peer = Rotation([row.peer(*inputs) for inputs in copies])
            comparison = self.compare(row, time, timer(peer))
            difference = mean_difference(results[0], peer.results[0])
        share = f"{moved / time / self.copy_rate:.2f}"
        return [row.name, f"{time:.1f}", *comparison, share, difference]

    def compare(self, row: Row, time: float, peer_time: float) -> list[str]:
        ratio = time / peer_time
        if row.peer_name == "NPP":
            self.ratios_to_npp.append(ratio)
        target = "" if row.target is None else f"{row.target:.2f}{'' if ratio <= row.target else ', missed'}"
        return [row.peer_name, f"{peer_time:.1f}", f"{ratio:.2f}", target]

    @functools.cached_property
    def vulkan(self) -> Vision:
        return Vision("vulkan")

    def on_vulkan(self, row: Row) -> list[str]:
        copies = [[spg.asarray(array) for array in row.inputs] for _ in range(copies_of(row))]
        calls = [functools.partial(row.ours, self.vulkan, *inputs) for inputs in copies]
        return [f"{vulkan_time(Rotation(calls)):.1f}"]

    def cells(self, row: Row, measure: Callable[[Row], list[str]]) -> list[str]:
        """A row that fails does not end the run."""
        try:
            return measure(row)
        except Exception:  # noqa: BLE001
            self.failures += 1
            print(f"{row.name}: {traceback.format_exc()}", file=sys.stderr)
            return [f"{row.name} failed"]


def arrays_in(result: Any) -> list[Any]:
    parts = result if isinstance(result, tuple) else (result,)
    return [np.asarray(part) for part in parts if isinstance(part, spg.Array)]


def mean_difference(ours: Any, theirs: Any) -> str:
    """Shows that the peer did the same work, where its result has our shape."""
    if not isinstance(theirs, torch.Tensor) or theirs.numel() != ours.size:
        return ""
    sampled = slice(None, None, 1 + ours.size // 100_003)
    return f"{np.abs(ours.ravel()[sampled].astype(float) - theirs.cpu().numpy().ravel()[sampled]).mean():.2g}"


def show(cells: list[str]) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def chosen_rows(texts: list[str]) -> Iterator[Row]:
    for file in sorted(Path(__file__).parent.glob("rows_*.py")):
        for row in importlib.import_module(file.stem).rows():
            if not texts or any(text in f"{file.stem} {row.name}" for text in texts):
                yield row


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("texts", nargs="*")
    parser.add_argument("--no-vulkan", action="store_true")
    options = parser.parse_args()

    table = Table()
    print(f"{torch.cuda.get_device_name()}, which copies {table.copy_rate / 1e3:.0f} GB/s\n")
    show(COLUMNS)
    show(["---", "--:", "---", *["--:"] * 6])
    lines: Iterable[list[str]]
    if options.no_vulkan:
        lines = ([*table.cells(row, table.measure), ""] for row in chosen_rows(options.texts))
    else:
        # Vulkan comes last, so that none of its driver's work runs beside a measurement on CUDA.
        measured = [(row, table.cells(row, table.measure)) for row in chosen_rows(options.texts)]
        lines = (cells + table.cells(row, table.on_vulkan) for row, cells in measured)
    for line in lines:
        show(line)
    if table.ratios_to_npp:
        mean = statistics.geometric_mean(table.ratios_to_npp)
        print(
            f"\nThe geometric mean of the {len(table.ratios_to_npp)} ratios to NPP is {mean:.2f}; its target is 0.70."
        )
    return 1 if table.failures else 0


sys.exit(main())
