//! Numeric constants that must be left out. The test package holds the values to what a kernel computes.

use crate::support::Project;

fn names(project: &Project, file: &str, source: &str) -> Vec<String> {
    project.write(file, source);
    project.compile(file).unwrap().numbers.into_iter().map(|constant| constant.name).collect()
}

#[test]
fn what_depends_on_the_gpu_or_can_change_is_no_constant() {
    let mut project = Project::new();
    project.options.architectures = vec!["80".into(), "90".into()];
    let source = "
        #if __CUDA_ARCH__ >= 900
        #define TILE 32
        #else
        #define TILE 16
        #endif
        #define SET gain
        constexpr int AREA = TILE * TILE, KEPT = 1;
        __constant__ float gain = 2;
        __device__ int counter = 3;
        template <int N> struct Sized { static const int LENGTH = N; };
        __global__ void fill(int* out) { constexpr int LOCAL = 4; *out = AREA + LOCAL; }";
    assert_eq!(names(&project, "k.cu", source), ["KEPT"]);
}

#[test]
fn a_shader_has_the_constants_that_it_can_see_and_that_nothing_can_change() {
    let project = Project::new();
    project.write("parts.slang", "module parts; public static const int SHOWN = 1; static const int HIDDEN = 2;");
    let source = "
        import parts;
        [SpecializationConstant] const int chosen = 3;
        static const int TWICE = 2 * chosen;
        uniform int given;
        #define NEXT (given + 1)
        RWStructuredBuffer<int> output;
        [numthreads(1, 1, 1)] void fill() { output[0] = TWICE + NEXT; }";
    assert_eq!(names(&project, "k.slang", source), ["SHOWN"]);
}

#[test]
fn a_macro_that_opens_a_call_gives_its_neighbours_no_other_values() {
    let project = Project::new();
    let macros = "#define SAME(x) x\n#define A 1\n#define CALL SAME(\n#define B 2\n#define CLOSE )\n#define C 3\n";
    let shader = "RWStructuredBuffer<int> output; [numthreads(1, 1, 1)] void fill() { output[0] = 0; }";
    for (file, kernel) in [("k.cu", "__global__ void fill() {}"), ("k.slang", shader)] {
        project.write(file, format!("{macros}{kernel}"));
        let numbers = project.compile(file).unwrap().numbers;
        let shown: Vec<_> = numbers.iter().map(|constant| format!("{}={}", constant.name, constant.value())).collect();
        assert_eq!(shown, ["A=1", "B=2", "C=3"], "{file}");
    }
}
