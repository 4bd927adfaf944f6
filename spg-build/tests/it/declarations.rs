//! Names, types and comments of CUDA kernels. The offsets were worked out from the C++ layout rules.

use std::sync::LazyLock;

use spg_abi::{Scalar, Type};
use spg_build::internal::Compiled;

use crate::support::{Project, compile, kernel, layout, names, pointee};

static COMPILED: LazyLock<Compiled> = LazyLock::new(|| {
    let project = Project::new();
    project.write("k.cu", include_str!("declarations.cu"));
    project.write("declarations.cuh", include_str!("declarations.cuh"));
    project.compile("k.cu").unwrap()
});

fn layout_of(name: &str) -> String {
    layout(kernel(&COMPILED, name)).join(", ")
}

#[test]
fn every_kernel_has_its_name_as_written() {
    let mut found = names(&COMPILED);
    found.sort_unstable();
    let expected = [
        "documented",
        "file_local",
        "filters::blur(float*)",
        "filters::blur(int*)",
        "filters::unmangled",
        "from_macro",
        "guarded",
        "hidden",
        "in_header",
        "numbers",
        "padding",
        "pointers",
        "records",
        "scale<float, Mode::Fast, 4>",
        "scale<short, Mode::Off, 1>",
        "variadic<int, float>",
    ];
    assert_eq!(found, expected);
    assert_eq!(kernel(&COMPILED, "unmangled").symbol, "unmangled");
    assert_eq!(kernel(&COMPILED, "filters::blur(int*)").symbol, "_ZN7filters4blurEPi");
    assert_eq!(layout_of("filters::blur(int*)"), "named_later@0: int*");
    assert_eq!(layout_of("from_macro"), "out@0: double*, value@8: double");
    assert_eq!(layout_of("guarded"), "r@0: float");
    assert!(kernel(&COMPILED, "in_header").location.to_string().ends_with("declarations.cuh:9"));
}

#[test]
fn padding_follows_the_compiler() {
    assert_eq!(
        layout_of("padding"),
        "parameter 1@0: int*, parameter 2@8: short, packed.a@12: float3, packed.b@24: uint, \
         flags.a@32: bool, flags.b@33: bool, flags.c@36: uint, last@49: char"
    );
    assert_eq!(kernel(&COMPILED, "padding").data_size, 50);
}

#[test]
fn records_are_flattened_or_opaque() {
    assert_eq!(
        layout_of("records"),
        "d.x@0: float, d.c@4: char, d.s@8: short, d.grid@12: int[3][2], d.inner.u@36: int, d.inner.v@40: int, \
         d.i@44: Derived::i, d.flat@48: int, bits@52: Bits, box.low@56: double, box.high@64: double, \
         scene.maps[0]@72: cudaTextureObject_t, scene.maps[1]@80: cudaTextureObject_t, scene.weights@88: float*, \
         scene.target@96: cudaSurfaceObject_t"
    );
    assert_eq!(kernel(&COMPILED, "records").params[1].ty, Type::Opaque { name: "Bits".into(), size: 4 });
}

#[test]
fn numbers_vectors_and_enums() {
    assert_eq!(
        layout_of("numbers"),
        "h@0: half, pair@4: half2, n@8: uint64, size@16: uint3, color@32: float4, big@48: int64, \
         mode@56: Mode, sign@60: Sign"
    );
    let enumeration = |index: usize| match &kernel(&COMPILED, "numbers").params[index].ty {
        Type::Enum(it) => (it.scalar, it.variants.clone()),
        other => panic!("{other}"),
    };
    assert_eq!(enumeration(6), (Scalar::Uchar, vec![("Off".into(), 0), ("Fast".into(), 200)]));
    assert_eq!(enumeration(7), (Scalar::Int, vec![("Minus".into(), -1), ("Zero".into(), 0)]));
}

#[test]
fn pointees_are_described_where_they_are_known() {
    let pointers = kernel(&COMPILED, "pointers");
    let found = [0, 1, 2, 3, 4].map(|index| pointee(pointers, index).map(|ty| format!("{ty} of {}", ty.size())));
    let expected = [Some("Box<short> of 4"), None, Some("float[4] of 16"), Some("Node of 16"), None];
    assert_eq!(found.each_ref().map(Option::as_deref), expected);
}

#[test]
fn template_instances_have_their_own_types() {
    assert_eq!(
        layout_of("scale<short, Mode::Off, 1>"),
        "in@0: short*, range.low@8: short, range.high@10: short, map@16: cudaTextureObject_t, out@24: int*"
    );
    let explicit = kernel(&COMPILED, "scale<float, Mode::Fast, 4>");
    assert_eq!((&*explicit.docs, &*explicit.params[0].declaration), ("Scales.", "const float* in"));
    assert_eq!(layout_of("variadic<int, float>"), "args_0@0: int, args_1@4: float");
}

#[test]
fn comments_become_docs() {
    let documented = kernel(&COMPILED, "documented");
    assert_eq!(documented.docs, "Fades a picture.\n\nTwice as fast now.");
    assert_eq!(documented.max_threads, Some(128));
    let params: Vec<_> = documented.params.iter().map(|it| (&*it.declaration, &*it.docs, it.location.line)).collect();
    let expected = [
        ("const float* __restrict__ in", "The source.", 44),
        ("int type", "Pixels in a row.", 46),
        ("float amount", "How much, from 0 to 1.", 46),
        ("int plain", "Left alone.", 46),
    ];
    assert_eq!(params, expected);
}

#[test]
fn constants_are_listed_unless_they_are_const() {
    let mut found: Vec<_> =
        COMPILED.constants.iter().map(|it| format!("{} {} {}", it.field.ty, it.field.name, it.field.docs)).collect();
    found.sort();
    assert_eq!(found, ["Packed settings ", "float[9] filters::weights The taps."]);
}

#[test]
fn a_kernel_that_cannot_be_launched_is_left_out_with_a_warning() {
    let warnings: Vec<_> = COMPILED.warnings.iter().map(|warning| warning.split_once("k.cu:").unwrap().1).collect();
    let expected = [
        "74: `callback` cannot be launched, since `call` holds a pointer to a function or member; pass an enum and \
         switch on it in the kernel",
        "76: `overlapping` cannot be launched, since `e` has a pointer or handle in `Either`, which is not a plain \
         struct; pass that as a parameter of its own",
        "65: the template `never_instantiated` has no instance, so it cannot be launched; add one, as in \
         `template __global__ void never_instantiated<…>(…);`",
    ];
    assert_eq!(warnings, expected);
}

#[test]
fn where_libclang_and_nvcc_disagree_the_ptx_wins() {
    let compiled = compile(
        "#ifdef __clang__\ntypedef float Real;\n#else\ntypedef double Real;\n#endif
        __global__ void differs(Real r) {}
        __global__ void agrees(int i) {}",
    );
    assert_eq!(layout(kernel(&compiled, "differs")), ["parameter 1@0: double"]);
    assert_eq!(layout(kernel(&compiled, "agrees")), ["i@0: int"]);
    assert!(compiled.warnings[0].contains("`r` is `float` to libclang but `.param .f64"), "{:?}", compiled.warnings);
}

#[test]
fn the_kernels_of_cub_do_not_show() {
    let compiled = compile(
        "#include <cub/util_device.cuh>
        #include <cub/warp/warp_reduce.cuh>
        __global__ void sum(const float* in, float* out, cuda::std::uint32_t n) {
            __shared__ cub::WarpReduce<float>::TempStorage storage;
            *out = cub::WarpReduce<float>(storage).Sum(in[threadIdx.x]);
        }",
    );
    assert_eq!((names(&compiled), &compiled.warnings), (vec!["sum"], &vec![]));
    assert_eq!(layout(kernel(&compiled, "sum")), ["in@0: float*", "out@8: float*", "n@16: uint"]);
}

#[test]
fn what_nvcc_declares_unasked_is_known_and_nothing_more() {
    let compiled = compile(
        "typedef unsigned long long uint64_t, CUdeviceptr;
        struct Ring { float taps[int(2 * M_PI)]; };
        __global__ void k(std::size_t n, uint64_t seed, Ring ring, CUdeviceptr address) {}",
    );
    let expected = ["n@0: uint64", "seed@8: uint64", "ring.taps@16: float[6]", "address@40: void*"];
    assert_eq!(layout(kernel(&compiled, "k")), expected);
}

#[test]
fn a_type_that_doubles_at_every_level_is_not_expanded() {
    let levels: String = (0..30).map(|level| format!("struct S{} {{ S{level} a, b; }};\n", level + 1)).collect();
    let compiled = compile(&format!("struct S0 {{ char c; }};\n{levels}__global__ void k(S30* deep, S20* wide) {{}}"));
    assert_eq!([0, 1].map(|param| pointee(kernel(&compiled, "k"), param)), [None, None]);
}
