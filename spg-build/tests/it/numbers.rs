//! Numeric constants that must be left out. The test package holds the values to what a kernel computes.

use crate::support::Project;

fn names(project: &Project, file: &str, source: &str) -> Vec<String> {
    project.write(file, source);
    project.compile(file).unwrap().numbers.into_iter().map(|constant| constant.name).collect()
}

fn values(project: &Project, file: &str, source: &str) -> Vec<String> {
    project.write(file, source);
    let numbers = project.compile(file).unwrap().numbers;
    numbers.iter().map(|constant| format!("{}={}", constant.name, constant.value())).collect()
}

const KERNEL: &str = "__global__ void fill() {}";
const SHADER: &str = "RWStructuredBuffer<int> output; [numthreads(1, 1, 1)] void fill() { output[0] = 0; }";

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
    for (file, kernel) in [("k.cu", KERNEL), ("k.slang", SHADER)] {
        assert_eq!(values(&project, file, &format!("{macros}{kernel}")), ["A=1", "B=2", "C=3"], "{file}");
    }
}

#[test]
fn a_member_that_is_defined_outside_its_class_keeps_its_name() {
    let source = "
        struct Limits { static const int MOST; };
        const int Limits::MOST = 7;
        constexpr int MOST = 2;
        template <int N> struct Tile { static const int SIDE; };
        template <int N> const int Tile<N>::SIDE = 4;
        template <> const int Tile<1>::SIDE = 8;
        template <> struct Tile<2> { static const int SIDE = 16; };";
    assert_eq!(values(&Project::new(), "k.cu", &format!("{source}{KERNEL}")), ["Limits::MOST=7", "MOST=2"]);
}

#[test]
fn no_value_is_one_that_only_the_reader_of_the_file_sees() {
    let mut project = Project::new();
    project.options.nvcc_flags = vec!["-Xcompiler=-fPIC,-DTILE=8".into()];
    let source = "
        #ifndef TILE
        #define TILE 16
        #endif
        #ifdef __clang__
        #define STEP 1
        #else
        #define STEP 2
        #endif
        constexpr bool IS_MODERN = __GNUC__ > 4;
        #define HERE __LINE__
        #define NEXT __COUNTER__\n";
    assert_eq!(values(&project, "k.cu", &format!("{source}{KERNEL}")), ["TILE=8"]);
    assert_eq!(values(&project, "k.slang", &format!("#define HERE __LINE__\n#define end 3\n{SHADER}")), ["end=3"]);
}

#[test]
fn what_slangc_fails_on_takes_no_other_constant_with_it() {
    let source = "
        #define FIRST 1
        #define UNCHOSEN (Tile::SIDE + 1)
        struct Tile<let N : int> { static const int SIDE = N; };
        static const int LAST = 2;";
    assert_eq!(values(&Project::new(), "k.slang", &format!("{source}{SHADER}")), ["FIRST=1", "LAST=2"]);
}
