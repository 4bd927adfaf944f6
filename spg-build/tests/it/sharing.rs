//! Builds that share types. Each is a process of its own, with the variables that cargo would give it.

use std::process::Command;

use spg_build::Builder;

use crate::support::Project;

const KERNEL: &str = "#include \"particle.h\"\n__global__ void touch(Particle* particles) {}";
const SHADER: &str = "#include \"particle.h\"\nRWStructuredBuffer<Particle> particles;
    [numthreads(1, 1, 1)] void touch() { particles[0] = particles[1]; }";
const HEADER: &str = "struct Particle { float3 position; float3 velocity; };";

/// The script of each package, by the name of its folder.
fn script(package: &str) -> Builder {
    let builder = Builder::new().folder("kernels");
    match package {
        "sensors" => builder.shared_types(),
        "scalar" => builder.library("sensors::kernels").slangc_flag("-fvk-use-scalar-layout"),
        "stray" => builder.define_for("a.cu", "TILE", 1),
        "generic" => builder.instance("kernels/a.slang", "missing<1>"),
        _ => builder.library("sensors::kernels"),
    }
}

/// What a package's build tells cargo, or its errors.
fn build(project: &Project, package: &str, files: &[(&str, &str)]) -> Result<String, String> {
    files.iter().for_each(|(name, text)| drop(project.write(format!("{package}/kernels/{name}"), text)));
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["--exact", "sharing::a_library_that_is_not_there_is_named", "--nocapture"]);
    command.current_dir(project.path(package)).env("SPG_TEST_PACKAGE", package).env("CARGO_MANIFEST_LINKS", package);
    command.env("OUT_DIR", project.path(package).join("out")).env("SPG_CACHE_DIR", project.path("cache"));
    command.envs(std::fs::read_to_string(project.path("metadata")).map(|file| ("DEP_SENSORS_SPG_LIBRARY", file)));
    let output = command.output().unwrap();
    let [told, errors] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    if let Some(file) = told.lines().find_map(|line| line.strip_prefix("cargo::metadata=SPG_LIBRARY="))
        && package == "sensors"
    {
        project.write("metadata", file);
    }
    if output.status.success() { Ok(told) } else { Err(errors) }
}

#[test]
fn a_library_that_is_not_there_is_named() {
    if let Ok(package) = std::env::var("SPG_TEST_PACKAGE") {
        return script(&package).compile();
    }
    let error = build(&Project::new(), "app", &[("a.cu", "")]).unwrap_err();
    assert!(error.contains("no dependency called `sensors`") && error.contains("links = \"sensors\""), "{error}");
}

#[test]
fn a_struct_that_differs_from_the_librarys_stops_the_build() {
    let project = Project::new();
    build(&project, "sensors", &[("a.cu", KERNEL), ("particle.h", HEADER)]).unwrap();

    let stale = HEADER.replace("float3 velocity", "float2 velocity");
    let error = build(&project, "stale", &[("a.cu", KERNEL), ("particle.h", &stale)]).unwrap_err();
    let expected = "particle.h:1: `Particle` has `float2 velocity` at byte 16 here, but `float3 velocity` at byte 12 \
                    in the library `sensors`";
    assert!(error.contains(expected), "{error}");

    let error = build(&project, "scalar", &[("a.slang", SHADER)]).unwrap_err();
    assert!(error.contains("`float3 velocity` at byte 12 here, but `float3 velocity` at byte 16"), "{error}");
}

#[test]
fn a_header_that_gives_each_language_other_members_draws_a_warning() {
    let header = "struct Particle {\n#ifdef __CUDACC__\nint id;\n#else\nuint id;\n#endif\n};";
    let told = build(&Project::new(), "sensors", &[("a.cu", KERNEL), ("a.slang", SHADER), ("particle.h", header)]);
    assert!(told.unwrap().contains("`Particle` is two Rust types: Slang sees `uint id` where CUDA sees `int id`"));
}

#[test]
fn a_choice_for_a_file_must_find_what_it_names() {
    let project = Project::new();
    let error = build(&project, "stray", &[("a.cu", "")]).unwrap_err();
    assert!(error.contains("a.cu has a define or an instance, but is not among the kernels"), "{error}");
    let error = build(&project, "generic", &[("a.slang", SHADER), ("particle.h", HEADER)]).unwrap_err();
    assert!(error.contains("missing"), "{error}");
}
