//! `SPG_GUARD=1`.

use crate::project::{Outcome, Project};

/// Runs a kernel that gets the numbers 0 and `last`, and an output of four.
fn run(source: &str, last: i32) -> (Outcome, Project) {
    let project = Project::new();
    project.write("k.cu", source);
    let script = "function k(inputs, outputs)
        outputs.out = cuda.empty({4}, cuda.int)
        return cuda.kernel{args = {cuda.array({0, LAST}, cuda.int), cuda.array(outputs.out)}, grid = {1}, block = {2}}
    end";
    project.write("k.cu.lua", script.replace("LAST", &last.to_string()));
    (Outcome::of(project.command("run k.cu --output out=out.npy --device cpu").env("SPG_GUARD", "1")), project)
}

#[test]
fn a_script_fails_with_the_line_the_thread_and_the_parameter() {
    let scatter = "__global__ void k(const int* at, int* out) {\nout[at[threadIdx.x]] = 7;\n}";
    run(scatter, 4).0.expect(1, &["k.cu:2", "thread (1, 0, 0)", "write of 4 bytes at offset 16 of `out`"]);
    let (outcome, project) = run(scatter, 3);
    outcome.expect(0, &[]);
    assert_eq!(project.numbers("out.npy"), [7.0, 0.0, 0.0, 7.0]);
}

#[test]
fn what_is_not_guarded_gets_a_warning() {
    let indirect = "__device__ __noinline__ int one() { return 1; } __device__ __noinline__ int two() { return 2; }
        __device__ int (*both[])() = {one, two};
        __global__ void k(const int* at, int* out) { out[at[threadIdx.x]] = both[at[threadIdx.x]](); }";
    run(indirect, 1).0.expect(0, &["warning", "kernel `k`", "runs unguarded", "pointers to functions"]);
    let loaded = "__global__ void k(const int* at, int* out) {
        __shared__ int* volatile rows[2]; rows[threadIdx.x] = out;
        rows[threadIdx.x][at[threadIdx.x]] = 7; }";
    run(loaded, 1).0.expect(0, &["warning", "does not know the bounds", "k.cu:3", "comes from memory"]);
}

#[test]
fn the_code_of_an_older_gpu_never_stands_in() {
    let two_versions = "__device__ __noinline__ int seven() { return 7; } __device__ int (*chosen)() = seven;
        __global__ void k(const int* at, int* out) {
        #if __CUDA_ARCH__ >= 900
            out[at[threadIdx.x]] = chosen();
        #else
            out[at[threadIdx.x]] = 5;
        #endif
        }";
    let (outcome, project) = run(two_versions, 3);
    outcome.expect(0, &["runs unguarded"]);
    assert_eq!(project.numbers("out.npy"), [7.0, 0.0, 0.0, 7.0]);
}
