//! Kernels that were written for another compiler or another way of launching.

use crate::support::{Project, compile, kernel, layout, names, pointee, uses};

#[test]
fn names_of_the_hosts_headers_may_be_declared_again() {
    let compiled = compile(
        r#"typedef long long int64_t;
        typedef unsigned char uint;
        __constant__ float gamma = 2.2f, y1[2];
        __device__ const float M_PI = 3.14f;
        enum Mode { index, time };
        __device__ float random() { return 4; }
        extern "C" __global__ void div(int64_t big, uint small, Mode mode) {}
        extern "C" __global__ void select(float* out) { *out = sinf(gamma) * M_PI + random() + y1[1]; }"#,
    );
    assert_eq!(compiled.warnings, [""; 0]);
    assert_eq!(names(&compiled), ["div", "select"]);
    assert_eq!(layout(kernel(&compiled, "div")), ["big@0: int64", "small@8: uchar", "mode@12: Mode"]);
    let constants: Vec<_> = compiled.constants.iter().map(|constant| &constant.field.name).collect();
    assert_eq!(constants, ["gamma", "y1"]);
}

#[test]
fn so_may_their_macros_and_their_functions_may_name_types() {
    let compiled = compile(
        "#define M_PI 3.14159f
        enum Order { LITTLE_ENDIAN, BIG_ENDIAN };
        constexpr float HUGE_VAL = INFINITY, M_E = 2.7f;
        struct random { unsigned state; };
        __device__ float gamma(float x) { return x * x; }
        __device__ int ffs(int x) { return 7; }
        __global__ void k(random seed, Order unix, float* out) {
            random copy = seed;
            *out = gamma(2.0) + ffs(copy.state) + M_PI + M_E + HUGE_VAL + (unix == BIG_ENDIAN);
        }",
    );
    assert_eq!(compiled.warnings, [""; 0]);
    assert_eq!(layout(kernel(&compiled, "k"))[..2], ["seed.state@0: uint", "unix@4: Order"]);
}

#[test]
fn a_macro_of_the_users_that_is_defined_again_still_draws_a_warning() {
    let mut project = Project::new();
    project.options.defines = vec![("GIVEN".into(), "1".into())];
    project.write("k.cu", "#define GIVEN 2\n#define OWN 1\n#define OWN 2\n__global__ void k() {}");
    let warnings = project.compile("k.cu").unwrap().warnings.concat();
    assert!(warnings.contains("k.cu:1") && warnings.contains("k.cu:3"), "{warnings}");
}

#[test]
fn the_users_macros_neither_rewrite_the_headers_nor_lose_to_them() {
    let mut project = Project::new();
    let defines = [("T", "float"), ("width", "4"), ("BYTE_ORDER", "2"), ("size(x)", "x"), ("A", "\\"), ("NDEBUG", "1")];
    project.options.defines = defines.map(|(name, value)| (name.into(), value.into())).into();
    project.write(
        "k.cu",
        "#include <assert.h>
        static_assert(BYTE_ORDER == 2, \"\");
        struct Row { T values[width * size(BYTE_ORDER)]; };
        __global__ void k(Row row, T last) { assert(undeclared); }",
    );
    let compiled = project.compile("k.cu").unwrap();
    assert_eq!(compiled.warnings, [""; 0]);
    assert_eq!(layout(kernel(&compiled, "k")).last().unwrap(), "last@32: float");

    project.options.defines = vec![("LEVEL".into(), "1.5".into())];
    project.write("k.cu", "#if LEVEL\n#endif");
    let error = project.error("k.cu");
    assert!(error.contains("<command-line>:1") && !error.contains("defines.h"), "{error}");
}

#[test]
fn a_macro_of_the_users_may_test_the_architecture() {
    let mut project = Project::new();
    project.options.architectures = vec!["90".into()];
    project.options.defines = vec![("IS_NEW".into(), "(__CUDA_ARCH__ >= 800)".into())];
    project.write("k.cu", "#if IS_NEW\n__global__ void k() {}\n#endif");
    assert_eq!(names(&project.compile("k.cu").unwrap()), ["k"]);
}

#[test]
fn a_macro_in_pragma_unroll_gets_a_hint() {
    let project = Project::new();
    project.write("k.cu", "#define N 4\n__global__ void k(int* p) {\n  #pragma unroll N\nwhile (*p) *p++ = 0; }");
    assert!(project.error("k.cu").contains("help: nvcc expands no macro"));
}

#[test]
fn a_clash_hides_no_other_error() {
    let project = Project::new();
    project.write("k.cu", "__constant__ float time;\n__global__ void k() { oops(); }");
    let error = project.error("k.cu");
    assert!(error.contains("k.cu(2): error: identifier \"oops\"") && !error.contains("k.cu(1)"), "{error}");
    project.write("k.cu", "__device__ int x;\n__device__ float x;\n__global__ void k(float2 p) { p.x = 1; }");
    let error = project.error("k.cu");
    assert!(error.contains("k.cu(2): error: variable \"x\" has already") && !error.contains("spg_host"), "{error}");
}

#[test]
fn at_run_time_a_union_of_like_members_is_its_first_and_bfloat16_is_a_number() {
    let mut project = Project::new();
    project.write(
        "k.cu",
        "#include <cuda_bf16.h>
        struct Point { union { float x, r; }; union { float y, g; }; };
        struct Pair { union { struct { int a, b; }; int both[2]; }; };
        union Bits { float value; int bits; };
        union Short { float one; float two[2]; };
        __global__ void k(Point p, Pair q, Bits b, Short s, __nv_bfloat162* h) {}",
    );
    let generated = layout(kernel(&project.compile("k.cu").unwrap(), "k"));
    assert!(generated[0].starts_with("p.x@0: Point::"), "{generated:?}");

    project.options.for_run_time = true;
    let compiled = project.compile("k.cu").unwrap();
    let k = kernel(&compiled, "k");
    let expected = ["p.x@0: float", "p.y@4: float", "q.a@8: int", "q.b@12: int", "b@16: Bits", "s@20: Short"];
    assert_eq!(layout(k)[..6], expected);
    assert_eq!(pointee(k, 4).unwrap().to_string(), "bfloat162");
}

#[test]
fn a_pointer_that_is_used_as_a_handle_is_one() {
    let compiled = compile(
        "__global__ void k(const void* from, void* to, void* plain) {
            surf2Dwrite(tex2D<float>((cudaTextureObject_t)from, 0, 0), (cudaSurfaceObject_t)to, 0, 0);
            *(int*)plain = 1;
        }",
    );
    assert_eq!(uses(kernel(&compiled, "k")), ["from: Tex2D Float", "to: Tex2D written", "plain: written"]);
}

#[test]
fn grid_sync_and_growing_stacks_are_found_through_calls() {
    let compiled = compile(
        "#include <cooperative_groups.h>
        using namespace cooperative_groups;
        __device__ __noinline__ void wait() { this_grid().sync(); }
        __global__ void waits() { wait(); }
        __global__ void ranks(int* p) { p[this_grid().thread_rank()] = this_grid().is_valid(); if (*p) __trap(); }
        __device__ __noinline__ int odd(int n);
        __device__ __noinline__ int even(int n) { return n ? odd(n - 1) % 5 + n : 1; }
        __device__ __noinline__ int odd(int n) { return n ? even(n - 1) % 7 + n : 0; }
        __global__ void mutual(int* p) { *p = even(*p); }
        __device__ __noinline__ int leaf(int n) { return n + 1; }
        __device__ __noinline__ int branch(int n) { return leaf(n) * leaf(n * 3); }
        __device__ int (*table[])(int) = { leaf, branch };
        __global__ void indirect(int* p) { *p = table[*p](leaf(*p)); }
        __global__ void allocates(int* p) { volatile int* q = (int*)alloca(*p); q[p[1]] = 1; *p = q[p[2]]; }",
    );
    let having = |has: fn(&spg_abi::Interface) -> bool| -> Vec<_> {
        names(&compiled).into_iter().filter(|name| has(kernel(&compiled, name))).collect()
    };
    assert_eq!(having(|kernel| kernel.grid_sync.is_some()), ["waits"]);
    assert_eq!(having(|kernel| kernel.stack_grows), ["mutual", "allocates"]);
    let warning = &kernel(&compiled, "waits").warnings[0];
    assert!(warning.location.line == 3 && warning.message.contains("cooperative launch"), "{warning:?}");
}
