//! Seeded mutations of sound launches: each must give an error or a launch, never a panic.
//!
//! `SPG_FUZZ_SECONDS` makes it go on for that long.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

use fastrand::Rng;
use spg_abi::{Backing, Dtype, Value};
use spg_runtime::raw::{Payload, RawDevice};
use spg_script::internal::Wiring;

use crate::rig::*;

const ATOMS: &[&str] = &[
    "nil",
    "true",
    "0",
    "1",
    "2",
    "3",
    "16",
    "32",
    "112",
    "-1",
    "0.5",
    "1e30",
    "0/0",
    "1/0",
    "math.maxinteger",
    "math.mininteger",
    "rtx.frameId",
    "''",
    "'compute'",
    "'\\xff'",
    "{}",
    "{2, 3}",
    "print",
    "cuda",
    "cuda.stateful",
    "cuda.layered",
    "{power = 1, kind = 2}",
    "{{1, 2, 3}, {scale = inputs.gain}}",
    "slang.row_major",
    "inputs.Color",
    "inputs.Floats",
    "inputs.Texels",
    "inputs.gain",
    "inputs.list",
    "inputs.none",
    "inputs.mode",
    "inputs.matrix",
    "inputs.Color.shape",
    "outputs.Out",
    "self.memory.M",
    "inputs",
    "outputs",
];
const FUNCTIONS: &[&str] = &[
    "cuda.image",
    "cuda.empty",
    "cuda.array",
    "cuda.array",
    "cuda.zeros",
    "cuda.ones",
    "cuda.full",
    "cuda.static",
    "cuda.kernel",
    "cuda.uint64",
    "cuda.TextureObject",
    "cuda.SurfaceObject",
    "slang.Texture2D",
    "slang.RWTexture2D",
    "slang.RWTexture3D",
    "slang.StructuredBuffer",
    "slang.RWStructuredBuffer",
    "slang.ByteAddressBuffer",
    "slang.Buffer",
    "slang.RWBuffer",
    "slang.ParameterBlock",
    "slang.bind",
    "slang.compute",
    "slang.SamplerState",
    "rtx.stage.prim",
    "rtx.stage.query_attributes",
];
const FIELDS: &[&str] = &["offset", "strides", "order", "stride", "filter", "address", "args", "bind", "grid", "block"];

/// Kernel, entry point and body. What is between `«` and `»` may be replaced.
const LAUNCHES: &[[&str; 3]] = &[
    [FORMS, "fade", "outputs.Out = «cuda.image(«6», «4», «cuda.uchar4», «nil»)» self.memory.M = «cuda.empty(«{«2»}», «cuda.int»)»
        return «cuda.kernel{args = {««cuda.int»(«6»)», «cuda.int(4)», ««cuda.float»(«inputs.gain»)»,
        «cuda.TextureObject(«inputs.Color», «nil»)», «cuda.SurfaceObject(«outputs.Out»)»},
        block = «{«16», «16»}», grid = «{«1», «1», «1»}», sharedMemSize = «0»}»"],
    [FORMS, "copy_floats", "outputs.Out = «cuda.full(«{«2», «3»}», «1», «cuda.float»)» self.stateful = «false»
        return cuda.kernel{args = {«cuda.int(1)», «cuda.array(«inputs.list», «cuda.float»)», «cuda.array(«outputs.Out»)»}}"],
    [PARTS, "job", "outputs.Out = «inputs.Floats» return cuda.kernel{args = {«{tag = «1», weight = «inputs.gain», mode = «'Add'»,
        steps = «{«{«1», «2»}», «{scale = «3», count = «4»}»}», tint = «{6, «7», 8}», table = «{«1»}», out = «cuda.array(«outputs.Out»)»}»},
        constants = «{gains = «{«1», 2}», shared_options = «{«1», «2»}», bias = «3»}»}"],
    [SHADERS, "segment", "outputs.Out = «slang.zeros(«{«1»}», «slang.float»)» return slang.compute{constants = «{WIDTH = «1», DOWN = «true»}»,
        bind = {slang.StructuredBuffer(«slang.array(«{«1», 2, 3, 4, 5, 6}», «slang.float3»)»), «slang.RWStructuredBuffer(«outputs.Out»)»}}"],
    ["block.slang", "block", "outputs.Out = slang.empty({9}, slang.float) return slang.compute{bind = {slang.ParameterBlock(«{gain = «1»,
        tint = «{1, «2», 3}», flag = «true», turn = «{«{1, 2}», {3, 4}}», weights = «{«1»}», lights = «{«{1, «2»}», «{power = «1», kind = 2}»}»,
        last = «1»}»), slang.RWStructuredBuffer(outputs.Out)}}"],
    ["mix.slang", "mix", "outputs.Out = «slang.empty(«{«4», «6»}», «slang.float4»)»
        return slang.compute{«slang.bind({«slang.ParameterBlock(«slang.float(1)», «slang.float(«1», «4»)»)»,
        «slang.Texture2D(«inputs.Color»)», «slang.Texture2D(inputs.Color)», «slang.RWTexture2D(«outputs.Out»)»}, «1»)»,
        «slang.bind({«slang.StructuredBuffer(«slang.array(«{«1»}», «slang.float»)»)»}, «2»)», numthreads = «nil»}"],
    ["block.slang", "block", "outputs.Out = slang.empty(«{9}», «slang.float»)
        return slang.compute{bind = {slang.ParameterBlock(«slang.float(1)», ««slang.float3»(«1», 2, 3, «nil»)», «slang.bool(true)»,
        ««slang.float2x2»(«inputs.matrix», «{offset = «32», strides = «{«4», 16}»}»)», «slang.array(«inputs.list», «slang.float», «64»)»,
        «slang.array(«{1, 2}», «slang.float», «112»)», «slang.full(«{«2»}», «1», «slang.int»)», «slang.uint(«1», «144»)»),
        «slang.RWStructuredBuffer(«outputs.Out»)»}}"],
];

fn pick<'a>(rng: &mut Rng, options: &[&'a str]) -> &'a str {
    options[rng.usize(..options.len())]
}

fn dtype(rng: &mut Rng) -> String {
    format!("cuda.{}", Dtype::all().nth(rng.usize(..Dtype::all().count())).unwrap())
}

fn expression(rng: &mut Rng, depth: u32) -> String {
    let list = |rng: &mut Rng| (0..rng.usize(..4)).map(|_| expression(rng, depth + 1)).collect::<Vec<_>>().join(", ");
    match rng.u32(..if depth > 2 { 5 } else { 11 }) {
        0..4 => pick(rng, ATOMS).to_owned(),
        4 => dtype(rng),
        5 => format!("{}({})", dtype(rng), pick(rng, ATOMS)),
        6 => format!("cuda.array({}, {})", pick(rng, ATOMS), dtype(rng)),
        7 => format!("{{{}}}", list(rng)),
        8 => format!("{{{} = {}, {}}}", pick(rng, FIELDS), expression(rng, depth + 1), list(rng)),
        _ => format!("{}({})", pick(rng, FUNCTIONS), list(rng)),
    }
}

fn mutate(rng: &mut Rng, template: &str) -> String {
    let holes = template.matches('«').count();
    let (mut lua, mut skipped_depth) = (String::new(), 0);
    for letter in template.chars() {
        match letter {
            '«' if skipped_depth > 0 => skipped_depth += 1,
            '«' if rng.usize(..2 * holes) < 3 => {
                lua += &format!("({})", expression(rng, 0));
                skipped_depth = 1;
            }
            '»' if skipped_depth > 0 => skipped_depth -= 1,
            '«' | '»' => {}
            _ if skipped_depth == 0 => lua.push(letter),
            _ => {}
        }
    }
    lua
}

/// Runs three frames, and tells whether they all launched.
fn launches(kernel: &str, entry: &str, body: &str) -> bool {
    let script = function(kernel, entry, body);
    let device = RawDevice::dry(script.api());
    let resource = |dtype, backing, shape: &[usize]| {
        device.allocate(&describe(dtype, backing, shape)).map_or(given("int", &[0.0]), Payload::Resource)
    };
    let inputs = [
        ("Color", resource("uchar4", Backing::Tex2D, &[4, 6])),
        ("Floats", resource("float", Backing::Storage, &[8])),
        ("Texels", resource("float4", Backing::Typed, &[8])),
        ("gain", given("float", &[0.5])),
        ("matrix", given("double2x2", &[1.0; 4])),
        ("list", Payload::Value(array("double", &[1.0, 2.0, 3.0]))),
        ("none", Payload::Value(array("float", &[]))),
        ("mode", Payload::Value(Value::Token("fast".into()))),
    ];
    let mut rig = Rig::on(&device, script, &inputs, Wiring { outputs: vec!["Out".into()], ..Wiring::default() });
    let frames = [(); 3].map(|()| rig.graph.run().map_err(|error| error.to_string()));
    // The last frame is answered from the tape, and must fare as the first did.
    assert!(body.contains("frameId") || frames[0] == frames[2], "{frames:?}");
    frames.iter().all(Result::is_ok)
}

#[test]
fn mutated_launches_never_panic() {
    let seconds = std::env::var("SPG_FUZZ_SECONDS").map_or(0, |seconds| seconds.parse().unwrap());
    let (deadline, mut outcomes) = (Instant::now() + Duration::from_secs(seconds), [0; 2]);
    for seed in (0..).take_while(|&seed| seed < 300 || Instant::now() < deadline) {
        let mut rng = Rng::with_seed(seed);
        let [kernel, entry, template] = LAUNCHES[rng.usize(..LAUNCHES.len())];
        let body = mutate(&mut rng, template);
        let outcome = catch_unwind(AssertUnwindSafe(|| launches(kernel, entry, &body)));
        outcomes[usize::from(outcome.unwrap_or_else(|_| panic!("seed {seed}:\n{body}")))] += 1;
    }
    println!("{} refused, {} launched", outcomes[0], outcomes[1]);
    assert!(outcomes.iter().all(|&count| count > 30), "{outcomes:?}");
}
