//! Which GPUs code is made for, and at what cost.

use spg_abi::Code;
use spg_build::internal::Compiled;
use spg_build::tools::Tool;

use crate::support::{Project, kernel, names, uses};

fn project(architectures: &[&str]) -> Project {
    let mut project = Project::new();
    project.options.nvcc = Some(project.watched(Tool::Nvcc));
    project.options.architectures = architectures.iter().map(|name| name.to_string()).collect();
    project
}

/// The architecture of the PTX, and those of the machine code.
fn targets(compiled: &Compiled) -> (u32, Vec<u32>) {
    let Code::Cuda { ptx, architectures, .. } = &*compiled.entries[0].code else { panic!() };
    (spg_ptx::parse(ptx).unwrap().target[3..].parse().unwrap(), architectures.to_vec())
}

#[test]
fn one_front_end_serves_every_architecture() {
    let project = project(&["sm_90", "8.6"]);
    project.write("k.cu", "__global__ void k(int* p) {\n#ifdef __CUDA_ARCH__\n*p = 1;\n#endif\n}");
    let (ptx, machine_code) = targets(&project.compile("k.cu").unwrap());
    assert!(ptx <= 75);
    // CUDA 12's oldest PTX is too old to make these from.
    assert_eq!((machine_code, project.front_ends()), (vec![86, 90], if ptx < 70 { 2 } else { 1 }));
}

#[test]
fn code_that_asks_for_the_architecture_is_compiled_and_read_for_each() {
    let project = project(&["90"]);
    project.write("k.cu", "__global__ void k(int* p) {\n#if __CUDA_ARCH__ >= 900\n*p = 1;\n#endif\n}");
    assert_eq!(uses(kernel(&project.compile("k.cu").unwrap(), "k")), ["p: written"]);
    assert_eq!(project.front_ends(), 2);
}

#[test]
fn the_code_for_each_architecture_has_the_same_symbols_and_parameters() {
    let project = project(&["90"]);
    project.write(
        "k.cu",
        "static __constant__ int c; namespace { __global__ void k(int* p) { *p = c + __CUDA_ARCH__; } }",
    );
    let compiled = project.compile("k.cu").unwrap();
    let Code::Cuda { binary, .. } = &*compiled.entries[0].code else { panic!() };
    for symbol in [&kernel(&compiled, "k").symbol, &compiled.constants[0].symbol] {
        assert!(String::from_utf8_lossy(binary).contains(&format!("\0{symbol}\0")), "{symbol}");
    }

    project.write("k.cu", "struct S { char bytes[__CUDA_ARCH__]; };\n__global__ void k(S s) {}");
    assert!(project.error("k.cu").contains("k.cu:2: `k` is not declared alike for sm_"));
}

#[test]
fn a_newer_feature_raises_the_ptx_or_names_the_setting() {
    let mut project = project(&["90"]);
    project.write("k.cu", "__global__ void k(unsigned* p) { *p = __reduce_add_sync(~0u, *p); }");
    assert_eq!(targets(&project.compile("k.cu").unwrap()), (80, vec![90]));

    project.options.architectures = vec!["75".into()];
    let advice = "help: this was compiled for sm_75; if it needs a newer GPU, name that in SPG_CUDA_ARCH";
    assert!(project.error("k.cu").ends_with(advice));
    project.write("k.cu", "__global__ void k(int* p) {\n asm(\"redux.sync.add.s32 %0, %0, 1;\" : \"+r\"(*p)); }");
    let error = project.error("k.cu");
    assert!(error.contains("k.cu:2: ptxas error") && error.ends_with(advice), "{error}");
}

#[test]
fn an_unknown_architecture_is_refused() {
    for (name, start) in [("hopper", "`hopper` is not a CUDA architecture\n"), ("35", "nvcc 1")] {
        let project = project(&[name]);
        project.write("k.cu", "");
        let error = project.error("k.cu");
        assert!(error.starts_with(start) && error.contains("SPG_CUDA_ARCH"), "{error}");
    }
}

#[test]
fn a_tile_larger_than_a_warp_gets_an_architecture_that_has_memory_for_it() {
    let mut project = project(&["90"]);
    project.write(
        "k.cu",
        "#include <cooperative_groups.h>
        using namespace cooperative_groups;
        __global__ void k(int* p) { p[threadIdx.x] = tiled_partition<SIZE>(this_thread_block()).any(*p); }",
    );
    project.options.defines = vec![("SIZE".into(), "32".into())];
    assert!(targets(&project.compile("k.cu").unwrap()).0 <= 75);
    project.options.defines = vec![("SIZE".into(), "64".into())];
    assert_eq!(targets(&project.compile("k.cu").unwrap()), (80, vec![90]));
    project.options.architectures = vec!["75".into()];
    assert!(project.error("k.cu").contains("help: pass a `__shared__ block_tile_memory`"));
}

#[test]
fn kernels_and_constants_behind_the_architecture_exist() {
    let project = project(&["80", "90"]);
    project.write(
        "k.cu",
        "#if __CUDA_ARCH__ >= 900
        __constant__ short gain;
        __global__ void hopper(float* out) { *out = gain; }
        #elif __CUDA_ARCH__ >= 800
        __global__ void ampere(int count) {}
        #endif
        __global__ void everywhere() {}",
    );
    let compiled = project.compile("k.cu").unwrap();
    assert_eq!(names(&compiled), ["everywhere", "ampere", "hopper"]);
    assert_eq!(uses(kernel(&compiled, "hopper")), ["out: written"]);
    assert_eq!(compiled.constants[0].field.name, "gain");
    assert_eq!(project.compile("k.cu").unwrap(), compiled);
}

/// Fusion and guards need it.
#[test]
fn the_ptx_behind_each_machine_code_is_kept() {
    let project = project(&["90"]);
    project.write("k.cu", "#include <cuda_bf16.h>\n__global__ void k(__nv_bfloat16* p) { *p += *p; }");
    let compiled = project.compile("k.cu").unwrap();
    let spg_abi::Code::Cuda { newer_ptx, .. } = &*compiled.entries[0].code else { panic!("it is CUDA") };
    assert!(matches!(&newer_ptx[..], [ptx] if ptx.contains(".target sm_90")));
}
