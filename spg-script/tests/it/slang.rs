//! Every form of the `slang` table, by the values that arrive.

use spg_abi::{Backing, Description};
use spg_runtime::DeviceChoice;
use spg_runtime::raw::Payload;
use spg_runtime::raw::RawDevice;
use spg_script::Script;
use spg_script::internal::Wiring;

use super::rig::*;

pub(crate) const BLOCK: [f64; 9] = [0.5, 3.0, 1.0, 7.0, 0.25, 0.0, 20.0, -2.0, 9.0];

pub(crate) fn block(values: &str) -> Script {
    let bind = format!("slang.ParameterBlock({values}), slang.RWStructuredBuffer(outputs.Out)");
    function(
        "block.slang",
        "block",
        &format!(
            "outputs.Out = slang.empty({{9}}, slang.float)\nreturn slang.compute{{bind = {{{bind}}}, grid = {{1}}}}"
        ),
    )
}

pub(crate) const IN_ORDER: &str = "slang.float(0.5), slang.float3(1, 2, 3), slang.bool(true), slang.float2x2(5, 6, 7, 8),
    slang.array({0.75, 0.25}, slang.float), slang.float(10), slang.int(-1), slang.float(20), slang.int(-2), slang.uint(9)";

#[test]
fn a_blocks_values_fill_its_fields_in_order() {
    assert_eq!(run(block(IN_ORDER), &[]), BLOCK);
}

#[test]
fn offsets_pick_fields_and_fill_arrays_of_structs_by_member() {
    // The offsets are those of the std140 rules.
    let values = "slang.uint(9, 144), slang.float(0.5, 0), slang.float3(inputs.tint, {offset = 16}), slang.int(1),
        slang.float2x2(inputs.turn, {offset = 32, strides = {4, 16}}), slang.array(inputs.weights, slang.float, {64, {16}}),
        slang.array({10, 20}, slang.float, {offset = 112, strides = {16}}), slang.array({-1, -2}, slang.int, 116)";
    let inputs = [
        ("tint", given("float3", &[1.0, 2.0, 3.0])),
        ("turn", given("double2x2", &[5.0, 6.0, 7.0, 8.0])),
        ("weights", Payload::Value(array("double", &[0.75, 0.25]))),
    ];
    assert_eq!(run(block(values), &inputs), BLOCK);
    assert_eq!(run(block(&values.replace("{64, {16}}", "{64, 16}")), &inputs), BLOCK);
    for old in ["{offset = 32, order = slang.column_major, stride = 16}", "{32, slang.column_major, 16}"] {
        assert_eq!(run(block(&values.replace("{offset = 32, strides = {4, 16}}", old)), &inputs), BLOCK);
    }
}

#[test]
fn the_shaders_layout_wins_with_one_warning() {
    let wrong = [
        ("slang.float3(1, 2, 3)", "slang.float3(1, 2, 3, 4)", "`params.tint`"),
        ("(5, 6, 7, 8)", "(5, 6, 7, 8, {offset = 32, order = slang.row_major, stride = 16})", "`params.turn`"),
        ("0.25}, slang.float)", "0.25}, slang.float, {strides = {4}})", "`params.weights`"),
    ];
    for (right, wrong, field) in wrong {
        let mut rig = Rig::new(block(&IN_ORDER.replace(right, wrong)), &[], &["Out"]);
        assert_eq!([rig.frame(), rig.frame()], [BLOCK; 2]);
        let messages = rig.messages.take();
        assert!(matches!(&messages[..], [only] if only.contains(field) && only.contains("wins")), "{messages:?}");
    }
}

/// For `gaps.slang`, which gives row 3 of its second matrix if the block's `bool` is true.
pub(crate) const GAPS: &str = "
    outputs.Out = slang.empty({1}, slang.float4)
    local counting = {}
    for index = 1, 16 do counting[index] = index - 1 end
    return slang.compute{grid = {1}, bind = {
        slang.ParameterBlock(slang.bool(true)),
        slang.StructuredBuffer(slang.zeros({2}, slang.float4x4)),
        slang.StructuredBuffer(slang.array({{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0}, counting}, slang.float4x4)),
        slang.RWStructuredBuffer(outputs.Out)}}
";

#[test]
fn uploaded_matrices_keep_their_rows() {
    assert_eq!(run(function("gaps.slang", "last_row", GAPS), &[]), [12.0, 13.0, 14.0, 15.0]);
}

pub(crate) const MIX_PARTS: &str = "
    outputs.Out = slang.image(inputs.A.shape, slang.float4)
    local block = slang.ParameterBlock(slang.float(0.25), slang.float(100))
    local a, b, out = slang.Texture2D(inputs.A), slang.Texture2D(inputs.B), slang.RWTexture2D(outputs.Out)
    local gains = slang.StructuredBuffer(slang.array({2}, slang.float))
";

/// Inputs of `mix` at a size that no block divides, and its result.
pub(crate) fn mix_case() -> ([(&'static str, Payload); 2], Vec<f64>) {
    let a: Vec<f64> = (0..4 * 9 * 5).map(f64::from).collect();
    let mixed = a.iter().map(|a| (0.75 * a + 0.25 * 8.0) * 2.0 + 100.0).collect();
    (
        [
            ("A", texture(SLANG_API, "float4", [5, 9], &a)),
            ("B", texture(SLANG_API, "float4", [5, 9], &vec![8.0; a.len()])),
        ],
        mixed,
    )
}

#[test]
fn flat_lists_match_by_kind_and_groups_by_slot() {
    let (inputs, mixed) = mix_case();
    for launch in [
        "slang.compute{bind = {block, a, b, out, gains}}",
        "slang.dispatch{stage = 'compute', numthreads = {32, 32, 1}, bind = {gains, out, a, block, b}}",
        "slang.compute{slang.bind({gains}, 2), slang.bind({block, a, b, out}, 1), grid = {2, 2, 1}}",
    ] {
        assert_eq!(
            run(function("mix.slang", "mix", &format!("{MIX_PARTS} return {launch}")), &inputs),
            mixed,
            "{launch}"
        );
    }
}

#[test]
fn an_empty_that_is_bound_as_a_texture_is_one() {
    let (inputs, mixed) = mix_case();
    let body =
        MIX_PARTS.replace("slang.image", "slang.empty") + "return slang.compute{bind = {block, a, b, out, gains}}";
    let mut rig = Rig::new(function("mix.slang", "mix", &body), &inputs, &["Out"]);
    assert_eq!(rig.frame(), mixed);
    assert_eq!(*rig.output(0).description(), describe("float4", Backing::Tex2D, &[5, 9]));
}

pub(crate) fn buffers(entry: &str, output: &str, bind: &str) -> Script {
    function(
        "buffers.slang",
        entry,
        &format!("outputs.Out = slang.{output}\nreturn slang.compute{{bind = {{{bind}}}}}"),
    )
}

#[test]
fn rwbuffer_makes_a_typed_buffer_that_buffer_reads() {
    let ramp = buffers(
        "ramp",
        "empty({3}, slang.uchar4)",
        "slang.ParameterBlock(slang.float(0.2)), slang.RWBuffer(outputs.Out)",
    );
    let mut rig = Rig::new(ramp, &[], &["Out"]);
    assert_eq!(rig.frame(), [[0.0; 4], [51.0; 4], [102.0; 4]].concat());
    assert_eq!(rig.output(0).description().backing, Backing::Typed);

    let widen =
        buffers("widen", "empty({3}, slang.float4)", "slang.Buffer(inputs.In), slang.RWStructuredBuffer(outputs.Out)");
    let floats = run(widen, &[("In", Payload::Resource(rig.output(0)))]);
    assert!(
        floats.iter().enumerate().all(|(index, float)| (float - 0.2 * (index / 4) as f64).abs() < 1e-6),
        "{floats:?}"
    );
}

#[test]
fn byte_address_buffers_bind_uploads_and_stateful_outputs() {
    let bind =
        "slang.ByteAddressBuffer(slang.array({1, 5}, slang.uint)), slang.RWByteAddressBuffer(slang.array(outputs.Out))";
    let mut rig = Rig::new(buffers("accumulate", "empty({1}, slang.uint, slang.stateful)", bind), &[], &["Out"]);
    assert_eq!([rig.frame(), rig.frame(), rig.frame()], [[5.0], [10.0], [15.0]]);
}

#[test]
fn an_empty_array_binds_a_placeholder() {
    let (inputs, _) = mix_case();
    let body = MIX_PARTS.replace("{2}", "{}") + "return slang.compute{bind = {block, a, b, out, gains}}";
    // The shader reads past its end, which the simulator reports.
    if SLANG_API == spg_abi::ApiKind::Vulkan {
        assert_eq!(run(function("mix.slang", "mix", &body), &inputs).len(), 4 * 9 * 5);
    } else {
        let simulator = RawDevice::open(SLANG_API, DeviceChoice::Cpu).unwrap();
        let one = simulator
            .allocate(&Description { shape: [1, 1].into(), ..*inputs[0].1.resources().next().unwrap().description() });
        let one = Payload::Resource(one.unwrap());
        let wiring = Wiring { outputs: vec!["Out".into()], ..Wiring::default() };
        let mut rig =
            Rig::on(&simulator, function("mix.slang", "mix", &body), &[("A", one.clone()), ("B", one)], wiring);
        assert!(rig.graph.run().unwrap_err().message().contains("of `gains`, which has 0 bytes"));
    }
}

#[test]
fn four_components_fill_a_padded_triple() {
    let bind = "slang.RWStructuredBuffer(outputs.Out), slang.StructuredBuffer(slang.array({{1, 2, 3, 0}, {4, 5, 6, 0}}, slang.float4))";
    assert_eq!(run(buffers("pad", "empty({1}, slang.float4)", bind), &[]), [4.0, 5.0, 6.0, 1.0]);
}

#[test]
fn a_sampler_filters() {
    let bind =
        "slang.RWStructuredBuffer(outputs.Out), slang.Texture2D(inputs.In), slang.SamplerState{filter = 'linear'}";
    let input = texture(SLANG_API, "half4", [1, 2], &[[2.0; 4], [4.0; 4]].concat());
    assert_eq!(run(buffers("blend", "empty({1}, slang.float4)", bind), &[("In", input)]), [3.0; 4]);
}

#[test]
fn the_default_grid_covers_a_volume() {
    let script = buffers("volume", "image({2, 3, 4}, slang.int)", "slang.RWTexture3D(outputs.Out)");
    assert_eq!(run(script, &[]), super::cuda::volume());
}
