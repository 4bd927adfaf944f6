#!/usr/bin/env bash
# Tests the Python package on the workspace's debug build, in a virtual environment under target/.
#
# usage: scripts/test-python.sh [PYTEST ARGUMENT]...
# The tests of torch are skipped unless it is installed there. SPG_PYTHON names another environment's Python.
set -euo pipefail
cd "$(dirname "$0")/.."
target=$(realpath -m "${CARGO_TARGET_DIR:-target}")
python=${SPG_PYTHON:-$(scripts/python-tools.sh)/python}

# With an example, the dependencies have the features that `cargo test` built them with.
cargo build --workspace --all-features --lib --example demo

package=$target/python-package
rm -rf "$package"
mkdir -p "$package"
cp -R python/spg "$package"
ln -sf "$target/debug/libspg_python.so" "$package/spg/_native.abi3.so"

# The plugin is named, since the package is not installed.
cd python/tests
PYTHONPATH=$package exec "$python" -B -m pytest -p spg.testing -p no:cacheprovider -q "$@"
