//! What a script sees.

use spg_abi::{Backing, Dtype, Number, Numbers, Value};
use spg_script::internal::Input;

use crate::rig::*;

fn inputs() -> Vec<(&'static str, Input)> {
    let all_bits = Numbers::collect("uint64".parse().unwrap(), false, [Number::Integer(u64::MAX.into())]).unwrap();
    let cloud = Input::Composite {
        name: "".into(),
        doc: "A sweep".into(),
        channels: vec![
            ("Coordinates".into(), describe("float", Backing::Storage, &[3, 9])),
            ("Counts".into(), describe("int", Backing::Storage, &[1])),
        ],
        params: vec![("maxPoints".into(), value("uint", &[9.0]))],
    };
    vec![
        ("line", described("half", Backing::Tex1D, &[5])),
        ("volume", described("float4", Backing::Tex3D, &[4, 2, 3])),
        ("buffer", described("double", Backing::Storage, &[4, 2, 3])),
        ("gain", Input::Value(value("half", &[0.5]))),
        ("flag", Input::Value(value("bool", &[0.0]))),
        ("bits", Input::Value(Value::Numbers(all_bits))),
        ("mode", Input::Value(Value::Token("fast".into()))),
        ("matrix", Input::Value(value("float2x2", &[1.0, 2.0, 3.0, 4.0]))),
        ("long", Input::Value(array("int2", &(0..100).map(f64::from).collect::<Vec<_>>()))),
        ("none", Input::Value(array("float", &[]))),
        ("cloud", cloud),
    ]
}

#[track_caller]
fn assert_all(facts: &[&str]) {
    let asserts: Vec<String> = facts.iter().map(|fact| format!("assert({fact})")).collect();
    assert_eq!(
        check(running(&format!("local join = table.concat\n{}", asserts.join("\n"))), &inputs()).unwrap(),
        [""; 0]
    );
}

#[test]
fn inputs_have_their_fields() {
    assert_all(&[
        "join(inputs.line.shape, ' ') == '5' and inputs.line.rank == 1 and inputs.line.dtype == cuda.half",
        "join(inputs.volume.shape, ' ') == '2 3 4' and inputs.volume.value == nil and not inputs.volume.isComposite",
        "join(inputs.buffer.shape, ' ') == '4 2 3'",
        "inputs.gain.value == 0.5 and inputs.gain.shape == nil and inputs.gain.sourceShape == nil",
        "inputs.flag.value == false and inputs.mode.value == 'fast' and inputs.bits.value == -1",
        "join(inputs.matrix.value, ' ') == '1.0 2.0 3.0 4.0'",
        "inputs.long.sourceShape[1] == 50 and #inputs.long.value == 100 and inputs.long.value[100] == 99",
        "inputs.none.sourceShape[1] == 0 and #inputs.none.value == 0",
        "inputs.absent == nil and cuda.absent == nil and slang.absent == nil and cuda.Texture2D == nil",
        "inputs.cloud.isComposite and inputs.cloud.status == 'complete'",
        "inputs.cloud.name == 'cloud' and inputs.cloud.doc == 'A sweep'",
        "join(inputs.cloud.channelNames, ' ') == 'Coordinates Counts' and inputs.cloud.paramNames[1] == 'maxPoints'",
        "inputs.cloud.tensors.Coordinates.shape[2] == 9 and inputs.cloud.params.maxPoints.value == 9",
        "rtx.frameId == 0 and rtx.product == nil",
    ]);
}

#[test]
fn the_old_third_argument_holds_the_values() {
    let lua = format!(
        "function count(inputs, outputs, values) assert(values.gain.value == 0.5 and not values.line) {COUNT} end"
    );
    check(script(FORMS, lua), &inputs()).unwrap();
}

#[test]
fn both_tables_have_every_dtype() {
    let facts: Vec<String> = Dtype::all()
        .map(|dtype| {
            let ones = vec!["1"; dtype.components()].join(", ");
            format!("cuda.{dtype} == slang.{dtype} and cuda.{dtype}.name == '{dtype}' and cuda.{dtype}({ones}).value")
        })
        .collect();
    assert_all(&facts.iter().map(String::as_str).collect::<Vec<_>>());
}

#[test]
fn constructors_show_what_they_made() {
    assert_all(&[
        "cuda.int ~= cuda.uint and tostring(cuda.float3) == 'float3'",
        "math.type(cuda.int(7 / 2).value) == 'integer' and cuda.int(-7 / 2).value == -3",
        "cuda.uchar(300).value == 44 and cuda.uint(-1).value == 0xFFFFFFFF and cuda.uint64(inputs.bits).value == -1",
        "cuda.bool(1).value == true and cuda.int(true).value == 1 and cuda.half(0.1).value == 0.0999755859375",
        "join(cuda.int3(2).value, ' ') == '2 2 2' and join(cuda.int3({1, 2}, inputs.gain).value, ' ') == '1 2 0'",
        "join(cuda.double2x2({{1, 2}, {3, 4}}).value, ' ') == '1.0 2.0 3.0 4.0'",
    ]);
}

#[test]
fn wrong_calls_are_named() {
    for (code, words) in [
        ("cuda.int(2^31)", "int: 2147483648.0 does not fit in `int`"),
        ("cuda.char(128)", "128 does not fit in `char`"),
        ("cuda.uint(0/0)", "does not fit in `uint`"),
        ("cuda.float('1')", "float: expected a number or a value input, but got the string \"1\""),
        ("cuda.float(inputs.mode)", "value input `mode` is text"),
        ("cuda.float3(1, 2)", "float3: expected 3 numbers, but got 2"),
        ("cuda.float(inputs.long)", "an array goes in with `array`"),
        ("cuda.image(4, 4)", "cuda.image: expected a dtype"),
        ("cuda.image(-4, 4, cuda.int)", "expected a number of 0 or more for the width, but got the number -4"),
        ("slang.image({1, 2, 3, 4}, slang.int)", "a texture has 1 to 3 dimensions"),
        ("cuda.empty({1, 1, 1, 1, 1, 1, 1, 1, 1}, cuda.int)", "a buffer has up to 8 dimensions"),
        ("cuda.array({1}, 4)", "cuda.array: expected a dtype"),
        ("cuda.array({{1, 2}}, cuda.float3)", "expected 3 numbers for each `float3`, but entry 1 has 2"),
        ("cuda.array(inputs.matrix, cuda.float3)", "`float3` needs a multiple of 3 numbers, but got 4"),
        ("cuda.TextureObject(inputs.gain)", "expected a resource, but got value input `gain`"),
        ("cuda.TextureObject(inputs.line, {filter = 'cubic'})", "one of `point`, `linear`"),
        ("cuda.TextureObject(inputs.line, {filtre = 'point'})", "there is no field `filtre`"),
        ("cuda.kernel{args = {cuda.int(1), nil, cuda.int(1)}}", "entry 2 of `args` is nil"),
        ("cuda.kernel{args = {5}}", "wrap a number in a dtype"),
        ("cuda.kernel{block = {1, 1, 1, 1}}", "expected 1 to 3 entries in `block`"),
        ("slang.compute{stage = 'raygen'}", "\"compute\" for `stage`"),
        ("slang.bind({}, -1)", "a whole number from 0 for the space"),
        ("slang.rayQuery{bind = 3}", "slang.rayQuery: expected a list for `bind`"),
        ("slang.traceRays{hit = {{}, {}}}", "slang.traceRays: expected one hit group"),
        ("slang.binding('scene', inputs.scene)", "slang.binding: expected the geometry"),
        ("outputs.X = cuda.int(1)", "or an input to copy, for output `X`, but got a `int` value"),
        ("self.memory.X = 3", "for memory `X`"),
        ("cuda.static(1)", "static: expected a function"),
        ("local x = inputs.gain * 2", "compute with its `.value`"),
        (
            "local x = inputs.cloud.tensors.counts",
            "no channel `counts`; it has `Coordinates`, `Counts`; did you mean `Counts`?",
        ),
        ("local x = inputs.cloud.params.max", "no parameter `max`; it has `maxPoints`"),
        ("do return end", "expected the function to return a launch"),
    ] {
        assert_refused(running(code), &inputs(), words);
    }
}

#[test]
fn the_log_has_levels_and_lines() {
    let messages = check(running("print(1, nil, 'a')\ninfo('b')\nwarning(cuda.int)"), &[]).unwrap();
    assert_eq!(
        messages,
        ["info: forms.cu.lua:2: 1\tnil\ta", "info: forms.cu.lua:3: b", "warning: forms.cu.lua:4: int"]
    );
}

#[test]
fn the_bounded_library_functions_still_do_their_work() {
    let code = "
        local t = {3, 1, 2}
        table.insert(t, 5) table.insert(t, 1, 9) table.insert(t, 6, 7)
        assert(table.concat(t, ',') == '9,3,1,2,5,7' and table.concat(t, '', 2, 3) == '31')
        assert(table.remove(t) == 7 and table.remove(t, 1) == 9 and table.remove(t, 4) == 5 and table.remove({}) == nil)
        table.sort(t) assert(table.concat(t) == '123')
        table.sort(t, function(a, b) return a > b end) assert(table.concat(t) == '321')
        local words = {'b', 'a'} table.sort(words) table.sort({}) assert(words[1] == 'a')
        assert(table.concat(table.move(t, 1, 2, 2, {0})) == '032')
        assert(('ab'):rep(2, '-') == 'ab-ab' and string.rep('x', 0) == '' and ('%5.1f'):format(1) == '  1.0')
        assert(setmetatable({}, {__index = function() return 4 end}).x == 4 and collectgarbage('count') > 0)";
    check(running(code), &[]).unwrap();
}

#[test]
fn descriptors_have_the_fields_of_nvidias() {
    let code = "
        local function show(it) return it.bufferType .. ' ' .. tostring(it.isOutput) .. ' ' .. tostring(it.isValid) end
        assert(show(inputs.Color) == 'TEXTURE false true' and show(inputs.Points) == 'BUFFER false true')
        assert(show(cuda.image(1, 1, cuda.int)) == 'TEXTURE true true' and show(cuda.empty({1}, cuda.int)) == 'BUFFER true true')
        assert(show(cuda.ones({1}, cuda.int)) == 'BUFFER false true' and cuda.kernel{}.isValid)
        for _, it in ipairs{cuda.half4, cuda.char, slang.uint64, slang.float3x3, cuda.bfloat162, cuda.bool3} do
            print(it.code .. '/' .. it.bits .. '/' .. it.lanes)
        end";
    let texture = described("half4", spg_abi::Backing::Tex2D, &[1, 1]);
    let inputs = [("Color", texture), ("Points", described("int", spg_abi::Backing::Storage, &[1]))];
    let lines = check(running(code), &inputs).unwrap();
    // The codes are those of dlpack.h.
    let expected = ["2/16/4", "0/8/1", "1/64/1", "2/32/9", "4/16/2", "6/8/3"];
    assert_eq!(lines.iter().map(|line| line.rsplit(' ').next().unwrap()).collect::<Vec<_>>(), expected);
}
