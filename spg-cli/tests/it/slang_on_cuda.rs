//! `--slang-on cuda`.

use crate::project::{Outcome, Project, gain, scene, var};

const RUN: &str = "run k.slang --output out=out.npy --device cpu --slang-on cuda";

/// A group of 64 threads, whose `body` starts on line 4.
fn project(body: &str) -> Project {
    let project = Project::new();
    let head = "RWStructuredBuffer<uint> result;\ngroupshared uint cells[64];";
    project.write("k.slang", format!("{head}\n[numthreads(64, 1, 1)] void k(uint i: SV_GroupIndex) {{\n{body}\n}}"));
    let script = "function k(inputs, outputs)
        outputs.out = slang.empty({64}, slang.uint)
        return slang.compute{bind = {slang.RWStructuredBuffer(outputs.out)}}
    end";
    project.write("k.slang.lua", script);
    project
}

#[test]
fn an_overrun_is_reported_with_the_shaders_line_and_name() {
    project("result[i + 1] = i;").fails(RUN, &["k.slang:4", "thread (63, 0, 0)", "out-of-bounds write", "`result`"]);
    project("result[i] = 0;\ncells[2 * i] = i;").fails(RUN, &["k.slang:5", "thread (32, 0, 0)", "shared `cells`"]);
}

#[test]
fn strict_mode_finds_a_missing_barrier() {
    let strictly = |project: &Project| Outcome::of(project.command(RUN).env("SPG_SIM_STRICT", "1"));
    let reverse = |between| project(&format!("cells[i] = i;\n{between}\nresult[i] = cells[63 - i];"));
    strictly(&reverse("")).expect(1, &["k.slang:6", "`cells`"]);
    strictly(&reverse("if (i < 32) GroupMemoryBarrierWithGroupSync();")).expect(1, &["k.slang:", "`cells`"]);
    let mended = reverse("GroupMemoryBarrierWithGroupSync();");
    strictly(&mended).expect(0, &[]);
    assert_eq!(mended.numbers("out.npy"), (0..64).rev().map(f64::from).collect::<Vec<_>>());
}

#[test]
fn ldexp_goes_from_the_largest_float_down_to_zero() {
    let project = project("result[i] = asuint(ldexp(asfloat(0x7f000000), -6 * int(i)));");
    project.succeeds(RUN);
    let bits = |step: i32| f64::from((2_f64.powi(127 - 6 * step) as f32).to_bits());
    assert_eq!(project.numbers("out.npy"), (0..64).map(bits).collect::<Vec<_>>());
}

#[test]
fn printf_prints() {
    let body = r#"result[i] = i;
        if (i == 3) printf("%u%% \"%5.2f\" %d %x %lu|%v2f\n", i, half(i) / 2, -int(i), i + 250, uint64_t(i) << 40, float2(i, 1));"#;
    let printed = project(body).succeeds(RUN);
    assert!(printed.stdout.contains("3% \" 1.50\" -3 fd 3298534883328|3.000000, 1.000000\n"), "{}", printed.stdout);
    assert!(!printed.stderr.contains("printf"), "{}", printed.stderr);
}

#[test]
fn what_cuda_cannot_run_is_refused_with_its_line() {
    let project = project("result[i] = 0;\nresult[i] += getRealtimeClock().x;");
    project.fails(RUN, &["k.slang:5", "CUDA cannot run", "Vulkan"]);
    project.fails("check k.slang --slang-on cuda", &["k.slang:5", "CUDA cannot run"]);
    Outcome::of(&mut project.command("check k.slang --slang-on metal")).expect(2, &["vulkan", "cuda"]);
}

#[test]
fn a_scene_of_both_languages_needs_no_vulkan() {
    let project = Project::new();
    let nodes = [gain("z", "cu", 1.0, &["b"]), gain("b", "slang", 10.0, &["a", "In"]), gain("a", "cu", 2.0, &["In"])];
    project.write("s.usda", scene("In Out", &[&[var("In", "In", ""), var("Out", "Out", "z")], &nodes[..]].concat()));
    let ran = project.succeeds("run s.usda --buffer In=in.npy --output Out=o.npy --slang-on cuda");
    assert!(ran.stderr.contains("CUDA") && !ran.stderr.contains("Vulkan"), "{}", ran.stderr);
    assert_eq!(project.numbers("o.npy"), [21.0, 42.0, 63.0]);

    // CUDA C++ takes a shader's typed buffer as a pointer, on either API.
    for name in ["gain.slang", "gain.slang.lua"] {
        project.write(name, project.text(name).replace("RWStructuredBuffer", "RWBuffer"));
    }
    for api in ["vulkan", "cuda"] {
        project.succeeds(&format!("run s.usda --buffer In=in.npy --output Out={api}.npy --slang-on {api}"));
        assert_eq!(project.numbers(&format!("{api}.npy")), [21.0, 42.0, 63.0]);
    }
}
