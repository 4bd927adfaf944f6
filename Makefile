# On Debian and Ubuntu, each target first installs what is missing, and says so.

# Every command builds the same features, so that they share one build of the dependencies.
ALL := --workspace --all-features
TARGET := $(or $(CARGO_TARGET_DIR),target)

.PHONY: demo test test-python bench gpu-bundle setup

# Turns a raw frame and a lidar's sweep into a tensor and voxels, and draws both in target/demo/street.png.
demo: setup
	cargo build $(ALL) --example demo
	"$(TARGET)/debug/examples/demo"

# Runs every test and doctest, in Rust and in Python, and those with graphs again, fused.
# A message from the Vulkan validation layer fails its test.
test: setup
	SPG_VULKAN_VALIDATION=1 cargo test $(ALL) --no-fail-fast
	SPG_FUSE=on cargo test $(ALL) --no-fail-fast --test it --test scripts --test downstream --test cli
	scripts/test-python.sh
	SPG_FUSE=on scripts/test-python.sh test_graphs.py

test-python: setup
	scripts/test-python.sh

# Prints the benchmarks as a table. `make bench ONLY=graph` runs those whose names hold that word.
bench: setup
	cargo bench $(ALL) --bench bench -- $(ONLY)

# Puts the GPU tests and benchmarks in target/gpu-bundle/, for a machine that has a GPU and no Rust.
gpu-bundle: setup
	scripts/gpu-bundle.sh "$(TARGET)/gpu-bundle"

# Installs the system packages, then the pinned compilers into the user's cache.
setup:
	@scripts/install-packages.sh
	cargo run -p spg-cli -- setup
