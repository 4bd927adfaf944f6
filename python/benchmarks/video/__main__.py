"""Times how far `spg run` overlaps a video's decoding and encoding with the GPU's work.

usage: python python/benchmarks/video

Y4M goes in and out through pipes: first with a kernel that only copies, and then with one that takes as long as a frame did.
"""

import statistics
import subprocess
import sys
import threading
import time
from pathlib import Path
from typing import IO

import numpy as np
import spg

KERNEL = Path(__file__).with_name("busy.cu")
WIDTH, HEIGHT, FRAMES = 1920, 1080, 100
# The queues fill during these.
FIRST_FRAMES = 10
MARKER = b"FRAME\n"


def feed(pipe: IO[bytes]) -> None:
    frame = MARKER + np.random.default_rng(1).bytes(WIDTH * HEIGHT * 3 // 2)
    with pipe:
        pipe.write(f"YUV4MPEG2 W{WIDTH} H{HEIGHT} F30:1 C420\n".encode())
        pipe.writelines([frame] * FRAMES)


def frame_time(rounds: int) -> float:
    """The mean seconds from one frame that leaves the command to the next."""
    options = ["--texture=color=-", "--output=copy=-", f"--set=rounds={rounds}"]
    command = [sys.executable, "-m", "spg", "run", str(KERNEL), *options]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout
        threading.Thread(target=feed, args=[process.stdin]).start()
        process.stdout.readline()
        frame, arrivals = bytearray(len(MARKER) + WIDTH * HEIGHT * 3), []
        while process.stdout.readinto(frame):  # type: ignore[attr-defined]
            arrivals.append(time.perf_counter())
    if process.returncode or len(arrivals) != FRAMES:
        sys.exit(f"`spg run` gave {len(arrivals)} of {FRAMES} frames")
    return float(np.diff(arrivals[FIRST_FRAMES:]).mean())


def kernel_time(rounds: int) -> float:
    busy, color = spg.load(KERNEL).busy, spg.zeros((HEIGHT, WIDTH, 4), "uint8")
    copy, times = spg.empty_like(color), []
    for _ in range(9):
        start = time.perf_counter()
        busy(width=WIDTH, height=HEIGHT, rounds=rounds, color=color, copy=copy)
        spg.default_device().synchronize()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


video = frame_time(0)
rounds = int(100_000 * video / kernel_time(100_000))
kernel, both = kernel_time(rounds), frame_time(rounds)
print(f"A frame takes {video * 1e3:.1f} ms alone, the kernel {kernel * 1e3:.1f} ms, and both {both * 1e3:.1f} ms.")
print(f"That is {both / (video + kernel):.2f} of one after the other.")
