#!/usr/bin/env bash
# Prints the folder of programs of the virtual environment that tests and checks use, after making it if need be.
set -euo pipefail
cd "$(dirname "$0")/.."
environment=$(realpath -m "${CARGO_TARGET_DIR:-target}")/python-venv
wanted="ruff==0.17.8 mypy==2.5.0 pytest>=8 numpy>=2.1 opencv-python-headless>=5.1,<6"

if [[ $(cat "$environment/wanted" 2>/dev/null) != "$wanted" || ! -x $environment/bin/python ]]; then
    echo "Installing into $environment: $wanted" >&2
    python3 -m venv --clear "$environment" >&2
    # shellcheck disable=SC2086
    "$environment/bin/python" -m pip install --quiet $wanted >&2
    echo "$wanted" >"$environment/wanted"
fi
echo "$environment/bin"
