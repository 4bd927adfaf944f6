//! Numbered files, and values as people type them.

use crate::project::{Outcome, Project, scene, var};

fn project() -> Project {
    let project = Project::new();
    project.write("copy.usda", scene("X", &[var("X", "X", "")]));
    for frame in [1001, 1002, 1003, 1005] {
        project.write_floats(&format!("shot##/in.{frame}.npy"), "1,", &[frame as f32]);
    }
    project
}

#[test]
fn every_spelling_numbers_frames_from_the_start() {
    let project = project();
    for (spelling, padding) in [("%05d", "0"), ("####", ""), ("{frame:06d}", "00")] {
        let files = format!("--buffer X=shot##/in.%04d.npy --output X=o{spelling}.npy");
        project.succeeds(&format!("run copy.usda --device cpu {files} --start 1002 --frames 2"));
        assert_eq!(project.numbers(&format!("o{padding}1002.npy")), [1002.0]);
        assert_eq!(project.numbers(&format!("o{padding}1003.npy")), [1003.0]);
    }
    assert_eq!(project.names().iter().filter(|name| name.starts_with('o')).count(), 6);
    project.succeeds("check copy.usda --buffer X=shot##/in.####.npy");
}

#[test]
fn a_missing_frame_gets_the_frames_that_there_are() {
    let project = project();
    for frames in ["--frames 3", "--start 1001 --frames 5"] {
        let run = format!("run copy.usda --buffer X=shot##/in.####.npy --output X=o.npy {frames}");
        project.fails(&run, &["cannot load", "--start 1001 --frames 3"]);
    }
}

#[test]
fn a_file_that_exists_is_no_pattern_and_an_unknown_pattern_is_mentioned() {
    let project = project();
    project.write_floats("a%d##.npy", "1,", &[7.0]);
    let run = "run copy.usda --device cpu --buffer X=a%d##.npy --frames 2 --output";
    project.succeeds(&format!("{run} X=o$F4.npy")).expect(0, &["only the last frame", "####"]);
    assert_eq!(project.numbers("o$F4.npy"), [7.0]);
    Outcome::of(&mut project.command(&format!("{run} X=o{{frame+1}}.npy"))).expect(2, &["{frame:04}"]);
}

#[test]
fn a_value_that_its_input_cannot_hold_is_refused() {
    let project = Project::new();
    project.write("k.cu", r#"extern "C" __global__ void k(float x, float* out) { *out = x; }"#);
    project.write(
        "k.cu.lua",
        "function k(i, o)\no.Out = cuda.empty({ 1 }, cuda.float)\n\
         return cuda.kernel { args = { cuda.float(i.level), cuda.array(o.Out) } }\nend",
    );
    let node = "def Shader \"k\" {\nasset info:spg:sourceAsset = @k.cu@\nopaque outputs:Out\n\
                uchar inputs:level = 0\nint2 inputs:size = (0, 0)\nbool inputs:on = 0\nhalf inputs:gain = 0\n}\n";
    project.write("s.usda", scene("Out", &[var("Out", "Out", "k"), node.into()]));
    let run = "run s.usda --device cpu --output Out=o.npy --set";
    for (value, words) in [
        ("level=300", "300 does not fit in `uchar`"),
        ("level=2.7", "has a fraction"),
        ("level=-1", "-1 does not fit in `uchar`"),
        ("on=2", "2 does not fit in `bool`"),
        ("gain=70000", "70000 does not fit in `half`"),
    ] {
        project.fails(&format!("{run} {value}"), &[words]);
    }
    project.succeeds(&format!("{run} level=0xFF --set on=True --set size=(1,2)"));
    assert_eq!(project.numbers("o.npy"), [255.0]);
}

#[test]
fn a_script_does_not_wrap_what_was_typed() {
    let project = Project::new();
    project.write("k.cu", r#"extern "C" __global__ void k(unsigned char x, float* out) { *out = x; }"#);
    project.write(
        "k.cu.lua",
        "function k(i, o)\no.Out = cuda.empty({ 1 }, cuda.float)\n\
         cuda.uint(-1) cuda.full({ 1 }, i.fill, cuda.half) cuda.array(i.list, cuda.uint)\n\
         return cuda.kernel { args = { cuda.uchar(i.level), cuda.array(o.Out) } }\nend",
    );
    let run = |level, fill, list| {
        format!("run k.cu --device cpu --output Out=o.npy --set level={level} --set fill={fill} --set list={list}")
    };
    project.fails(&run("300", "1", "1,2"), &["`level`: 300 does not fit in `uchar`"]);
    project.fails(&run("1", "1e9", "1,2"), &["`fill`", "does not fit in `half`"]);
    project.fails(&run("1", "1", "1,-2"), &["`list`: -2 does not fit in `uint`"]);
    project.fails(&run("50%", "1", "1,2"), &["`level` is text", "`0.5`"]);
    project.succeeds(&run("255.5", "1", "1,2"));
    assert_eq!(project.numbers("o.npy"), [255.0]);
}

#[test]
fn a_typed_number_does_not_wrap_however_a_script_reaches_it() {
    let project = Project::new();
    project.write("k.cu", r#"extern "C" __global__ void k(unsigned char x, float* out) { *out = x; }"#);
    let node = "def Shader \"k\" {\nasset info:spg:sourceAsset = @k.cu@\nint inputs:n = 300\nopaque outputs:Out\n}";
    let out = "def RenderVar \"Out\" {\nopaque omni:rtx:aov.connect = <../k.outputs:Out>\n}";
    project
        .write("s.usda", format!("#usda 1.0\ndef RenderProduct \"P\" {{\nrel orderedVars = <Out>\n{out}\n{node}\n}}"));
    let script = |statement: &str| {
        let launch = "return cuda.kernel { args = { cuda.uchar(i.n.value + 1), cuda.array(o.Out) } }";
        project.write(
            "k.cu.lua",
            format!("function k(i, o) o.Out = cuda.empty({{ 1 }}, cuda.float) {statement} {launch} end"),
        );
    };
    let run = |file: &str, more: &str| format!("run {file} --device cpu --output Out=o.npy {more}");
    for statement in [
        "cuda.uchar(i.n)",
        "cuda.uchar(math.floor(i.n.value))",
        "cuda.uchar2({ 1, i.n })",
        "cuda.array({ { 1, 2 }, { i.n.value, 3 } }, cuda.uchar2)",
        "cuda.full({ 1 }, cuda.int(i.n), cuda.uchar)",
    ] {
        script(statement);
        for file in ["k.cu", "s.usda"] {
            project.fails(&run(file, "--set n=256"), &["n`: 256 does not fit in `uchar`"]);
        }
    }
    script("cuda.uint(i.n.value)");
    project.fails(&run("k.cu", "--set n=0xFFFFFFFFFFFFFFFF"), &["18446744073709551615 does not fit in `uint`"]);
    // What the script computes, and what the scene holds, wraps by the scripts' rule.
    script("cuda.uchar(i.n)");
    for (file, more, wrapped) in [("k.cu", "--set n=255", 0.0), ("s.usda", "", 45.0)] {
        project.succeeds(&run(file, more));
        assert_eq!(project.numbers("o.npy"), [wrapped]);
    }
}

#[test]
fn an_output_that_a_kernel_adds_to_starts_each_frame_as_zeros() {
    let project = Project::new();
    project.write("k.cu", r#"extern "C" __global__ void k(int* count) { atomicAdd(count, 1); }"#);
    let script = "function k(i, o)
        o.count = cuda.empty({ 1 }, cuda.int)
        return cuda.kernel({ args = { cuda.array(o.count) }, block = { 10 }, grid = { 1 } })
    end";
    project.write("k.cu.lua", script);
    Outcome::of(&mut project.command("run k.cu --frames 5 --output count=out.npy")).expect(0, &[]);
    assert_eq!(project.numbers("out.npy"), [10.0]);
}
