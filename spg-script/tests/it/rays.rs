//! `rayQuery` and `traceRays`.

use spg_rays::{Instance, Mesh, Uploader};
use spg_runtime::raw::Payload;
use spg_script::Script;
use spg_script::internal::Input;

use super::rig::*;

const BIND: &str = "bind = {slang.binding('scene', inputs.scene), slang.RWStructuredBuffer(outputs.Out)}";

fn rays(entry: &str, launch: &str) -> Script {
    let launch = launch.replace("BIND", BIND);
    function("rays.slang", entry, &format!("outputs.Out = slang.empty({{3}}, slang.float)\nreturn slang.{launch}"))
}

/// Only the first of three rays meets the two triangles, at distances of 1 and 3.
fn scene() -> [(&'static str, Payload); 1] {
    let triangle = |z| Mesh::new(&[[0.0, 0.0, z], [1.0, 0.0, z], [0.5, 1.0, z]], &[[0, 1, 2]]).unwrap();
    let instances = [0.0, 2.0].map(|z| Instance::new(&triangle(z)));
    [("scene", Payload::Resource(Uploader::default().upload(&device(SLANG_API), &instances).unwrap()))]
}

#[test]
fn a_query_runs_once_for_each_element() {
    assert_eq!(run(rays("query", "rayQuery{BIND}"), &scene()), [4.0, 103.0, 103.0]);
}

#[test]
fn a_pipeline_runs_the_shaders_that_it_names() {
    for (fields, expected) in [
        ("miss = {'low', 'high'}, hit = {{closesthit = 'measure'}}, payloadSize = 8, attributeSize = 8", [1, -2, -1]),
        ("miss = {'high', 'low'}, hit = {{closesthit = 'measure', anyhit = 'skipNear'}}", [3, -1, -2]),
        ("miss = {'high'}, payloadSize = 64", [0, 0, -2]),
    ] {
        let script = rays("pipeline", &format!("traceRays{{BIND, {fields}}}"));
        assert_eq!(run(script, &scene()), expected.map(f64::from), "{fields}");
    }
}

#[test]
fn mistakes_are_named() {
    let [(_, Payload::Resource(geometry))] = scene() else { unreachable!() };
    let inputs = [("scene", Input::Resource(*geometry.description()))];
    for (entry, launch, words) in [
        ("query", "compute{BIND}", "it is a ray-generation shader"),
        ("pipeline", "rayQuery{BIND}", "it calls `TraceRay`"),
        ("pipeline", "traceRays{BIND, miss = {'measure'}}", "its file has no miss shader `measure`"),
        ("pipeline", "traceRays{BIND, miss = 'low'}", "expected a list for `miss`"),
        ("pipeline", "traceRays{BIND, hit = {closesthit = 'measure'}}", "only positions from 1 as the keys of `hit`"),
        ("pipeline", "traceRays{BIND, hit = {{anyhit = 'skipNear'}}}", "an entry point for `closesthit`"),
        ("pipeline", "traceRays{BIND, hit = {{intersection = 'box'}}}", "there is no field `intersection`"),
        ("pipeline", "traceRays{BIND, miss = {'low'}, payloadSize = 4}", "`payloadSize` is 4, but that of `low` has 8"),
        ("pipeline", "traceRays{BIND, payloadSize = 1.5}", "0 to 65535 bytes for `payloadSize`"),
        ("pipeline", "traceRays{BIND, attributeSize = 4}", "`attributeSize` is 4"),
        ("query", "rayQuery{slang.bind{}}", "one flat list"),
        ("query", "rayQuery{bind = {slang.RWStructuredBuffer(outputs.Out)}}", "add `slang.binding(\"scene\""),
        ("query", "rayQuery{bind = {slang.binding('world', inputs.scene)}}", "the only binding"),
        ("query", "rayQuery{bind = {slang.binding('scene', inputs.other)}}", "under a RenderProduct"),
    ] {
        assert_refused(rays(entry, launch), &inputs, words);
    }
}
