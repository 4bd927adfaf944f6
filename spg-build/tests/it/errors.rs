//! Messages for sources and tools that do not work.

use std::error::Error;
use std::io;

use spg_abi::Location;
use spg_build::tools::Tool;

use crate::support::{Project, compile};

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
    project.write("k.cu", "#include <cufft_absent.h>\n");
    let error = project.error("k.cu");
    assert!(error.contains("help: this nvcc comes without the cufft headers: set SPG_NVCC"), "{error}");
    project.write("k.cu", "#include <curand_absent.h>\n");
    assert!(project.error("k.cu").contains("help: this nvcc comes without cuRAND's headers: `spg setup` adds them"));
}

#[test]
fn a_missing_header_or_module_names_the_option() {
    let project = Project::new();
    for (name, text) in [("a.cu", "#include \"x.h\""), ("b.slang", "#include \"x.h\""), ("c.slang", "import x;")] {
        project.write(name, format!("{text}\n[numthreads(1, 1, 1)] void k() {{}}"));
        let error = project.error(name);
        assert!(error.contains("help: name the folder that holds that file with `-I DIR`"), "{error}");
    }
}

#[test]
fn a_file_that_gives_no_kernel_says_why() {
    let warnings = |source: &str| compile(source).warnings.join("\n");
    let template = "namespace fx {\ntemplate <class T> __global__ void scale(T* p) {} }\n";
    assert!(warnings(template).contains("k.cu:2: the template `fx::scale` has no instance"));
    assert!(warnings(&format!("{template}__global__ void other() {{}}")).contains("`fx::scale` has no instance"));
    assert_eq!(warnings(&format!("{template}template __global__ void fx::scale(int*);")), "");
    assert!(warnings("#ifdef FAST\n__global__ void k() {}\n#endif").contains("`#if` leaves it no kernel for sm_"));
    assert_eq!(warnings("__device__ int helper() { return 1; }"), "");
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
    let nvcc = project.script("nvcc", "echo 'Cuda compilation tools, release 12.4, V12.4.131'");
    let slangc = project.script("slangc", "echo v2026.6-1-gabcdef >&2");
    assert_eq!(Tool::Nvcc.version(&nvcc).unwrap(), "12.4.131");
    assert_eq!(Tool::Slangc.version(&slangc).unwrap(), "2026.6.0");
}

#[test]
fn location_help_and_cause_are_data() {
    let project = Project::new();
    let cases = [
        ("a (1).cu", "\ntexture<float, 2> image;", 2),
        ("b.cu", "\n\n#include <absent.h>", 3),
        ("c.slang", "\n[numthreads(1, 1, 1)] void k() { oops(); }", 2),
        ("d.ptx", "nonsense", 0),
    ];
    for (name, text, line) in cases {
        let file = project.write(name, text).display().to_string();
        let error = project.compile(name).unwrap_err();
        assert_eq!(error.problems()[0].location, Some(Location { file, line }), "{error}");
    }
    let error = project.compile("a (1).cu").unwrap_err();
    let [problem] = error.problems() else { panic!("{error}") };
    assert!(problem.help.as_ref().unwrap().starts_with("CUDA 12 removed") && !problem.message.contains("help:"));

    let error = project.compile("absent.cu").unwrap_err();
    let cause: &io::Error = error.source().unwrap().downcast_ref().unwrap();
    assert_eq!(cause.kind(), io::ErrorKind::NotFound);
}
