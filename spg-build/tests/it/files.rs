//! Files and paths as people have them.

use spg_build::tools::Tool;

use crate::support::{Project, installed, kernel, layout};

#[test]
fn line_ends_byte_order_marks_and_latin_1_change_nothing() {
    let project = Project::new();
    project.write("SIZE.H", b"\xEF\xBB\xBF// \xB5m\r\ntypedef short Size;\r\n");
    project.write(
        "K.CU",
        b"// Caf\xE9.\r\n__global__ void first() {}\r\n#include \"SIZE.H\"\r\n\
          __global__ void k(Size size, // In \xB5m.\r\n  float x) {}\r\n",
    );
    let compiled = project.compile("K.CU").unwrap();
    assert_eq!(kernel(&compiled, "first").docs, "Café.");
    let k = kernel(&compiled, "k");
    assert_eq!(layout(k), ["size@0: short", "x@4: float"]);
    assert_eq!((&*k.params[0].docs, k.params[1].location.line), ("In µm.", 5));
}

#[test]
fn paths_and_defines_stay_text() {
    let mut project = Project::new();
    let odd = "a b,$HOME `false` \"é日' #\\;";
    let source = project.write(
        format!("{odd}/$(false) k.cu"),
        "#include <pair.h>
        static_assert(sizeof(TEXT) == 12 && TEXT[0] == '$', \"\");
        __global__ void k(PAIR pair, cudaSurfaceObject_t s) { surf1Dwrite(1, s, threadIdx.x); }",
    );
    let header = project.write(format!("include {odd}/pair.h"), "template <class A, class B> struct P { A a; B b; };");
    project.options.include_paths = vec![header.parent().unwrap().into()];
    project.options.defines = vec![("PAIR".into(), "P<char, int>".into()), ("TEXT".into(), r#""$HOME `x` \\""#.into())];
    let toolkit = installed(Tool::Nvcc).ancestors().nth(2).unwrap().to_owned();
    std::os::unix::fs::symlink(toolkit, project.path("cuda $HOME")).unwrap();
    project.options.nvcc = Some(project.path("cuda $HOME/bin/nvcc"));

    let compiled = project.compile(&source).unwrap();
    let k = kernel(&compiled, "k");
    assert_eq!(layout(k)[..2], ["pair.a@0: char", "pair.b@4: int"]);
    assert_eq!([&k.location.file, &k.warnings[0].location.file], [source.to_str().unwrap(); 2]);
    assert_eq!(compiled.dependencies, [source, header]);
}

#[test]
fn flags_reach_both_nvcc_and_libclang() {
    let mut project = Project::new();
    project.write("extra/real.h", "typedef REAL Real;");
    project.write("k.cu", "#include <real.h>\nstruct S { Real r; };\n__global__ void k(S s) {}");
    let include = project.path("extra").display().to_string();
    project.options.nvcc_flags =
        ["-DREAL=float", "-I", &include, "--use_fast_math", "-std=c++20"].map(String::from).into();
    assert_eq!(layout(kernel(&project.compile("k.cu").unwrap(), "k")), ["s.r@0: float"]);
}
