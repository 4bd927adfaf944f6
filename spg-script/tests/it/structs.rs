//! Structs as tables, and numbers that are held to each member.

use spg_abi::ApiKind::Cuda;
use spg_abi::Backing::Storage;
use spg_abi::Value;
use spg_runtime::raw::Payload;
use spg_script::Script;

use super::rig::*;
use super::slang::{BLOCK, block};

/// A kernel whose last parameter gets `count` floats.
pub(crate) fn launch(entry: &str, count: usize, arguments: &str) -> Script {
    let launch = format!("cuda.kernel{{args = {{{arguments}, cuda.array(outputs.Out)}}, block = {{1}}, grid = {{1}}}}");
    function(PARTS, entry, &format!("outputs.Out = cuda.empty({{{count}}}, cuda.float)\nreturn {launch}"))
}

#[test]
fn a_struct_is_a_table_by_name_or_in_order() {
    let inputs = [("scale", given("double", &[2.5])), ("count", given("uint", &[3.0]))];
    for options in [
        "{count = 3, scale = 2.5}",
        "{2.5, 6 / 2}",
        "{cuda.float(2.5), cuda.int(3)}",
        "{scale = inputs.scale, count = inputs.count}",
        "cuda.array({0, 0, 0x20, 0x40, 3, 0, 0, 0}, cuda.uchar)",
    ] {
        assert_eq!(run(launch("options", 2, options), &inputs), [2.5, 3.0], "{options}");
    }
}

#[test]
fn a_table_that_changes_between_frames_is_read_again() {
    let lua = "local options = {scale = 1, count = 0}
        function options_of() options.count = rtx.frameId // 2 return options end
        function listed(inputs, outputs)
            outputs.Out = cuda.empty({2}, cuda.float)
            return cuda.kernel{args = {{options_of()}, cuda.int(0), cuda.array(outputs.Out)}, block = {1}}
        end";
    let mut rig = Rig::new(script(PARTS, lua), &[], &["Out"]);
    assert_eq!([(); 5].map(|()| rig.frame()[1]), [0.0, 0.0, 1.0, 1.0, 2.0]);
}

#[test]
fn members_may_be_structs_arrays_enums_and_resources() {
    let body = "
        outputs.Out = cuda.empty({7}, cuda.float)
        return cuda.kernel{block = {1}, grid = {1}, args = {{
            tag = -5, weight = 0.25, mode = inputs.mode, steps = {{1.5, 2}, {scale = 3, count = 4}},
            tint = {6, 7, 8}, table = cuda.array(inputs.table), out = cuda.array(outputs.Out),
        }}}";
    let mode = Payload::Value(Value::Token("Subtract".into()));
    let inputs = [("mode", mode), ("table", floats(Cuda, Storage, &[2], &[0.0, 9.0]))];
    for body in [body, &body.replace("cuda.array(inputs.table)", "{0, 9}").replace("inputs.mode", "7")] {
        assert_eq!(run(function(PARTS, "job", body), &inputs), [-5.0, 0.25, 7.0, 1.5, 4.0, 8.0, 9.0]);
    }
}

#[test]
fn a_list_of_tables_is_a_buffer_of_structs() {
    for all in [
        "{{1, 2}, {scale = 0.5, count = -4}}, cuda.int(1)",
        "cuda.array({{0.5, -4}}), cuda.int(0)",
        "{count = -4, scale = 0.5}, cuda.int(0)",
    ] {
        assert_eq!(run(launch("listed", 2, all), &[]), [0.5, -4.0], "{all}");
    }
    let zero_is_any_type = launch("listed", 2, "cuda.array({0.5, 0}, cuda.float), cuda.int(0)");
    assert_eq!(Rig::new(zero_is_any_type, &[], &["Out"]).frame(), [0.5, 0.0]);
}

#[test]
fn bits_that_are_packed_for_a_struct_pass_with_a_warning() {
    for (options, expected) in [
        ("cuda.uint2(0x40200000, 3)", [2.5, 3.0]),
        ("cuda.int2(0x40200000, -3)", [2.5, -3.0]),
        ("cuda.uint64(3 << 32 | 0x40200000)", [2.5, 3.0]),
        ("cuda.float2(2.5, (string.unpack('f', string.pack('i4', 3))))", [2.5, 3.0]),
        ("cuda.float2(2.5, 0)", [2.5, 0.0]),
    ] {
        assert_eq!(run_warned(launch("options", 2, options), &[], "raw bits"), expected, "{options}");
    }
}

#[test]
fn each_member_is_checked() {
    for (options, words) in [
        ("cuda.float2(2, 3)", "expected `int` for `Options.count`, but got `float`"),
        ("cuda.int2(2, 3)", "expected `float` for `Options.scale`, but got `int`"),
        ("cuda.int2(-2, 3)", "expected `float` for `Options.scale`, but got `int`"),
        ("cuda.double(2)", "expected `float` for `Options.scale`, but got `double`"),
        ("cuda.array({2, 3}, cuda.float)", "give its members one by one"),
        ("{cuda.float(2), cuda.float(3)}", "`options.count`: expected `int`, but got `float`"),
        ("{2, 3.5}", "`options.count`: expected a number that fits in `int`, but got 3.5"),
        ("{2, 1 << 31}", "but got 2147483648"),
        ("{2}", "expected 2 members, but got 1"),
        ("{scale = 2}", "`options.count`: expected `int`, but got nothing"),
        ("{scale = 2, cuont = 3}", "but got `cuont`"),
        ("{2, count = 3}", "both a list and the name `count`"),
        ("{2, nil, 3}", "entry 2 of the list is nil"),
        ("{2, print}", "but got a function"),
        ("(function() local t = {} t[1] = t return t end)()", "does one hold itself?"),
        ("(function() local t = {} while true do t = cuda.array({t, t}) end end)()", "does one hold itself?"),
    ] {
        assert_refused(launch("options", 2, options), &[], words);
    }
    let listed = |all: &str| launch("listed", 2, &format!("{all}, cuda.int(0)"));
    assert_refused(listed("cuda.array({2, 3}, cuda.float)"), &[], "expected `int` for `Options.count`");
    assert_refused(listed("{{2, 3}, {2, 0.5}}"), &[], "`all[1].count`");
    let inputs = [("In", described("float", Storage, &[4, 2]))];
    assert_warns(listed("cuda.array(inputs.In)"), &inputs, "expected `int` for `Options.count`");
}

#[test]
fn a_block_takes_tables_for_itself_and_its_parts() {
    let lights = "{{power = 10, kind = -1}, {20, -2}}";
    let (first, last) =
        ("slang.float(0.5), {1, 2, 3}, slang.bool(true), {{5, 6}, {7, 8}}, {0.75, 0.25}", "slang.uint(9)");
    for values in [
        format!("{first}, {lights}, {last}"),
        format!("{{{first}, {lights}, {last}}}"),
        format!("{}, {lights}, {last}", first.replace("{{5, 6}, {7, 8}}", "{5, 6, 7, 8}")),
        format!("{first}, {{power = 10, kind = -1}}, {{kind = -2, power = 20}}, {last}"),
        format!(
            "{{gain = 0.5, tint = slang.float3(1, 2, 3), flag = true, turn = {{{{5, 6}}, {{7, 8}}}},
               weights = {{0.75, 0.25}}, lights = {lights}, last = 9}}"
        ),
    ] {
        assert_eq!(run(block(&values), &[]), BLOCK, "{values}");
    }
    let wrong = |right, wrong| block(&format!("{first}, {}, {last}", lights.replace(right, wrong)));
    assert_refused(wrong("kind = -1", "knid = -1"), &[], "expected one of `power`, `kind`, but got `knid`");
    assert_refused(wrong(", kind = -1", ""), &[], "`params.lights[0].kind`");
    assert_refused(wrong("-2", "0.5"), &[], "`params.lights[1].kind`: expected a number that fits in `int`");
}

#[test]
fn vectors_fill_only_the_members_that_they_are_like() {
    let lamp = |dtype: &str| {
        let lamps = format!("slang.array({{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12}}, slang.{dtype})");
        let bind = format!("slang.ParameterBlock({lamps}), slang.RWStructuredBuffer(outputs.Out)");
        shader("lamp", "empty({1}, slang.float)", &bind)
    };
    assert_eq!(run(lamp("float3"), &[]), [10.0]);
    assert_refused(lamp("float4"), &[], "`lamps[0].color`");
}

#[test]
fn a_buffer_serves_for_its_address() {
    let script = |first| launch("by_address", 1, &format!("{first}, {{index = 2, address = cuda.int64(inputs.In)}}"));
    let inputs = [("In", floats(Cuda, Storage, &[3], &[1.0, 20.0, 300.0]))];
    assert_eq!(run(script("cuda.uint64(inputs.In)"), &inputs), [320.0]);
    assert_eq!(run(script("cuda.uint64(cuda.ones({2}, cuda.float))"), &inputs), [301.0]);
    let image = [("In", described("float", spg_abi::Backing::Tex2D, &[1, 3]))];
    assert_refused(script("cuda.uint64(inputs.In)"), &image, "expected a storage buffer");
}

#[test]
fn bfloat16_is_a_number() {
    let brain = |gain: &str| {
        let body = format!(
            "outputs.Out = cuda.empty({{1}}, cuda.bfloat16)
             return cuda.kernel{{args = {{{gain}, cuda.array({{0, 2^100}}, cuda.bfloat16), cuda.array(outputs.Out)}}}}"
        );
        function(PARTS, "brain", &body)
    };
    assert_eq!(run(brain("cuda.bfloat16(3)"), &[]), [3.0 * 2_f64.powi(100)]);
    for (gain, words) in [("cuda.ushort(0x4040)", "raw bits"), ("cuda.ushort(3)", "its number is taken")] {
        assert_eq!(run_warned(brain(gain), &[], words), [3.0 * 2_f64.powi(100)]);
    }
    assert_refused(brain("cuda.half(3)"), &[], "expected `bfloat16`, but got `half`");
}
