//! Builds from a prebuilt file, with and without compilers.

use std::ffi::OsStr;
use std::path::Path;

use crate::build_script::{Build, build, contents, generated};
use crate::support::{Project, files_in};

const FILE: &str = "kernels.prebuilt";

/// The sources of the kept sample, without its prebuilt file.
fn project() -> Project {
    let project = Project::new();
    for (name, bytes) in contents(&sample().join("kernels")) {
        project.write(Path::new("kernels").join(name), bytes);
    }
    project
}

fn sample() -> std::path::PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/format-1")
}

fn project_with_sample() -> Project {
    let project = project();
    project.write(FILE, std::fs::read(sample().join(FILE)).unwrap());
    project
}

fn build_with(project: &Project, variables: &[(&str, &str)]) -> Build {
    let variables = [("SPG_UPDATE_PREBUILT", ""), ("SPG_TEST_PREBUILT", FILE)].iter().chain(variables);
    build(project, &variables.map(|(name, value)| (*name, OsStr::new(value))).collect::<Vec<_>>())
}

fn build_bare(project: &Project, variables: &[(&str, &str)]) -> Build {
    let nothing = ["PATH", "LIBCLANG_PATH", "SPG_NVCC", "SPG_SLANGC", "SPG_CACHE_DIR"].map(|name| (name, "nowhere"));
    build_with(project, &[&nothing, variables].concat())
}

fn update(project: &Project) -> Vec<u8> {
    let Build { succeeded, report, .. } = build_with(project, &[("SPG_UPDATE_PREBUILT", "1")]);
    assert!(succeeded, "{report}");
    std::fs::read(project.path(FILE)).unwrap()
}

fn edit(project: &Project, file: &str, change: impl Fn(String) -> String) {
    project.write(file, change(std::fs::read_to_string(project.path(file)).unwrap()));
}

#[test]
fn the_sample_of_format_1_builds_with_no_compiler() {
    let project = project_with_sample();
    edit(&project, "kernels/gain.h", |text| text.replace('\n', "\r\n"));
    let Build { succeeded, report, directives } = build_bare(&project, &[("SPG_CUDA_ARCH", "86")]);
    assert!(succeeded && !directives.contains("warning"), "{report}{directives}");
    for item in ["struct Amplify", "struct Shade", "pub factor: f32", "const STEPS", "kernels/amplify.cu:7"] {
        assert!(generated(&project).0.contains(item), "{item}");
    }
    for watched in ["changed=kernels.prebuilt", "changed=kernels/gain.h", "env-changed=SPG_UPDATE_PREBUILT"] {
        assert!(directives.contains(&format!("cargo::rerun-if-{watched}\n")), "{watched} in {directives}");
    }
}

#[test]
fn it_is_the_same_anywhere_and_gives_what_the_compilers_did() {
    let (here, there) = (project(), project());
    let bytes = update(&here);
    assert!(bytes == update(&there));
    let stream = &bytes[bytes.iter().position(|&byte| byte == 0).unwrap() + 1..];
    let inside = String::from_utf8_lossy(&miniz_oxide::inflate::decompress_to_vec_zlib(stream).unwrap()).into_owned();
    for folder in [here.path(""), std::env::temp_dir(), spg_build::tools::cache_dir().unwrap()] {
        assert!(!inside.contains(folder.to_str().unwrap()), "it names {folder:?}");
    }

    let compiled = contents(&there.path("out"));
    std::fs::remove_dir_all(there.path("out")).unwrap();
    assert!(build_bare(&there, &[]).succeeded);
    // PTX names the toolkit's headers where they were.
    let is_alike = |(name, bytes): (&std::path::PathBuf, &Vec<u8>)| {
        name.extension() == Some("ptx".as_ref()) || compiled[name] == *bytes
    };
    assert!(contents(&there.path("out")).iter().all(is_alike));
    assert_eq!(files_in(&there.path("out")).len(), compiled.len());
}

#[test]
fn with_no_compiler_any_change_fails_the_build_and_is_named() {
    let refusal = |change: &dyn Fn(&Project), variables: &[(&str, &str)]| {
        let project = project_with_sample();
        change(&project);
        let Build { succeeded, report, .. } = build_bare(&project, variables);
        assert!(!succeeded && report.contains("SPG_UPDATE_PREBUILT=1") && report.contains("SPG_SLANGC"), "{report}");
        report
    };
    let changed = refusal(&|project| edit(project, "kernels/gain.h", |text| text.replace('4', "5")), &[]);
    assert!(changed.starts_with("error: kernels.prebuilt is out of date: kernels/gain.h has changed\n"), "{changed}");
    let gone = refusal(&|project| std::fs::remove_file(project.path("kernels/gain.h")).unwrap(), &[]);
    assert!(gone.contains("kernels/gain.h is gone"), "{gone}");
    let added = refusal(&|project| drop(project.write("kernels/more.slang", "")), &[]);
    assert!(added.contains("kernels.prebuilt does not have kernels/more.slang"), "{added}");
    let defined = refusal(&|_| {}, &[("SPG_TEST_DEFINE", "FAST")]);
    assert!(defined.contains("options for kernels/shade.slang have changed"), "{defined}");
    let absent = refusal(&|project| std::fs::remove_file(project.path(FILE)).unwrap(), &[]);
    assert!(absent.contains("kernels.prebuilt does not exist"), "{absent}");
}

#[test]
fn flags_in_the_environment_count_unless_they_choose_the_host_compiler() {
    let project = project_with_sample();
    for variable in ["NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"] {
        let Build { succeeded, report, .. } = build_bare(&project, &[(variable, "-ccbin g++-13 -DFAST")]);
        assert!(!succeeded && report.contains("options for kernels/amplify.cu have changed"), "{report}");
    }
    for flags in [" -ccbin=/opt/bin/c++", "--compiler-bindir /opt/bin -allow-unsupported-compiler"] {
        let Build { succeeded, report, .. } = build_bare(&project, &[("NVCC_PREPEND_FLAGS", flags)]);
        assert!(succeeded, "{report}");
    }
}

#[test]
fn with_a_compiler_a_changed_kernel_is_compiled_and_the_file_is_left_alone() {
    let project = project_with_sample();
    edit(&project, "kernels/shade.slang", |text| text.replace("void shade", "void tint"));
    // A package that cargo has fetched is never written to.
    project.write(".cargo-ok", "");
    for variable in [("SPG_UPDATE_PREBUILT", ""), ("SPG_UPDATE_PREBUILT", "1")] {
        let Build { succeeded, report, directives } = build_with(&project, &[variable, ("SPG_NVCC", "nowhere")]);
        assert!(succeeded && generated(&project).0.contains("struct Tint"), "{report}");
        assert!(directives.contains("warning=kernels.prebuilt is out of date: kernels/shade.slang has changed"));
        assert!(std::fs::read(project.path(FILE)).unwrap() == std::fs::read(sample().join(FILE)).unwrap());
    }
}

#[test]
fn a_damaged_or_later_file_is_refused() {
    let (project, whole) = (project(), std::fs::read(sample().join(FILE)).unwrap());
    let refusal = |bytes: &[u8]| {
        project.write(FILE, bytes);
        let Build { succeeded, report, .. } = build_with(&project, &[]);
        assert!(!succeeded && report.contains("SPG_UPDATE_PREBUILT=1"), "{report}");
        report
    };
    for place in [0, 20, 29, 31, 40, 70, whole.len() / 2, whole.len() - 1] {
        let mut flipped = whole.clone();
        flipped[place] ^= 0x40;
        for damaged in [&flipped, &whole[..place]] {
            assert!(refusal(damaged).starts_with("error: kernels.prebuilt is damaged"), "at {place}");
        }
    }
    let later = [b"spg prebuilt kernels, format 2", &whole[30..]].concat();
    assert!(refusal(&later).contains("has format 2, and this spg reads up to 1\nhelp: update spg-build"));
}
