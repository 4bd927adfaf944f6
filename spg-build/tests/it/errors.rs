//! Messages for sources and tools that do not work.

use spg_build::internal::{Options, Tool, Version};

use crate::support::Project;

#[test]
fn the_compilers_own_message_is_kept() {
    let project = Project::new();
    project.write("k.cu", "#include \"a.cuh\"\n");
    project.write("a.cuh", "\n__device__ int f() { return oops; }\n");
    let error = project.error("k.cu");
    assert!(error.starts_with("cannot compile k.cu\na.cuh(2): error: identifier \"oops\" is undefined\n"), "{error}");
    assert!(error.ends_with('^'), "{error}");

    project.write("k.cu", "#include \"absent.cuh\"\n");
    let error = project.error("k.cu");
    assert!(error.starts_with("cannot compile k.cu\nk.cu:1:10: fatal error: absent.cuh: No such file"), "{error}");
}

#[test]
fn texture_and_surface_references_get_a_hint() {
    let project = Project::new();
    for reference in ["texture<float, 2, cudaReadModeElementType> image;", "surface<void, 2> image;"] {
        project.write("k.cu", reference);
        let error = project.error("k.cu");
        assert!(error.contains("k.cu(1): error") && error.contains("help: CUDA 12 removed `texture<>`"), "{error}");
    }
}

#[test]
fn a_library_that_the_toolkit_lacks_gets_a_hint() {
    let project = Project::new();
    project.write("k.cu", "#include <curand_absent.h>\n");
    let error = project.error("k.cu");
    assert!(error.contains("help: this nvcc comes without the curand headers: set SPG_NVCC"), "{error}");
}

#[test]
fn bad_requests_are_refused_before_any_compiler_runs() {
    let mut project = Project::new();
    project.write("k.cu", "");
    assert!(project.error("k.txt").starts_with("k.txt is not a kernel\nhelp: a kernel's name ends in one of .cu, "));
    assert!(project.error("absent.cu").starts_with("cannot read absent.cu: "));
    project.options.nvcc_flags = vec!["-G".into()];
    assert!(project.error("k.cu").starts_with("nvcc cannot be given `-G`\n"));
    project.options.defines = vec![("A".into(), "1\n#error".into())];
    assert_eq!(project.error("k.cu"), "cannot define `A`: a macro must fit on one line");
}

#[test]
fn a_named_compiler_that_is_unusable_is_not_replaced() {
    let mut project = Project::new();
    project.write("k.cu", "");
    let old = project.script("old", "echo 'Cuda compilation tools, release 11.8, V11.8.89'");
    for (program, reason) in [(project.path("absent"), "cannot start absent: "), (old, "old is version 11.8.89, ")] {
        project.options.nvcc = Some(program);
        let error = project.error("k.cu");
        assert!(error.starts_with(&format!("SPG_NVCC names no usable nvcc: {reason}")), "{error}");
        assert!(error.ends_with("\nhelp: correct SPG_NVCC, or unset it and run `spg setup`"), "{error}");
    }
}

#[test]
fn versions_are_read_as_each_compiler_prints_them() {
    let project = Project::new();
    let options = Options {
        nvcc: Some(project.script("nvcc", "echo 'Cuda compilation tools, release 12.4, V12.4.131'")),
        slangc: Some(project.script("slangc", "echo v2025.6-1-gabcdef >&2")),
        ..project.options.clone()
    };
    assert_eq!(Tool::Nvcc.find(&options).unwrap().version, Version([12, 4, 131]));
    assert_eq!(Tool::Slangc.find(&options).unwrap().version, Version([2025, 6, 0]));
}
