//! Launches that do not suit their kernels.

use spg_abi::Backing::{Storage, Tex2D, Tex3D, Typed};
use spg_abi::rules::{Caller, Rule, Severity};
use spg_runtime::ErrorKind;
use spg_script::Script;
use spg_script::internal::{Input, Wiring};

use crate::cuda::{FADE, ramp};
use crate::rig::*;
use crate::slang::{IN_ORDER, MIX_PARTS, block, buffers};
use crate::{constants, structs};

fn inputs() -> Vec<(&'static str, Input)> {
    vec![
        ("Color", described("uchar4", Tex2D, &[4, 6])),
        ("A", described("float4", Tex2D, &[4, 6])),
        ("B", described("float4", Tex2D, &[4, 6])),
        ("Uints", described("uint4", Tex2D, &[4, 6])),
        ("Volume", described("uchar4", Tex3D, &[2, 4, 6])),
        ("Floats", described("float", Storage, &[8])),
        ("Triples", described("float3", Storage, &[8])),
        ("Ints", described("int", Storage, &[8])),
        ("Texels", described("float4", Typed, &[8])),
        ("amount", Input::Value(value("float", &[0.5]))),
        ("width", Input::Value(value("int", &[4.0]))),
        ("height", Input::Value(value("int", &[4.0]))),
        ("share", Input::Value(value("float", &[1.0]))),
        ("lift", Input::Value(value("float", &[1.0]))),
    ]
}

fn fade(right: &str, wrong: &str) -> Script {
    assert!(FADE.contains(right), "{right}");
    function(FORMS, "fade", &FADE.replace(right, wrong))
}

fn mix(right: &str, wrong: &str) -> Script {
    let body = format!("{MIX_PARTS}return slang.compute{{bind = {{block, a, b, out, gains}}}}");
    assert!(body.contains(right), "{right}");
    function("mix.slang", "mix", &body.replace(right, wrong))
}

fn launch(entry: &str, output: &str, arguments: &str) -> Script {
    let launch = format!("cuda.kernel{{args = {{{arguments}, cuda.array(outputs.Out)}}}}");
    function(FORMS, entry, &format!("outputs.Out = cuda.empty({{1}}, cuda.{output})\nreturn {launch}"))
}

/// Scripts that break one rule and no other, each with words of its message.
fn breaches(rule: Rule) -> Vec<(Script, &'static str)> {
    let (texture, amount) = ("cuda.TextureObject(color)", "cuda.float(inputs.amount)");
    let widen =
        |bind| buffers("widen", "empty({8}, slang.float4)", &format!("{bind}, slang.RWStructuredBuffer(outputs.Out)"));
    let pad =
        |bind| buffers("pad", "empty({1}, slang.float4)", &format!("slang.RWStructuredBuffer(outputs.Out), {bind}"));
    match rule {
        Rule::ArgumentCount => vec![
            (fade("cuda.float(inputs.amount),", ""), "expected 5 arguments, but got 4"),
            (fade(amount, "cuda.float(1), cuda.float(2)"), "expected 5 arguments, but got 6"),
            (
                mix("a, b, out, gains", "a, out, gains"),
                "parameter `second`: expected `slang.Texture2D`, but got nothing",
            ),
            (mix("a, b, out, gains", "a, b, b, out, gains"), "for which it declares nothing"),
            (mix(", slang.float(100)", ""), "parameter `params.lift`: expected `float`, but got nothing"),
            (mix("(100)", "(100), slang.int(1)"), "expected 2 values, but got 3"),
        ],
        Rule::Binder => vec![
            (fade(texture, "cuda.array(inputs.Floats)"), "pass `cuda.TextureObject(..)` here"),
            (fade(texture, "color"), "but got input `Color`"),
            (fade(texture, "slang.Texture2D(color)"), "but got `slang.Texture2D` of input `Color`"),
            (fade(amount, "cuda.array({1}, cuda.float)"), "pass `cuda.float(..)` here"),
            (launch("copy_pairs", "float2", "cuda.float(1)"), "expected `float2*`, but got a `float` value"),
            (
                mix("slang.Texture2D(inputs.B)", "slang.StructuredBuffer(inputs.Floats)"),
                "bind it with `slang.Texture2D`",
            ),
            (mix("slang.RWTexture2D", "slang.Texture2D"), "expected `slang.RWTexture2D`"),
            (
                mix("bind = {block, a, b, out, gains}", "slang.bind({a, block, b, out}, 1), slang.bind({gains}, 2)"),
                "order them as the shader's",
            ),
        ],
        Rule::Backing => vec![
            (fade(texture, "cuda.TextureObject(inputs.Floats)"), "expected a 2D texture"),
            (fade("cuda.image(color.shape[2], color.shape[1],", "cuda.empty(color.shape,"), "make it a texture"),
            (launch("copy_pairs", "float2", "cuda.array(inputs.A)"), "expected a storage buffer"),
            (mix("slang.array({2}, slang.float)", "inputs.A"), "make it a buffer"),
        ],
        Rule::BufferKind => vec![
            (pad("slang.StructuredBuffer(inputs.Texels)"), "read a typed buffer with `Buffer`"),
            (widen("slang.Buffer(inputs.Floats)"), "read a storage buffer with `StructuredBuffer`"),
            (widen("slang.StructuredBuffer(inputs.Texels)"), "bind it with `slang.Buffer`"),
        ],
        Rule::Rank => vec![
            (fade(texture, "cuda.TextureObject(inputs.Volume)"), "but got a uchar4 3D texture"),
            (mix("Texture2D(inputs.B)", "Texture2D(inputs.Volume)"), "but got a uchar4 3D texture"),
            (mix("Texture2D(inputs.B)", "Texture3D(inputs.Volume)"), "expected `slang.Texture2D`"),
        ],
        Rule::WritesInput => vec![
            (fade("SurfaceObject(outputs.Out)", "SurfaceObject(color)"), "input `Color`, which is read-only"),
            (launch("bump", "int", "cuda.array(inputs.Ints)"), "the kernel writes through it"),
            (mix("RWTexture2D(outputs.Out)", "RWTexture2D(inputs.A)"), "input `A`, which is read-only"),
        ],
        Rule::MayWriteInput => vec![(launch("copy_floats", "float", "cuda.int(1), cuda.array(inputs.Floats)"), "")],
        Rule::WritesUpload => vec![(launch("bump", "int", "cuda.zeros({1}, cuda.int)"), "")],
        Rule::Address => vec![(launch("copy_pairs", "float2", "cuda.uint64(4096)"), "")],
        Rule::ShortArray => vec![(block(IN_ORDER), "")],
        Rule::Aliasing => vec![
            (fade(texture, "cuda.TextureObject(outputs.Out)"), "make it `stateful` to read the last frame's"),
            (mix("Texture2D(inputs.B)", "Texture2D(outputs.Out)"), "`second`: expected a texture to read"),
            (launch("copy_pairs", "float2", "cuda.array(outputs.Out)"), "parameters `to` and `from` got the same"),
        ],
        Rule::ValueType => vec![
            (fade(amount, "cuda.double(1)"), "expected `float`, but got `double`"),
            (fade(amount, "cuda.int(1)"), "expected `float`, but got `int`"),
            (fade(amount, "cuda.float(1, 2)"), "one more argument"),
            (fade("cuda.int(color.shape[2])", "cuda.float(6)"), "expected `int`, but got `float`"),
            (fade("cuda.int(color.shape[2])", "cuda.short(6)"), "expected `int`, but got `short`"),
            (mix("slang.float(100)", "slang.float2(1, 2)"), "expected `float`, but got `float2`"),
            (block(&IN_ORDER.replace("{0.75, 0.25}", "{1, 2, 3, 4}")), "expected up to 3 of `float`, but got 4"),
            (block(&IN_ORDER.replace("0.25}, slang.float", "0.25}, slang.int")), "expected `float`, but got `int`"),
        ],
        Rule::Signedness => vec![
            (fade("cuda.int(color.shape[2])", "cuda.uint(6)"), "expected `int`, but got `uint`"),
            (block(&IN_ORDER.replace("slang.uint", "slang.int")), "expected `uint`, but got `int`"),
        ],
        Rule::BufferScalar => vec![
            (launch("copy_pairs", "float2", "cuda.array(inputs.Ints)"), "but got `int`"),
            (mix("{2}, slang.float", "{2}, slang.int"), "but got `int`"),
        ],
        Rule::BufferGrouping => vec![
            (launch("copy_pairs", "float2", "cuda.array(inputs.Floats)"), ""),
            (launch("copy_bytes", "uchar", "cuda.int(1), cuda.array(inputs.Floats)"), ""),
        ],
        Rule::Stride => {
            vec![(pad("slang.StructuredBuffer(inputs.Triples)"), "pad each element to 16 bytes")]
        }
        Rule::LikelyStride => vec![(pad("slang.StructuredBuffer(slang.ones({12}, slang.float))"), "say which")],
        Rule::RawBits => {
            vec![(structs::launch("options", 2, "cuda.uint2(0x40200000, 3)"), "the raw bits of a `uint2`")]
        }
        Rule::Layers => vec![(structs::launch("read_rows", 1, "cuda.TextureObject(inputs.A)"), "")],
        Rule::UnsetConstant => vec![(constants::weigh("{}"), "constant `gains`: expected a value")],
        Rule::NoFormat => vec![
            (fade("color.dtype", "cuda.uchar3"), "use `uchar4`, or a storage buffer"),
            (
                buffers(
                    "ramp",
                    "empty({3}, slang.float2x2)",
                    "slang.ParameterBlock(slang.float(1)), slang.RWBuffer(outputs.Out)",
                ),
                "a texture format",
            ),
        ],
        Rule::Shape => vec![(fade("cuda.image(color.shape[2]", "cuda.image(0"), "at least one texel")],
        Rule::ReadType => vec![
            (launch("sample", "float4", "cuda.TextureObject(inputs.Uints), cuda.float2(0)"), "can be read as floats"),
            (mix("Texture2D(inputs.B)", "Texture2D(inputs.Uints)"), "can be read as floats"),
        ],
        Rule::Filter => vec![(fade(texture, "cuda.TextureObject(color, {filter = 'linear'})"), "a point filter")],
        Rule::AddressMode => {
            vec![(fade(texture, "cuda.TextureObject(color, {address = 'wrap'})"), "normalised coordinates")]
        }
        Rule::SwappedNames => vec![
            (
                fade(
                    "cuda.int(color.shape[2]),\n        cuda.int(color.shape[1])",
                    "cuda.int(inputs.height), cuda.int(inputs.width)",
                ),
                "swap the two",
            ),
            (mix("(0.25), slang.float(100)", "(inputs.lift), slang.float(inputs.share)"), "swap the two"),
        ],
    }
}

#[test]
fn every_rule_has_the_severity_that_the_book_gives_scripts() {
    for rule in Rule::ALL {
        for (script, words) in breaches(rule) {
            let (severity, text) = match check(script, &inputs()) {
                Ok(messages) if messages.is_empty() => (Severity::Allowed, String::new()),
                Ok(messages) => (Severity::Warning, messages.concat()),
                Err(error) => (Severity::Error, error.to_string()),
            };
            assert!(
                severity == rule.severity(Caller::Script) && text.contains(words),
                "{rule:?}, {words:?}: {severity:?}\n{text}"
            );
        }
    }
}

#[test]
fn all_errors_come_together_with_both_lines() {
    let body =
        FADE.replace("cuda.float(", "cuda.double(").replace("TextureObject(color)", "SurfaceObject(outputs.Out)");
    let error = check(function(FORMS, "fade", &body), &inputs()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Script);
    let expected = "\
node `fade`: kernel `fade`, parameter `amount`: expected `float`, but got `double`
 --> forms.cu.lua:7:9
  |
7 |         cuda.double(inputs.amount),
  |         ^^^^^^^^^^^^^^^^^^^^^^^^^^^
  |
 ::: forms.cu:8:13
  |
8 |             float amount,
  |             ------------ declared here
  |
  = help: pass it as `float`, or change the declaration

error: kernel `fade`, parameter `input`: expected `cudaTextureObject_t`, but got `cuda.SurfaceObject` of output `Out`
 --> forms.cu.lua:8:9
  |
8 |         cuda.SurfaceObject(outputs.Out),
  |         ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  |
 ::: forms.cu:9:13
  |
9 |             cudaTextureObject_t input,
  |             ------------------------- declared here
help: pass `cuda.TextureObject(..)` here, and check the order of the arguments";
    assert!(error.help().unwrap().starts_with("pass `cuda.TextureObject(..)` here"));
    assert_eq!(portable(error), expected);
}

#[test]
fn an_error_in_a_late_frame_has_its_line_and_the_node_recovers() {
    let script = fade("cuda.float(inputs.amount)", "inputs.amount.value < 1 and cuda.float(0.5)\nor cuda.int(1)");
    let (color, faded) = ramp(3, 2);
    let mut rig = Rig::new(script, &[("amount", given("float", &[0.0])), ("Color", color)], &["Out"]);
    assert_eq!([rig.frame(), rig.frame()], [&faded[..]; 2]);
    rig.set(0, given("float", &[2.0]));
    for _ in 0..2 {
        assert!(portable(rig.graph.run().unwrap_err()).contains("forms.cu.lua:8:"));
    }
    rig.set(0, given("float", &[0.0]));
    assert_eq!(rig.frame(), faded);
}

#[test]
fn a_warning_comes_once_however_the_launch_changes() {
    let script = fade("cuda.int(color.shape[2])", "cuda.uint(color.shape[2])");
    let mut rig = Rig::new(script, &[("Color", ramp(1, 1).0), ("amount", given("float", &[0.5]))], &["Out"]);
    for width in 1..4 {
        let (color, faded) = ramp(width, 2);
        rig.set(0, color);
        assert_eq!(rig.frame(), faded);
    }
    assert_eq!(rig.messages.take().len(), 1);
    let misspelt = check(fade("kernel{", "kernel{gird = {1}, "), &inputs()).unwrap();
    assert!(misspelt[0].contains("did you mean `grid`?"), "{misspelt:?}");
}

#[test]
fn no_output_is_left_empty() {
    let unbound = fade("    return", "outputs.Spare = cuda.empty({1}, cuda.int) return");
    assert_refused(unbound, &inputs(), "nothing writes output `Spare`: it is never bound");
    let read_only = launch(
        "copy_pairs",
        "float2",
        "(function() outputs.X = cuda.empty({1}, cuda.float2) return cuda.array(outputs.X) end)()",
    );
    assert_refused(read_only, &inputs(), "nothing writes output `X`: it is bound only for reading");
    assert_refused(function(FORMS, "count", &COUNT.replace("{1}", "{0}")), &[], "output `Out` is empty");
    assert_refused(function(FORMS, "count", &COUNT.replace("outputs.", "self.memory.")), &[], "describes no output");
    assert_refused(fade("kernel{", "kernel{grid = {6 // 16}, "), &inputs(), "the grid has no blocks");
    assert_refused(
        fade("SurfaceObject(outputs.Out)", "SurfaceObject(cuda.image(1, 1, cuda.int))"),
        &inputs(),
        "assign it to `outputs`",
    );
    let error = running("")
        .dry_run(&[], Wiring { outputs: vec!["Result".into()], ..Wiring::default() })
        .unwrap_err()
        .to_string();
    assert!(
        error.contains("output `Result` is not described") && error.contains("the script describes `Out`"),
        "{error}"
    );
}

#[test]
fn a_devices_limits_are_checked_at_the_launchs_line() {
    for (script, words) in [
        (fade("kernel{", "kernel{block = {64, 64}, "), "over this kernel's limit of 1024"),
        (fade("kernel{", "kernel{block = {0}, "), "has no threads"),
        (fade("kernel{", "kernel{grid = {1, 70000}, "), "a grid of 1×70000×1 blocks is over"),
        (fade("kernel{", "kernel{sharedMemSize = 1 << 20, "), "dynamic shared memory"),
        (fade("cuda.image(color.shape[2]", "cuda.image(200000"), "over this device's limit"),
    ] {
        assert_refused(script.clone(), &inputs(), words);
        assert_refused(script, &inputs(), "--> forms.cu.lua:");
    }
}

#[test]
fn groups_must_agree_with_the_shader() {
    let flat = "bind = {block, a, b, out, gains}";
    for (groups, words) in [
        ("slang.bind({block, a, b, out, gains})", "this group must state its space"),
        (
            "slang.bind({block, a, b, out}, 0), slang.bind({gains}, 2)",
            "a group states space 0, where the shader declares nothing",
        ),
        ("slang.bind({block, a, b, out}, 1), slang.bind({gains}, 1)", "two groups state space 1"),
        ("slang.bind({block, a, b, out}, 1)", "(slot 0 of space 2)"),
    ] {
        assert_refused(mix(flat, groups), &inputs(), words);
    }
}

#[test]
fn entry_points_must_exist_on_both_sides() {
    assert_refused(running("").entry("cuont"), &[], "forms.cu has no entry point `cuont`; it has `fade`, ");
    assert_refused(running("").entry("bump"), &[], "the script has no global function `bump`");
    assert_refused(script(FORMS, "function count() end function bump() end"), &[], "one must be named");
    assert_refused(function("mix.slang", "mix", COUNT), &[], "it is Slang, but got `cuda.kernel`");
}

#[test]
fn a_missing_input_lists_all_that_are_needed() {
    let given = [("colour", described("uchar4", Tex2D, &[4, 6]))];
    assert_refused(function(FORMS, "fade", FADE), &given, "missing inputs: `Color`, `amount`");
    assert_refused(function(FORMS, "fade", FADE), &given, "was given `colour`");
}

#[test]
fn a_misspelt_input_that_has_a_default_is_a_warning() {
    let warnings = |name| {
        check(running("local gain = inputs.strength or 1"), &[(name, Input::Value(value("int", &[2.0])))]).unwrap()
    };
    assert!(warnings("strenght")[0].contains("did you mean `strength`?"));
    assert_eq!([warnings("strength").len(), warnings("blockDimX").len()], [0, 0]);
}
