#!/usr/bin/env bash
# Runs spg's tests and benchmarks on this machine's GPU. `make gpu-bundle` puts it in the bundle as run.sh.
set -uo pipefail
cd "$(dirname "$0")" || exit

usage() {
    cat <<'TEXT'
usage: run.sh [--sanitize] [--cpu] [tests] [command] [vision] [bench] [faults]

  tests        the tests of launches, graphs, nodes and scripts
  command      the spg command, on a photograph
  vision       the tests of the camera and lidar nodes; python3, or SPG_PYTHON, needs pytest, NumPy and OpenCV 5,
               and on a GPU also torch and CuPy
  bench        the benchmarks, as a Markdown table
  faults       the test that faults the GPU on purpose, which can disturb other programs that use it
  --sanitize   run under compute-sanitizer; that leaves out bench and faults
  --cpu        use the simulator and software Vulkan; without this, a missing GPU is a failure

With no part named, all five run.
TEXT
}

export SPG_REQUIRE_GPU=1 SPG_DEVICE=gpu SPG_CACHE_DIR=$PWD/cache
# The cache is keyed by this setting, so it must be the same here as where the bundle was made.
unset SPG_CUDA_ARCH
parts=()
sanitizer=()
for argument in "$@"; do
    case $argument in
        tests | command | vision | bench | faults) parts+=("$argument") ;;
        --sanitize) sanitizer=(compute-sanitizer --error-exitcode 1 --report-api-errors no) ;;
        --cpu) SPG_REQUIRE_GPU=0 SPG_DEVICE=cpu ;;
        --help) usage && exit ;;
        *) usage >&2 && exit 2 ;;
    esac
done
((${#parts[@]})) || parts=(tests command vision bench faults)
if ((${#sanitizer[@]})) && ! command -v compute-sanitizer >/dev/null; then
    echo "error: compute-sanitizer is not on the PATH; add the CUDA toolkit's bin folder" >&2
    exit 1
fi

# Some tests start a process of their own. With several at once, compute-sanitizer garbles its records, stalls or crashes.
((${#sanitizer[@]})) && export RUST_TEST_THREADS=1

work=$(mktemp -d) || exit
trap 'rm -rf "$work"' EXIT
tar --extract --file bin.tar.xz --directory "$work" --strip-components 1 || exit
# There is none yet during the run that fills it.
if [[ -e cache.tar.gz ]]; then
    tar --extract --file cache.tar.gz --directory "$work" || exit
    SPG_CACHE_DIR=$work/cache
fi

failed=()

# Runs a command in a folder, and carries on if it fails.
attempt() {
    local name=$1 folder=$2
    shift 2
    printf '\n== %s\n' "$name"
    (cd "$folder" && "${sanitizer[@]}" "$@") || failed+=("$name")
}

for part in "${parts[@]}"; do
    case $part in
        tests)
            attempt "typed tests" tests "$work/it" --quiet
            attempt "shared types and variants" tests "$work/downstream" --quiet
            attempt "script tests" spg-script "$work/scripts" --quiet
            SPG_FUSE=on attempt "typed tests, fused from the first frame" tests "$work/it" --quiet
            SPG_FUSE=on attempt "shared types and variants, fused from the first frame" tests "$work/downstream" --quiet
            SPG_FUSE=on attempt "script tests, fused from the first frame" spg-script "$work/scripts" --quiet
            ;;
        command)
            for kernel in kernels/grayscale.{cu,slang}; do
                # compute-sanitizer fails a program that makes no CUDA call.
                [[ ${#sanitizer[@]} -gt 0 && $kernel == *.slang ]] && continue
                attempt "spg run $kernel" . "$work/spg" run "$kernel" --device "$SPG_DEVICE" \
                    --texture color=examples/data/chelsea.png --output "gray=$work/gray.png"
            done
            attempt "spg run --slang-on cuda" . "$work/spg" run kernels/grayscale.slang --slang-on cuda \
                --device "$SPG_DEVICE" --texture color=examples/data/chelsea.png --output "gray=$work/gray.png"
            ;;
        vision)
            mkdir -p "$work/package" && cp -R python/spg "$work/package" &&
                cp "$work/spg_python" "$work/package/spg/_native.abi3.so"
            PYTHONPATH=$work/package PYTHONDONTWRITEBYTECODE=1 attempt "vision tests" python/tests \
                "${SPG_PYTHON:-python3}" -m pytest -p spg.testing -p no:cacheprovider -q vision
            ;;
        bench) ((${#sanitizer[@]})) || attempt benchmarks tests "$work/bench" ;;
        faults) ((${#sanitizer[@]})) || attempt "fault test" tests "$work/gpu_fault" --quiet ;;
    esac
done

if ((${#failed[@]})); then
    printf '\nfailed: %s\n' "${failed[@]}"
    exit 1
fi
printf '\npassed\n'
