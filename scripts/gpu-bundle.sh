#!/usr/bin/env bash
# Makes a folder with the GPU tests, the benchmarks, the spg command and the Python package, for a machine that has a GPU and no Rust.
set -euo pipefail
bundle=$(realpath -m "${1:?usage: scripts/gpu-bundle.sh FOLDER}")
cd "$(dirname "$0")/.."

if [[ -e $bundle && ! -e $bundle/run.sh ]]; then
    echo "error: $bundle is there and is not a bundle; name another folder" >&2
    exit 1
fi
draft=$(mktemp -d)
trap 'rm -rf "$draft"' EXIT
chmod 755 "$draft"
mkdir "$draft/bin"

# Each program, as the name of its cargo target and its path. The release profile strips them.
programs=$(
    cargo build --release --workspace --all-features --message-format=json-render-diagnostics \
        --lib --bin spg --test it --test downstream --test scripts --test gpu_fault --bench bench |
        python3 -c '
import json, sys
for message in map(json.loads, sys.stdin):
    if message.get("executable"):
        print(message["target"]["name"], message["executable"])
    elif "cdylib" in message.get("target", {}).get("kind", []):
        print(message["target"]["name"], message["filenames"][0])'
)
while read -r name path; do
    cp "$path" "$draft/bin/$name"
done <<<"$programs"
# They share most of their code, which one archive with a long memory holds only once.
XZ_OPT="--threads=1 --x86 --lzma2=preset=1,dict=64MiB" \
    tar --create --xz --remove-files --directory "$draft" --file "$draft/bin.tar.xz" bin

# What the tests open while they run.
cp -R --parents kernels examples/data examples/scenes tests/kernels spg-script/tests/kernels \
    python/pyproject.toml python/spg python/tests python/benchmarks docs "$draft"
cp scripts/run-bundle.sh "$draft/run.sh"

# Scripts compile their kernels on first use. One run here fills the cache, so that the other machine needs no compiler.
SPG_PYTHON=$(realpath "$(scripts/python-tools.sh)")/python "$draft/run.sh" --cpu tests command vision bench
tar --create --gzip --remove-files --directory "$draft" --file "$draft/cache.tar.gz" cache

rm -rf "$bundle"
mkdir -p "$(dirname "$bundle")"
mv "$draft" "$bundle"
echo "$bundle holds $(du -sm "$bundle" | cut -f1) MB. Copy it to the GPU machine, and run its run.sh there."
