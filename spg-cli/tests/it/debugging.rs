//! Dumps and profiles, which the environment asks for.

use crate::project::{Outcome, Project};

fn project() -> Project {
    let project = Project::new();
    project.write("twice.cu", "__global__ void twice(const float* input, float* output) { *output = 2 * *input; }");
    let script = "function twice(inputs, outputs)
        outputs.output = cuda.empty({1}, cuda.float)
        return cuda.kernel{args = {cuda.array(inputs.input), cuda.array(outputs.output)}, grid = {1}, block = {1}}
    end";
    project.write("twice.cu.lua", script);
    (0..2).for_each(|frame| project.write_floats(&format!("in{frame}.npy"), "1,", &[frame as f32 + 4.0]));
    project
}

const RUN: &str = "run twice.cu --buffer input=in#.npy --output output=out.npy --frames 2";

#[test]
fn a_run_is_dumped_and_a_check_is_not() {
    let project = project();
    Outcome::of(project.command("check twice.cu --buffer input=in0.npy").env("SPG_DUMP", "dump")).expect(0, &[]);
    assert!(!project.names().iter().any(|name| name.starts_with("dump")));
    Outcome::of(project.command(RUN).env("SPG_DUMP", "dump")).expect(0, &[]);
    assert_eq!(project.numbers("dump/twice/output.000000.npy"), [8.0]);
    assert_eq!(project.numbers("dump/twice/output.000001.npy"), [10.0]);
}

/// A tool as NVTX loads one. It takes the callbacks of the core module, and prints the ranges as brackets.
const PROFILER: &str = r#"
#include <stdio.h>
typedef void (*Callback)(void);
struct Tables { size_t size; int (*get)(int module, Callback*** table, unsigned* length); };
enum { CALLBACKS = 1, CORE = 1, RANGE_PUSH_A = 9, RANGE_POP = 11 };
static int push(const char* name) { return fprintf(stderr, "[%s", name); }
static int pop(void) { return fprintf(stderr, "]"); }
int InitializeInjectionNvtx2(const struct Tables* (*exported)(unsigned)) {
    Callback** table;
    unsigned length;
    exported(CALLBACKS)->get(CORE, &table, &length);
    *table[RANGE_PUSH_A] = (Callback)push;
    *table[RANGE_POP] = (Callback)pop;
    return 1;
}"#;

#[test]
#[cfg(target_os = "linux")]
fn a_profiler_gets_a_range_for_each_frame_and_node() {
    let project = project();
    project.write("profiler.c", PROFILER);
    let mut compiler = std::process::Command::new("cc");
    assert!(
        compiler
            .args(["-shared", "-fPIC", "-o", "profiler.so", "profiler.c"])
            .current_dir(project.path(""))
            .status()
            .unwrap()
            .success()
    );
    let mut run = project.command(&format!("{RUN} --device cpu"));
    Outcome::of(run.env("NVTX_INJECTION64_PATH", project.path("profiler.so"))).expect(0, &["[spg frame[twice]]"]);
}
