//! Every form of the `cuda` table, by the values that arrive.

use std::sync::Arc;

use spg_abi::{ApiKind::Cuda, Backing, Value};
use spg_runtime::raw::{AnyComposite, Payload};
use spg_script::internal::Wiring;

use super::rig::*;

pub(crate) const FADE: &str = "
    local color = inputs.Color
    outputs.Out = cuda.image(color.shape[2], color.shape[1], color.dtype)
    return cuda.kernel{args = {
        cuda.int(color.shape[2]),
        cuda.int(color.shape[1]),
        cuda.float(inputs.amount),
        cuda.TextureObject(color),
        cuda.SurfaceObject(outputs.Out),
    }}";

/// A ramp of bytes, and what `fade` makes of it at a half.
pub(crate) fn ramp(width: usize, height: usize) -> (Payload, Vec<f64>) {
    let bytes: Vec<f64> = (0..4 * width * height).map(|index| (index % 251) as f64).collect();
    let faded = bytes.iter().enumerate().map(|(index, byte)| if index % 4 == 3 { *byte } else { (byte / 2.0).floor() });
    (texture(Cuda, "uchar4", [height, width], &bytes), faded.collect())
}

#[test]
fn the_default_grid_covers_an_image_whose_size_changes() {
    let mut rig = Rig::new(
        function(FORMS, "fade", FADE),
        &[("Color", ramp(1, 1).0), ("amount", given("double", &[0.5]))],
        &["Out"],
    );
    for (width, height) in [(1, 5), (3, 2), (7, 1), (10, 257), (3, 2)] {
        let (color, faded) = ramp(width, height);
        rig.set(0, color);
        assert_eq!(rig.frame(), faded);
        assert_eq!(rig.frame(), faded);
    }
}

#[test]
fn constructors_convert() {
    let body = "
        outputs.Out = cuda.empty({10}, cuda.double)
        return cuda.kernel{args = {
            cuda.bool(inputs.flag), cuda.char(-7.9), cuda.ushort(-1), cuda.uint64(0xFFFFFFFE00000003), cuda.double(10 / 4),
            cuda.float3(inputs.color), cuda.quatf(0, 0, 0, inputs.flag), cuda.float2x2(inputs.matrix), cuda.array(outputs.Out),
        }, block = {1}, grid = {1}}";
    let inputs = [
        ("flag", given("bool", &[1.0])),
        ("color", given("int3", &[1.0, 2.0, 3.0])),
        ("matrix", given("double2x2", &[5.0, 6.0, 7.0, 8.0])),
    ];
    assert_eq!(
        run(function(FORMS, "values", body), &inputs),
        [1.0, -7.0, 65535.0, 4294967294.0, 3.0, 2.5, 1.0, 3.0, 1.0, 7.0]
    );
}

#[test]
fn a_kernel_takes_48_arguments() {
    let body = "
        local args = {}
        for i = 0, 46 do args[i + 1] = (i % 2 == 0 and cuda.int or cuda.float)(i + rtx.frameId) end
        outputs.Out = cuda.empty({}, cuda.float)
        args[48] = cuda.array(outputs.Out)
        return cuda.kernel{args = args}";
    let mut rig = Rig::new(function(FORMS, "many", body), &[], &["Out"]);
    for frame in 0..3 {
        assert_eq!(rig.frame(), [(0..47).map(|i| f64::from((i + 1) * (i + frame))).sum::<f64>()]);
    }
}

fn copy(entry: &str, dtype: &str, count: usize, from: &str) -> spg_script::Script {
    let launch = format!("cuda.kernel{{args = {{cuda.int({count}), {from}, cuda.array(outputs.Out)}}}}");
    function(FORMS, entry, &format!("outputs.Out = cuda.empty({{{count}}}, cuda.{dtype}) return {launch}"))
}

#[test]
fn uploads_arrive_in_every_form() {
    let inputs = [
        ("vector", given("float3", &[1.0, 2.0, 3.0])),
        ("matrix", given("double2x2", &[1.0, 2.0, 3.0, 4.0])),
        ("pairs", Payload::Value(array("float2", &[1.0, 2.0, 3.0, 4.0]))),
        ("ints", Payload::Value(array("int", &[1.0, 2.0, 3.0, 4.0]))),
        ("raw", Payload::Value(array("uchar", &[0.0, 0.0, 128.0, 63.0]))),
        ("buffer", Payload::Resource(resource(Cuda, describe("float", Backing::Storage, &[2]), &[8.0, 9.0]))),
    ];
    let cases: [(&str, &[f64]); 14] = [
        ("cuda.array({1, 2.5, true}, cuda.float)", &[1.0, 2.5, 1.0]),
        ("cuda.array({{1, 2}, {3, 4}}, cuda.float2)", &[1.0, 2.0, 3.0, 4.0]),
        ("cuda.array(inputs.vector)", &[1.0, 2.0, 3.0]),
        ("cuda.float3(inputs.vector)", &[1.0, 2.0, 3.0]),
        ("cuda.array(inputs.matrix, cuda.float)", &[1.0, 2.0, 3.0, 4.0]),
        ("cuda.float2x2(inputs.matrix)", &[1.0, 2.0, 3.0, 4.0]),
        ("cuda.array(inputs.pairs, cuda.float4)", &[1.0, 2.0, 3.0, 4.0]),
        ("cuda.array(inputs.ints, cuda.float2)", &[1.0, 2.0, 3.0, 4.0]),
        ("cuda.array(inputs.raw, cuda.float)", &[1.0]),
        ("cuda.array(inputs.buffer)", &[8.0, 9.0]),
        ("cuda.array(inputs.buffer, cuda.float)", &[8.0, 9.0]),
        ("cuda.zeros({2}, cuda.float)", &[0.0; 2]),
        ("cuda.array(cuda.ones({1, 2}, cuda.float2))", &[1.0; 4]),
        ("cuda.full({3}, 0.25, cuda.float)", &[0.25; 3]),
    ];
    for (from, expected) in cases {
        assert_eq!(run(copy("copy_floats", "float", expected.len(), from), &inputs), expected, "{from}");
    }
}

#[test]
fn tokens_end_in_zero_assets_are_bytes_and_empty_arrays_are_null() {
    let asset = Value::Asset { path: std::path::Path::new("table.bin").into(), bytes: Ok([1, 2, 3, 4].into()) };
    let inputs = [
        ("mode", Payload::Value(Value::Token("ab".into()))),
        ("table", Payload::Value(asset)),
        ("none", Payload::Value(array("float", &[]))),
    ];
    assert_eq!(run(copy("copy_bytes", "uchar", 3, "cuda.array(inputs.mode)"), &inputs), [97.0, 98.0, 0.0]);
    assert_eq!(
        run(copy("copy_bytes", "uchar", 4, "cuda.array(inputs.table, cuda.uint)"), &inputs),
        [1.0, 2.0, 3.0, 4.0]
    );
    for empty in ["cuda.array(inputs.none)", "cuda.array({}, cuda.float)"] {
        assert_eq!(run(copy("copy_bytes", "uchar", 1, empty), &inputs), [f64::from(0xEE)]);
    }
}

#[test]
fn a_command_lines_list_takes_the_pointers_type() {
    let wiring = Wiring { outputs: vec!["Out".into()], values_are_untyped: true, ..Wiring::default() };
    let script = copy("copy_floats", "float", 3, "cuda.array(inputs.list)");
    let mut rig = Rig::on(&device(Cuda), script, &[("list", given("int3", &[1.0, 2.0, 3.0]))], wiring);
    assert_eq!(rig.frame(), [1.0, 2.0, 3.0]);
}

#[test]
fn a_long_array_passes_without_lua_and_edits_to_a_short_one_count() {
    let long: Vec<f64> = (0..250_000).map(f64::from).collect();
    let inputs = [("long", Payload::Value(array("double", &long))), ("short", given("float2", &[1.0, 2.0]))];
    assert_eq!(run(copy("copy_floats", "float", long.len(), "cuda.array(inputs.long, cuda.float)"), &inputs), long);
    let edit = "(function() inputs.short.value[2] = inputs.short.value[2] + 5 return cuda.array(inputs.short) end)()";
    let mut rig = Rig::new(copy("copy_floats", "float", 2, edit), &inputs, &["Out"]);
    assert_eq!([rig.frame(), rig.frame()], [[1.0, 7.0]; 2]);
}

#[test]
fn a_uint64_carries_an_address() {
    let body = "outputs.Out = cuda.empty({}, cuda.uint64) return cuda.kernel{args = {cuda.uint64(0x7F0012345678), cuda.array(outputs.Out)}}";
    assert_eq!(run(function(FORMS, "address", body), &[]), [0x7F00_1234_5678_u64 as f64]);
}

#[test]
fn blocks_and_grids_have_their_defaults() {
    let geometry = |shape: &str, fields: &str, inputs: &[(&str, Payload)]| {
        let body = format!(
            "outputs.Z = cuda.zeros({shape}, cuda.uint) outputs.Out = cuda.empty({{7}}, cuda.uint)
             return cuda.kernel{{args = {{cuda.array(outputs.Out)}}, {fields}}}"
        );
        run(function(FORMS, "geometry", &body), inputs).into_iter().map(|side| side as u32).collect::<Vec<_>>()
    };
    assert_eq!(geometry("{}", "", &[]), [256, 1, 1, 1, 1, 1, 0]);
    assert_eq!(geometry("{257}", "", &[]), [256, 1, 1, 2, 1, 1, 0]);
    assert_eq!(geometry("{17, 33}", "", &[]), [16, 16, 1, 3, 2, 1, 0]);
    assert_eq!(geometry("{17, 33, 2}", "", &[]), [16, 16, 1, 3, 2, 2, 0]);
    assert_eq!(geometry("{17, 33}", "grid = {2}", &[]), [16, 16, 1, 2, 1, 1, 0]);
    assert_eq!(geometry("{17, 33}", "block = {64 / 2}, sharedMemSize = 48", &[]), [32, 1, 1, 2, 17, 1, 48]);
    let sides = [("blockDimX", given("int", &[8.0])), ("blockDimZ", given("uint", &[2.0]))];
    assert_eq!(geometry("{3, 9}", "", &sides), [8, 1, 2, 2, 3, 1, 0]);
    assert_eq!(geometry("{3, 9}", "block = {4, 4}", &sides), [4, 4, 1, 3, 1, 1, 0]);
}

#[test]
fn a_volumes_shape_is_height_width_depth() {
    let body = "
        outputs.Out = cuda.image({2, 3, 4}, cuda.int)
        assert(outputs.Out.rank == 3 and outputs.Out.shape[3] == 4)
        return cuda.kernel{args = {cuda.SurfaceObject(outputs.Out)}, block = {1}}";
    assert_eq!(run(function(FORMS, "volume", body), &[]), volume());
}

pub(crate) fn volume() -> Vec<f64> {
    (0..24).map(|index| f64::from(index % 3 + 10 * (index / 3 % 2) + 100 * (index / 6))).collect()
}

#[test]
fn the_sampler_and_the_read_mode_are_obeyed() {
    let sample = |dtype: &str, settings: &str, x: f64| {
        let body = format!(
            "outputs.Out = cuda.empty({{1}}, cuda.float4)
             return cuda.kernel{{args = {{cuda.TextureObject(inputs.In, {settings}), cuda.float2({x}, 0.5), cuda.array(outputs.Out)}}}}"
        );
        let input = texture(Cuda, dtype, [1, 2], &[0.0, 0.0, 0.0, 0.0, 255.0, 0.0, 0.0, 0.0]);
        run(function(FORMS, "sample", &body), &[("In", input)])[0]
    };
    assert_eq!(sample("half4", "nil", 9.0), 255.0);
    assert_eq!(sample("uchar4", "{}", 1.0), 1.0);
    assert_eq!(sample("float4", "{filter = 'linear'}", 1.0), 127.5);
    assert_eq!(sample("float4", "{address = 'border'}", 9.0), 0.0);
    assert_eq!(sample("float4", "{address = 'wrap', normalizedCoords = true}", 1.25), 0.0);
    assert_eq!(sample("float4", "{address = 'mirror', normalizedCoords = true}", 1.25), 255.0);
}

#[test]
fn a_composites_channels_and_parameters_bind() {
    let channel =
        |shape: &[usize], numbers: &[f64]| resource(Cuda, describe("float", Backing::Storage, shape), numbers);
    let cloud = AnyComposite {
        channels: vec![
            ("Counts".into(), channel(&[1], &[2.0])),
            ("Coordinates".into(), channel(&[3, 1], &[4.0, 5.0, 6.0])),
        ],
        params: vec![("maxPoints".into(), value("uint", &[3.0]))],
        ..AnyComposite::default()
    };
    let body = "
        local cloud = inputs.Out
        outputs.Out = cuda.empty({cloud.params.maxPoints.value}, cuda.float)
        return cuda.kernel{args = {cuda.int(cloud.params.maxPoints), cuda.array(cloud.tensors.Coordinates), cuda.array(outputs.Out)}}";
    assert_eq!(
        run(function(FORMS, "copy_floats", body), &[("Out", Payload::Composite(Arc::new(cloud)))]),
        [4.0, 5.0, 6.0]
    );
}

#[test]
fn a_kernel_in_a_namespace_goes_by_its_own_name() {
    assert_eq!(run(function(FORMS, "nested", COUNT), &[]), [7.0]);
    assert_eq!(run(function(FORMS, "nested", COUNT).entry("filters::nested"), &[]), [7.0]);
}

#[test]
fn an_integer_that_the_kernel_uses_as_a_handle_takes_one() {
    let body = "outputs.Out = cuda.empty({}, cuda.float)
        return cuda.kernel{args = {cuda.TextureObject(inputs.In), cuda.array(outputs.Out)}}";
    assert_eq!(run(function(FORMS, "disguised", body), &[("In", texture(Cuda, "float", [1, 2], &[3.0, 4.0]))]), [4.0]);
}
