//! The simulator's optional checks, in both languages.

use crate::project::{Outcome, Project};

/// A kernel of 2 blocks of 32 threads, whose `body` starts on line 3. Both its outputs have 128 elements.
///
/// `width` is 24 and `pitch` 64.
fn cuda(body: &str) -> (Project, &'static str) {
    let project = Project::new();
    let head = "extern \"C\" __global__ void k(const float* in, float* out, int* other, int width, int pitch) {";
    let include = if body.contains("__pipeline") { "#include <cuda_pipeline.h>" } else { "" };
    project.write("k.cu", format!("{include}\n{head} const int i = blockIdx.x * 32 + threadIdx.x;\n{body}\n}}"));
    let script = "function k(inputs, outputs)
        outputs.out, outputs.other = cuda.empty({128}, cuda.float), cuda.zeros({128}, cuda.int)
        local numbers = {}
        for i = 1, 64 do numbers[i] = i % 2 end
        local args = {cuda.array(numbers, cuda.float), cuda.array(outputs.out), cuda.array(outputs.other)}
        args[4], args[5] = cuda.int(24), cuda.int(64)
        return cuda.kernel{args = args, block = {32}, grid = {2}}
    end";
    project.write("k.cu.lua", script);
    (project, "run k.cu --output out=out.npy --device cpu")
}

/// 2 groups of 20 threads, whose `body` starts on line 3, with an output of 40 floats.
fn slang(body: &str) -> (Project, &'static str) {
    let project = Project::new();
    let head = "RWStructuredBuffer<float> result;\n[numthreads(20, 1, 1)] void k(uint i: SV_DispatchThreadID) {";
    project.write("k.slang", format!("{head}\n{body}\n}}"));
    let script = "function k(inputs, outputs)
        outputs.out = slang.empty({40}, slang.float)
        return slang.compute{bind = {slang.RWStructuredBuffer(outputs.out)}, grid = {2, 1, 1}}
    end";
    project.write("k.slang.lua", script);
    (project, "run k.slang --output out=out.npy --device cpu --slang-on cuda")
}

fn checked((project, run): (Project, &str)) -> Outcome {
    Outcome::of(project.command(run).env("SPG_SIM_STRICT", "1").env("SPG_SIM_NAN", "1"))
}

#[test]
fn elements_that_no_thread_wrote() {
    let half = "no thread wrote 64 of the 128 elements of `out`, the first at index 64";
    checked(cuda("out[i] = in[i] > 0 ? in[i] : 2;")).expect(1, &[half, "zero it first"]);
    checked(cuda("out[i] = 1;\nif (in[i] > 0) out[64 + i] = 2;")).expect(1, &["32 of the 128", "index 65"]);
    checked(slang("if (i < 39) result[i] = 1;")).expect(1, &["1 of the 40 elements of `result`"]);
}

#[test]
fn data_excuses_only_a_gap_that_it_could_have_filled() {
    let half = "no thread wrote 64 of the 128 elements of `out`";
    checked(cuda("out[i] = 1;\natomicAdd(other + int(in[i]), 1);")).expect(1, &[half]);
    checked(cuda("if (in[i] > 0) other[i] = out[i] = 1; else out[i] = in[i ^ 1];")).expect(1, &[half]);
}

#[test]
fn the_padding_of_rows_passes_and_a_short_row_does_not() {
    let rows = |test: &str, pitch: &str| {
        checked(cuda(&format!("const int x = threadIdx.x, y = blockIdx.x;\nif ({test}) out[y * {pitch} + x] = 1;")))
    };
    rows("x < width", "pitch").expect(0, &[]);
    rows("x < width - 1", "pitch").expect(1, &["the first at index 23"]);
    rows("x < width && y < 1", "pitch").expect(1, &["the first at index 24"]);
    rows("x < pitch - 40", "pitch").expect(1, &["the first at index 24"]);
    let narrow =
        "if (blockIdx.x * 12 + i % 32 / 2 < width && i % 32 < 24) out[i % 2 * pitch + i / 32 * 12 + i % 32 / 2] = 1;";
    checked(cuda(narrow)).expect(0, &[]);
    checked(cuda(&narrow.replace("< width", "< width + 24"))).expect(1, &["the first at index 24"]);
}

#[test]
fn a_missing_wait_is_found_in_a_file_that_names_no_architecture() {
    let staged = |wait: &str| {
        let copy = "__shared__ float tile[64]; __pipeline_memcpy_async(tile + i, in + i, 4); __pipeline_commit();";
        checked(cuda(&format!("{copy} {wait} __syncthreads();\nout[i] = out[64 + i] = tile[i ^ 1];")))
    };
    staged("__pipeline_wait_prior(0);").expect(0, &[]);
    staged("").expect(1, &["k.cu:4", "has not waited for"]);
}

#[test]
fn an_output_that_data_fills_in_part_passes() {
    checked(cuda("if (in[i] > 0) out[atomicAdd(other, 1)] = i;")).expect(0, &[]);
    checked(cuda("if (i < in[0] * 9) out[i] = i;")).expect(0, &[]);
    checked(cuda("other[i] = in[i];\nfor (int k = 0; k < in[i]; ++k) out[2 * i + k] = i;")).expect(0, &[]);
}

#[test]
fn a_shader_gets_the_same_reports() {
    checked(slang("result[i / 2] = i;")).expect(1, &["race", "k.slang:3", "`result`"]);
    checked(slang("result[i % 20] = i;")).expect(1, &["race", "of block (0, 0, 0) wrote"]);
    checked(slang("let far = WaveReadLaneAt(i, 25);\nresult[i] = far;")).expect(1, &["k.slang:3", "reads lane 25"]);
    checked(slang("let root = sqrt(i - 1.0);\nresult[i] = root;")).expect(1, &["k.slang:3 by `sqrt(a negative"]);
    checked(slang("result[i] = WaveActiveMin(i + 1) + WavePrefixSum(1.0) + max(sqrt(i - 1.0), 0);")).expect(0, &[]);
}

#[test]
fn a_racy_kernel_gives_one_answer_on_any_number_of_cores() {
    one_answer("for (int k = 0; k < 9999; ++k) out[(i + k) % 128] += out[(i + 7 * k) % 128] < k;");
    // The first block ends last, and no copy is kept of an output that is only written.
    one_answer("for (int k = i < 32 ? 99999 : 127; k >= 0; --k) out[(i + k) % 128] = i;");
}

fn one_answer(body: &str) {
    let (project, run) = cuda(body);
    let answers = ["1", "2", "7", "7"].map(|cores| {
        Outcome::of(project.command(run).env("RAYON_NUM_THREADS", cores)).expect(0, &[]);
        project.numbers("out.npy")
    });
    assert!(answers.iter().all(|answer| *answer == answers[0]));
}

#[test]
fn nans_that_an_image_cannot_keep_give_a_warning() {
    let (project, _) = cuda("out[i] = out[64 + i] = in[i] / in[i];");
    for file in ["out.png", "out.jpg"] {
        let outcome = project.succeeds(&format!("run k.cu --output out={file} --device cpu"));
        outcome.expect(0, &["keeps a NaN as 0", "64 of the 128 pixels, the first at x = 1, y = 0"]);
    }
}
