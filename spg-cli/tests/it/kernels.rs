//! `spg run` and `spg check` on a kernel.

use std::process::Stdio;

use crate::project::{Outcome, Project, gain, scene, var};

#[test]
fn a_kernel_runs_in_either_language_and_auto_names_its_device() {
    let project = Project::new();
    for (kernel, api) in [("gain.cu", "CUDA"), ("gain.slang", "Vulkan")] {
        let outcome =
            project.succeeds(&format!("run {kernel} --buffer In=in.npy --set gain=0.5 --output Out={api}.npy"));
        assert_eq!(outcome.expect(0, &["running on", api]).stdout, "");
        assert_eq!(project.numbers(&format!("{api}.npy")), [0.5, 1.0, 1.5]);
    }
}

#[test]
fn include_folders_and_macros_reach_either_language() {
    let project = Project::new();
    project.write("more/twice.h", "#define TWICE(x) (2 * (x))\n");
    for (kernel, language) in [("gain.cu", "cu"), ("gain.slang", "slang")] {
        let start = "#include \"twice.h\"\n#if TWICE(ONE) + SIX != 8\n#error wrong macros\n#endif\n";
        project.write(kernel, format!("{start}{}", project.text(kernel)));
        project.fails(&format!("reflect {kernel}"), &["twice.h", "help: ", "-I DIR"]);
        project.fails(&format!("reflect {kernel} -I more -D ONE -D SIX=5"), &["wrong macros"]);

        let options = "-Imore -D ONE -DSIX=(1==1)*6";
        let kernel = format!("{kernel} {options}");
        assert!(project.succeeds(&format!("reflect {kernel}")).stdout.starts_with("gain"));
        project.succeeds(&format!("check {kernel} --buffer In=3:float --set gain=2"));
        project.succeeds(&format!("run {kernel} --buffer In=in.npy --set gain=2 --output Out={language}.npy"));
        assert_eq!(project.numbers(&format!("{language}.npy")), [2.0, 4.0, 6.0]);

        let prims = [var("In", "In", ""), var("Out", "Out", "z"), gain("z", language, 3.0, &["In"])];
        project.write("s.usda", scene("In Out", &prims));
        project.succeeds(&format!("run s.usda {options} --buffer In=in.npy --output Out=scene.npy"));
        assert_eq!(project.numbers("scene.npy"), [3.0, 6.0, 9.0]);
    }
    project.fails("reflect gain.cu -D 1x", &["\"1x\"", "identifier"]);
}

#[test]
fn frames_are_numbered_and_an_output_without_a_number_gets_the_last() {
    let project = Project::new();
    for (frame, count) in [2, 2, 3].into_iter().enumerate() {
        project.write_floats(&format!("in{frame}.npy"), &format!("{count},"), &vec![frame as f32; count]);
    }
    let run = "run gain.cu --buffer In=in{frame}.npy --set gain=2 --output Out=o{frame:02}.npy --output Out=last.npy";
    project.fails(&format!("{run} --frames 4"), &["in3.npy"]);
    assert!(!project.path("o00.npy").exists());
    project.succeeds(&format!("{run} --frames 3"));
    let saved = ["o00.npy", "o01.npy", "o02.npy", "last.npy"].map(|name| project.numbers(name));
    assert_eq!(saved, [vec![0.0; 2], vec![2.0; 2], vec![4.0; 3], vec![4.0; 3]]);
}

#[test]
fn a_composite_is_given_channel_by_channel() {
    let project = Project::new();
    project.write_floats("xyz.npy", "3, 2", &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0]);
    project.write(
        "gain.cu.lua",
        "function gain(inputs, outputs)
            local cloud = inputs.Cloud
            local count, points = cloud.params.maxPoints, cuda.array(cloud.tensors.Coordinates)
            outputs.Out = cuda.empty({ count.value }, cuda.float)
            local plus = cuda.array(cloud.tensors.Bias)
            return cuda.kernel { args = { cuda.int(count), cuda.float(cloud.params.scale), points, plus, cuda.array(outputs.Out) } }
        end",
    );
    let run = "run gain.cu --buffer Cloud.Coordinates=xyz.npy --buffer Cloud.Bias=in.npy --set Cloud.scale=10 --output Out=o.npy";
    project.succeeds(run);
    assert_eq!(project.numbers("o.npy"), [11.0, 22.0]);
    project.succeeds(&format!("{run} --set Cloud.maxPoints=3"));
    assert_eq!(project.numbers("o.npy"), [11.0, 22.0, 33.0]);
}

#[test]
fn check_takes_descriptions_and_opens_no_device() {
    let project = Project::new();
    let mut check = project.command("check gain.slang --buffer In=1000:float --set gain=2");
    let outcome = Outcome::of(check.env("VK_DRIVER_FILES", "none").env("SPG_DEVICE", "gpu")).expect(0, &[]);
    assert_eq!(outcome.stdout, "ok: gain.slang\n  Out: float storage buffer of shape [1000]\n");
    project.fails("check gain.cu --texture In=64x32:float --set gain=2", &["gain.cu.lua:5", "texture"]);
    project.fails("check gain.cu", &["`In`", "`gain`"]);
}

#[test]
fn warnings_fail_a_check_only_when_denied() {
    let project = Project::new();
    project.write("x.cu", "__global__ void x(cudaSurfaceObject_t s) {\n  surf2Dwrite(1.0f, s, threadIdx.x, 0);\n}");
    project.succeeds("check x.cu").expect(0, &["warning", "x.cu:2", "bytes"]);
    project.fails("check x.cu --deny-warnings", &["x.cu:2", "--deny-warnings"]);
    project.fails("check x.cu --entry y", &["no entry point `y`", "`x`"]);
    project.fails("check gain.cu --buffer In=8:int --set gain=2 --deny-warnings", &["warning", "gain.cu.lua"]);
    project.succeeds("check gain.cu --buffer In=8:float --set gain=2 --deny-warnings");
}

#[test]
fn a_shader_with_no_script_is_checked_against_vulkans_limits() {
    let project = Project::new();
    let shader = "groupshared float tile[12289];
        [numthreads(1, 1, 1)] void k(uniform RWStructuredBuffer<int> at) { tile[at[0]] = 1; at[0] = int(tile[at[1]]); }";
    project.write("k.slang", shader);
    project.fails("check k.slang", &["kernel `k`", "49156 bytes of `groupshared`", "49152"]);
}

#[test]
fn an_entry_point_that_was_left_out_gives_its_reason_when_it_is_named() {
    let project = Project::new();
    let shader = "RWStructuredBuffer<float> out; TextureCube<float> cube; SamplerState near;
        [numthreads(1, 1, 1)] void good() { out[0] = 1; }
        [numthreads(1, 1, 1)] void sky() { out[0] = cube.SampleLevel(near, 1, 0); }";
    project.write("k.slang", shader);
    project.succeeds("check k.slang --entry good");
    project.fails("check k.slang --entry sky", &["k.slang:1", "a cube texture", "`Texture2DArray`"]);
    project.fails("check k.slang --entry sea", &["no entry point `sea`"]);
}

#[test]
fn failures_exit_with_1_and_leave_no_output() {
    let project = Project::new();
    let inputs = "--buffer In=in.npy --set gain=1 --device cpu";
    project.fails(&format!("run gain.cu {inputs} --output Typo=o.npy"), &["`Typo`", "`Out`"]);
    project.fails(&format!("run absent.cu {inputs} --output Out=o.npy"), &["absent.cu"]);
    project.fails(&format!("run gain.cu.lua {inputs} --output Out=o.npy"), &["name the kernel, gain.cu"]);
    project.write_floats("short.npy", "1,", &[0.0]);
    project.fails(&format!("run gain.cu {inputs} --buffer Plus=short.npy --output Out=o.npy"), &["gain.cu:3", "plus"]);
    let mut gpu = project.command("run gain.cu --buffer In=in.npy --set gain=1 --output Out=o.npy --device gpu");
    Outcome::of(gpu.env("CUDA_VISIBLE_DEVICES", "")).expect(1, &["GPU"]);
    assert!(!project.path("o.npy").exists());
}

#[test]
fn bad_usage_exits_with_2() {
    let project = Project::new();
    for (arguments, word) in [
        ("", "Usage"),
        ("run gain.cu", "--output"),
        ("run gain.cu --output o.npy", "`=`"),
        ("run gain.cu --output Out=o.gif", ".npy"),
        ("run gain.cu --output Out=o.npy --output B=./o.npy", "two outputs"),
        ("run gain.cu --output Out=o.npy --frames 0", "--frames"),
        ("run gain.cu --output Out=o.npy --frames 10000001", "10000000"),
        ("run gain.cu --output Out=o.npy --device tpu", "auto, gpu, cpu"),
        ("run gain.cu --output Out=o.npy --buffer In=8:float", "needs a file"),
        ("check gain.cu --buffer In=in.npy:real", "not a dtype"),
        ("check gain.cu --buffer In=8", "needs a dtype"),
        ("check gain.cu --buffer In=in.npy --set In=1", "twice"),
        ("check gain.cu --product /Main", "for a scene"),
        ("check a.usda --entry gain", "for a kernel"),
    ] {
        Outcome::of(&mut project.command(arguments)).expect(2, &[word]);
    }
}

#[test]
fn closed_pipes_change_no_exit_code() {
    let project = Project::new();
    for (arguments, code) in [("reflect gain.cu", 0), ("check gain.cu", 1)] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = project.command(arguments);
        command.stdin(Stdio::null()).stdout(writer.try_clone().unwrap()).stderr(writer);
        assert_eq!(command.status().unwrap().code(), Some(code));
    }
}
