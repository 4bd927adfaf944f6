//! What is a hit, and what must be a miss.

use spg_abi::Code;
use spg_build::tools::Tool;

use crate::support::{Project, files_in, installed, kernel};

fn project() -> Project {
    let mut project = Project::new();
    project.options.nvcc = Some(project.watched(Tool::Nvcc));
    project.options.include_paths = vec![project.path("first"), project.path("second")];
    project.write("src/k.cu", "#include \"../shared/outer.h\"\n__global__ void k(Real r, Real* p) { *p = r; }");
    project.write("shared/outer.h", "#include \"inner.h\"");
    project.write("second/inner.h", "typedef float Real;");
    project
}

/// The type of the kernel's first parameter, and how often the front end ran.
fn build(project: &Project) -> (String, usize) {
    (kernel(&project.compile("src/k.cu").unwrap(), "k").params[0].ty.to_string(), project.front_ends())
}

#[test]
fn a_hit_starts_no_compiler_and_gives_the_same() {
    let project = project();
    let first = project.compile("src/k.cu").unwrap();
    project.starts();
    project.write("second/inner.h", "typedef float Real;");
    assert_eq!((project.compile("src/k.cu").unwrap(), project.starts()), (first, vec![]));
}

#[test]
fn headers_that_change_or_shadow_are_seen() {
    let project = project();
    assert_eq!(build(&project), ("float".into(), 1));
    project.write("second/inner.h", "typedef short Real;");
    assert_eq!(build(&project), ("short".into(), 1));
    project.write("first/inner.h", "typedef int Real;");
    assert_eq!(build(&project), ("int".into(), 1));
    project.write("shared/inner.h", "typedef double Real;");
    assert_eq!(build(&project), ("double".into(), 1));
    std::fs::remove_file(project.path("shared/inner.h")).unwrap();
    assert_eq!(build(&project), ("int".into(), 0));
}

#[test]
fn imported_modules_that_change_or_shadow_are_seen() {
    let mut project = Project::new();
    project.options.include_paths = vec![project.path("include")];
    project
        .write("k.slang", "import real_type;\n[numthreads(1, 1, 1)] [shader(\"compute\")] void k(uniform Real r) {}");
    for (module, real) in
        [("include/real_type.slang", "float"), ("include/real_type.slang", "int"), ("real_type.slang", "uint")]
    {
        project.write(module, format!("public typealias Real = {real};"));
        assert_eq!(kernel(&project.compile("k.slang").unwrap(), "k").params[0].ty.to_string(), real);
    }
}

#[test]
fn other_options_or_another_compiler_miss() {
    let mut project = project();
    build(&project);
    project.options.defines.push(("FAST".into(), "1".into()));
    assert_eq!(build(&project).1, 1);
    project.options.architectures.push("86".into());
    assert_eq!(build(&project).1, 1);
    let (watched, version) = (project.path("watched/nvcc"), "echo 'release 13.9, V13.9.1'");
    project.options.nvcc =
        Some(project.script("newer", &format!("[ $1 = --version ] && {version} || {watched:?} \"$@\"")));
    assert_eq!(build(&project).1, 1);
}

#[test]
fn a_source_saved_during_its_build_is_not_cached() {
    let mut project = project();
    let (nvcc, header) = (installed(Tool::Nvcc), project.path("second/inner.h"));
    let edit = format!("case \"$*\" in *-cubin*) echo 'typedef int Real;' > {header:?};; esac");
    project.options.nvcc = Some(project.script("editing", &format!("{edit}\nexec {nvcc:?} \"$@\"")));
    project.compile("src/k.cu").unwrap();
    project.options.nvcc = Some(project.path("watched/nvcc"));
    assert_eq!(build(&project), ("int".into(), 1));
}

#[test]
fn a_moved_cache_serves_moved_sources_with_no_compiler() {
    let (before, mut after) = (project(), project());
    before.compile("src/k.cu").unwrap();
    std::fs::rename(before.path("cache"), after.path("cache")).unwrap();
    drop(before);
    after.options.nvcc = Some(after.path("absent"));

    let compiled = after.compile("src/k.cu").unwrap();
    assert_eq!(compiled.dependencies, ["src/k.cu", "second/inner.h", "shared/outer.h"].map(|file| after.path(file)));
    let source = after.path("src/k.cu").display().to_string();
    assert_eq!(kernel(&compiled, "k").params[0].location.file, source);
    let Code::Cuda { ptx, .. } = &*compiled.entries[0].code else { panic!() };
    assert_eq!(spg_ptx::parse(ptx).unwrap().files[&1], source);

    after.write("second/inner.h", "typedef int Real;");
    assert!(after.error("src/k.cu").starts_with("SPG_NVCC names no usable nvcc"));
}

#[test]
fn a_damaged_or_unwritable_cache_is_only_a_miss() {
    let mut project = project();
    build(&project);
    for file in files_in(&project.path("cache")) {
        let mut bytes = std::fs::read(&file).unwrap();
        *bytes.last_mut().unwrap() ^= 1;
        std::fs::write(file, bytes).unwrap();
    }
    assert_eq!([build(&project).1, build(&project).1], [1, 0]);

    project.options.cache_dir = Some(project.write("file", "").join("cache"));
    assert_eq!(build(&project), ("float".into(), 1));
}

#[test]
fn builds_at_once_leave_one_whole_entry() {
    let project = project();
    std::thread::scope(|scope| (0..3).for_each(|_| drop(scope.spawn(|| project.compile("src/k.cu").unwrap()))));
    project.starts();
    assert_eq!(build(&project), ("float".into(), 0));
    assert_eq!(files_in(&project.path("cache/kernels")).len(), 1);
}
