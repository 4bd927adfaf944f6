//! Whole builds. Each is a process of its own, as under cargo: this test binary, started again.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use spg_build::tools::Tool;

use crate::support::{Project, files_in, installed};

const CUDA: &str = "__global__ void first(int* p) { *p = 1; }";
const SLANG: &str = "RWStructuredBuffer<int> p; [numthreads(1, 1, 1)] [shader(\"compute\")] void shade() { p[0] = 1; }";

pub(crate) struct Build {
    pub(crate) succeeded: bool,
    pub(crate) directives: String,
    pub(crate) report: String,
}

fn build_script() {
    let Some(file) = std::env::var_os("SPG_TEST_PREBUILT") else { return spg_build::compile("kernels") };
    let builder = spg_build::Builder::new().folder("kernels").shared_types().slang_on_cuda().prebuilt(file);
    std::env::var("SPG_TEST_DEFINE").into_iter().fold(builder, |builder, name| builder.define(name, 1)).compile();
}

fn command(project: &Project) -> Command {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["--exact", "build_script::only_what_changed_is_compiled", "--nocapture"]);
    command.current_dir(project.path("")).env("SPG_TEST_BUILD_SCRIPT", "1");
    command.env("OUT_DIR", project.path("out")).env("SPG_CACHE_DIR", project.path("cache"));
    command
}

pub(crate) fn build(project: &Project, variables: &[(&str, &OsStr)]) -> Build {
    let output = command(project).envs(variables.iter().copied()).output().unwrap();
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).replace(project.path("").to_str().unwrap(), "");
    Build { succeeded: output.status.success(), directives: text(&output.stdout), report: text(&output.stderr) }
}

/// The generated Rust, and when each of its files was written.
pub(crate) fn generated(project: &Project) -> (String, Vec<std::time::SystemTime>) {
    let files = files_in(&project.path("out")).into_iter().filter(|path| path.extension() == Some("rs".as_ref()));
    files.map(|file| (std::fs::read_to_string(&file).unwrap(), file.metadata().unwrap().modified().unwrap())).unzip()
}

#[test]
fn only_what_changed_is_compiled() {
    if std::env::var_os("SPG_TEST_BUILD_SCRIPT").is_some() {
        return build_script();
    }
    let project = Project::new();
    project.write("kernels/a.cu", CUDA);
    project.write("kernels/sub/b.CU", "#include \"../../headers/b.h\"");
    project.write("headers/b.h", CUDA);
    project.write("kernels/c.slang", SLANG);
    project.write("kernels/.#a.cu", "an editor's lock");
    std::os::unix::fs::symlink("..", project.path("kernels/sub/loop")).unwrap();
    let (nvcc, slangc) = (project.watched(Tool::Nvcc), project.watched(Tool::Slangc));
    let rebuild = || {
        let build = build(&project, &[("SPG_NVCC", nvcc.as_ref()), ("SPG_SLANGC", slangc.as_ref())]);
        assert!(build.succeeded, "{}", build.report);
        build.directives
    };

    let directives = rebuild();
    for watched in ["changed=kernels", "changed=headers/b.h", "changed=watched/nvcc", "env-changed=SPG_CUDA_ARCH"] {
        assert!(directives.contains(&format!("cargo::rerun-if-{watched}\n")), "{watched} in {directives}");
    }
    assert_eq!(project.front_ends(), 2);

    let before = generated(&project);
    rebuild();
    assert_eq!((project.starts(), generated(&project)), (vec![], before));

    project.write("headers/b.h", CUDA.replace("first", "second"));
    rebuild();
    let starts = project.starts();
    assert_eq!(starts.iter().filter(|start| start.contains(" -ptx ") || start.contains(".slang")).count(), 1);
    assert!(generated(&project).0.contains("struct Second"));

    std::fs::rename(project.path("kernels/a.cu"), project.path("kernels/d.cu")).unwrap();
    rebuild();
    assert!(generated(&project).0.contains("mod d_cu") && !generated(&project).0.contains("mod a_cu"));
}

/// Each file in `folder`, by its name there, with its contents.
pub(crate) fn contents(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let read = |file: PathBuf| (file.strip_prefix(folder).unwrap().to_owned(), std::fs::read(&file).unwrap());
    files_in(folder).into_iter().map(read).collect()
}

fn project_in_both_languages() -> Project {
    let project = Project::new();
    project.write("kernels/a.cu", CUDA);
    // Latin-1, of which slangc must be shown a clean copy.
    project.write("kernels/b.slang", [b"// \xE9\n", SLANG.as_bytes()].concat());
    project
}

fn has_both_kernels(project: &Project) -> bool {
    ["struct First", "struct Shade"].iter().all(|item| generated(project).0.contains(item))
}

#[test]
fn a_read_only_source_folder_builds_and_is_left_alone() {
    let project = project_in_both_languages();
    let folder = project.path("kernels");
    let set_mode = |path: &Path, mode| std::fs::set_permissions(path, PermissionsExt::from_mode(mode)).unwrap();
    files_in(&folder).iter().for_each(|file| set_mode(file, 0o444));
    set_mode(&folder, 0o555);
    // Root may write there regardless, but even a file that came and went would change the folder's time.
    let state = || (contents(&folder), folder.metadata().unwrap().modified().unwrap());
    let before = state();
    let Build { succeeded, report, .. } = build(&project, &[]);
    set_mode(&folder, 0o755);
    assert!(succeeded && has_both_kernels(&project), "{report}");
    assert_eq!(state(), before);
}

#[test]
fn two_builds_at_once_share_one_cache() {
    let project = project_in_both_languages();
    // Neither compiler goes on until both builds have missed the cache.
    let meet = format!(
        "case \"$*\" in *-ptx*) touch \"$OUT_DIR.here\"
            for _ in $(seq 600); do [ -e out.here -a -e other.here ] && break; sleep 0.1; done;; esac
        exec {:?} \"$@\"",
        installed(Tool::Nvcc)
    );
    let nvcc = project.script("meeting", &meet);
    let builds = ["out", "other"].map(|folder| {
        let mut command = command(&project);
        command.env("SPG_NVCC", &nvcc).env("OUT_DIR", project.path(folder)).stdout(Stdio::null()).spawn().unwrap()
    });
    assert_eq!(builds.map(|mut build| build.wait().unwrap().success()), [true; 2]);
    assert!(project.path("out.here").exists() && project.path("other.here").exists() && has_both_kernels(&project));
    assert!(contents(&project.path("out")).keys().eq(contents(&project.path("other")).keys()));

    assert_eq!(files_in(&project.path("cache/kernels")).len(), 2);
    assert!(build(&project, &[("SPG_NVCC", project.watched(Tool::Nvcc).as_ref())]).succeeded);
    assert_eq!(project.front_ends(), 0);
}

#[test]
fn a_build_killed_half_way_leaves_nothing_that_misleads_the_next() {
    let project = project_in_both_languages();
    assert!(build(&project, &[]).succeeded);
    let before = generated(&project);

    // The PTX is made by then, and the machine code is not.
    project.write("kernels/a.cu", CUDA.replace("first", "second"));
    let kill = "case \"$*\" in *-cubin*) kill -KILL $PPID; exit 1;; esac";
    let nvcc = project.script("killing", &format!("{kill}\nexec {:?} \"$@\"", installed(Tool::Nvcc)));
    let mut doomed = command(&project);
    doomed.env("SPG_NVCC", nvcc).env("TMPDIR", project.path("")).stdout(Stdio::null());
    assert_eq!(doomed.status().unwrap().signal(), Some(9));
    assert_eq!(generated(&project), before);

    let Build { succeeded, report, .. } = build(&project, &[("SPG_NVCC", project.watched(Tool::Nvcc).as_ref())]);
    assert!(succeeded && generated(&project).0.contains("struct Second"), "{report}");
    assert_eq!(project.front_ends(), 1);
}

#[test]
fn the_errors_of_all_files_are_reported_without_a_panic() {
    let project = Project::new();
    assert!(build(&project, &[]).report.starts_with("error: cannot read the kernel folder kernels: "));
    project.write("kernels/a.cu", "int a = oops;");
    project.write("kernels/b.slang", SLANG.replace("= 1", "= oops"));
    let Build { succeeded, report, .. } = build(&project, &[]);
    assert!(!succeeded && !report.contains("panicked"), "{report}");
    for expected in ["error: cannot compile kernels/a.cu\nkernels/a.cu(1)", "error: cannot compile kernels/b.slang\n"] {
        assert!(report.contains(expected), "{report}");
    }
}

#[test]
fn warnings_reach_cargo_from_the_cache_too() {
    let project = Project::new();
    project.write("kernels/a.cu", "__global__ void k(cudaSurfaceObject_t s) {\n surf1Dwrite(1, s, threadIdx.x); }");
    // The user's cache cannot be made, so the build's own stands in.
    let (nvcc, cache) = (project.watched(Tool::Nvcc), project.write("file", "").join("cache"));
    for front_ends in [1, 0] {
        let Build { directives, .. } =
            build(&project, &[("SPG_NVCC", nvcc.as_ref()), ("SPG_CACHE_DIR", cache.as_ref())]);
        assert!(directives.contains("cargo::warning=kernels/a.cu:2: in `k`, the x of this surface"), "{directives}");
        assert_eq!(project.front_ends(), front_ends);
    }
}

#[test]
fn a_missing_compiler_is_named_once_and_found_when_installed() {
    let project = Project::new();
    project.write("kernels/a.slang", SLANG);
    project.write("kernels/b.slang", SLANG);
    let nowhere = project.path("nowhere");
    let bare = ["PATH", "HOME", "XDG_CACHE_HOME", "VULKAN_SDK", "SPG_NVCC", "LIBCLANG_PATH"]
        .map(|name| (name, nowhere.as_ref()));
    let bare = [&bare[..], &[("SPG_SLANGC", "".as_ref())]].concat();
    assert_eq!(
        build(&project, &bare).report,
        "error: slangc was not found\nhelp: run `spg setup` to install it, or set SPG_SLANGC to its path\n\n"
    );
    project.script("nowhere/bin/slangc", &format!("exec {:?} \"$@\"", installed(Tool::Slangc)));
    assert_eq!(build(&project, &bare).report, "");
}

#[test]
fn cuda_names_what_else_it_lacks_but_needs_none_of_it_for_a_hit() {
    let project = Project::new();
    project.write("kernels/a.cu", "struct S { int i; }; __global__ void k(S s) {}");
    let (nvcc, nowhere) = (installed(Tool::Nvcc), project.path("nowhere"));
    let without = |name: &str| build(&project, &[("SPG_NVCC", nvcc.as_ref()), (name, nowhere.as_ref())]).report;
    assert_eq!(
        without("PATH"),
        "error: nvcc needs a C++ compiler, and none was found\n\
         help: install g++ (on Debian and Ubuntu: `sudo apt install g++`)\n\n"
    );
    assert!(
        without("LIBCLANG_PATH").starts_with("error: libclang, which reads the declarations of CUDA kernels, was not")
    );

    assert!(build(&project, &[]).succeeded);
    let nothing = ["PATH", "LIBCLANG_PATH", "SPG_NVCC"].map(|name| (name, nowhere.as_ref()));
    assert_eq!(build(&project, &nothing).report, "");
}

#[test]
fn headers_from_system_folders_are_watched_and_never_stale() {
    let project = Project::new();
    project.write("kernels/k.cu", "#include <gain.h>\n__global__ void k(Gain gain) {}");
    let folder = project.path("system");
    // The compiler itself adds the folder in the second case, as it does /usr/include.
    let wrapper = project.script("bin/g++", &format!("exec g++ -isystem {folder:?} \"$@\""));
    for variable in [("CPLUS_INCLUDE_PATH", folder.as_os_str()), ("NVCC_CCBIN", wrapper.as_os_str())] {
        for (cuda, rust) in [("short", "pub gain: i16"), ("float", "pub gain: f32")] {
            project.write("system/gain.h", format!("typedef {cuda} Gain;"));
            let built = build(&project, &[variable]);
            assert!(built.directives.contains("rerun-if-changed=system/gain.h\n"), "{}", built.report);
            assert!(generated(&project).0.contains(rust));
        }
    }
}

#[test]
fn the_functions_that_a_newer_glibc_declares_do_not_clash() {
    let project = Project::new();
    project.write("kernels/k.cu", "#include <math.h>\n__global__ void k(float* x) { *x = rsqrtf(*x) + sinpi(*x); }");
    project.write(
        "glibc/bits/mathcalls.h",
        "#include_next <bits/mathcalls.h>\n__MATHCALL_VEC (rsqrt,, (_Mdouble_ __x));\n",
    );
    let built = build(&project, &[("CPLUS_INCLUDE_PATH", project.path("glibc").as_os_str())]);
    assert!(built.succeeded, "{}", built.report);
}

#[test]
fn an_old_slangc_is_used_only_for_want_of_another() {
    let project = Project::new();
    project.write("kernels/k.slang", SLANG);
    project.script("old/bin/slangc", "[ $1 = -v ] && echo 2025.6.3 || { echo 'cannot parse'; exit 1; }");
    let (old, empty) = (project.path("old"), project.path("empty"));
    let new = installed(Tool::Slangc).with_file_name("");
    let variables = [("VULKAN_SDK", old.as_os_str()), ("SPG_SLANGC", "".as_ref()), ("XDG_CACHE_HOME", empty.as_ref())];
    let report = build(&project, &[&variables[..], &[("PATH", empty.as_ref())]].concat()).report;
    assert!(report.contains("cannot parse\nhelp: slangc 2025.6.3 is old"), "{report}");
    assert!(build(&project, &[&variables[..], &[("PATH", new.as_ref())]].concat()).succeeded);
}
