//! The ready-made sensors in a scene, whose product gives them their inputs.

use spg::named::Loader;
use spg::prelude::*;
use spg::script::Scene;
use spg::{Api, Result};
use spg_tests::{on_both_apis, shared};

use super::traced::open;

/// In centimetres. The camera backs away from a wall, in front of which stands a small square.
const SCENE: &str = r#"
def Plane "Wall" { double width = 1e4; double length = 1e4; @(0, 0, -400) }
def Plane "Square" { double width = 110; double length = 110; @(150, 50, -200) }
def Xform "Rig" {
    double3 xformOp:translate.timeSamples = { 0: (0, 0, 0), 1: (0, 0, 100) }
    token[] xformOpOrder = ["xformOp:translate"]
    def Camera "Eye" {
        float focalLength = 10
        float horizontalAperture = 20
        float verticalAperture = 20
        float horizontalApertureOffset = 5
        float verticalApertureOffset = 2.5
        float2 clippingRange = (10, 450)
    }
}
def RenderProduct "Product" {
    rel camera = </Rig/Eye>
    rel orderedVars = <Out>
    int2 resolution = (16, 8)
    def RenderVar "Out" { opaque omni:rtx:aov.connect = <../Node.outputs:depth> }
    def Shader "Node" { token info:id = "spg:vision/DepthCamera" }
}"#;

/// The depths of the first frames.
fn depths<A: Api>(text: &str, frames: usize) -> Result<Vec<Vec<f32>>> {
    let mut graph = Graph::new(&shared::<A>());
    let depth: Port<Buffer<f32, A>> = open::<A>(text)?.0.add_to(&mut graph)?.port(&mut graph, "Out")?;
    let depth = graph.output(depth);
    (0..frames).map(|_| graph.run().and_then(|()| graph.get(depth)?.read())).collect()
}

/// What a film of this size in millimetres sees from `back` metres behind the origin.
fn expected(pixels: [usize; 2], film: [f32; 2], back: f32) -> Vec<f32> {
    let depth = |at: usize| {
        let right = (5.0 + film[0] * (((at % pixels[0]) as f32 + 0.5) / pixels[0] as f32 - 0.5)) / 10.0;
        let up = (2.5 - film[1] * (((at / pixels[0]) as f32 + 0.5) / pixels[1] as f32 - 0.5)) / 10.0;
        let (near, far) = (2.0 + back, 4.0 + back);
        let is_on_square = (right * near - 1.5).abs() < 0.55 && (up * near - 0.5).abs() < 0.55;
        [(is_on_square, near), (far < 4.5, far)].iter().find(|it| it.0).map_or(0.0, |it| it.1)
    };
    (0..pixels[0] * pixels[1]).map(depth).collect()
}

#[track_caller]
fn assert_close(found: &[f32], expected: &[f32]) {
    let is_close = found.len() == expected.len() && found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-4);
    assert!(is_close, "{found:?}\n{expected:?}");
}

on_both_apis!(a_camera_gives_its_lens_and_its_place, the_street_is_scanned_with_no_input);

fn a_camera_gives_its_lens_and_its_place<A: Api>() -> Result<()> {
    let frames = depths::<A>(SCENE, 2)?;
    assert_close(&frames[0], &expected([16, 8], [40.0, 20.0], 0.0));
    assert_close(&frames[1], &expected([16, 8], [40.0, 20.0], 1.0));

    let policy = |name: &str| format!("token aspectRatioConformPolicy = \"{name}\"");
    for (setting, film) in [
        (policy("cropAperture"), [20.0, 10.0]),
        (policy("adjustApertureHeight"), [20.0, 10.0]),
        (policy("adjustApertureWidth"), [40.0, 20.0]),
        (policy("adjustPixelAspectRatio"), [20.0, 20.0]),
        ("float pixelAspectRatio = 0.25".into(), [20.0, 40.0]),
    ] {
        let text = SCENE.replace("int2 resolution", &format!("{setting}\nint2 resolution"));
        assert_close(&depths::<A>(&text, 1)?[0], &expected([16, 8], film, 0.0));
    }
    let narrower = SCENE.replace("token info:id", "int inputs:width = 8\ntoken info:id");
    assert_close(&depths::<A>(&narrower, 1)?[0], &expected([8, 8], [20.0, 20.0], 0.0));
    Ok(())
}

#[test]
fn a_camera_that_is_no_pinhole_is_refused() {
    for (from, to, words) in [
        ("float focalLength = 10", "token projection = \"orthographic\"", "the camera /Rig/Eye is orthographic"),
        ("focalLength = 10", "focalLength = 0", "/Rig/Eye.focalLength has 0"),
        ("</Rig/Eye>", "</Rig>", "it needs a lens, but /Rig is not a Camera"),
        ("    def Shader", "}\ndef Scope \"Away\" { def Shader", "is under no RenderProduct"),
    ] {
        let node = if to.contains("Away") { "</Away/Node" } else { "<../Node" };
        let error = depths::<Cuda>(&SCENE.replace(from, to).replace("<../Node", node), 1).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
}

fn the_street_is_scanned_with_no_input<A: Api>() -> Result<()> {
    let scene = Scene::open("../examples/scenes/street.usda")?.loader(Loader::new().slang_on(A::KIND));
    let scene = scene.output("Depth").output("Id").log(|message| panic!("{message}"));
    scene.set("/View.resolution", int2(32, 18))?;
    let mut graph = Graph::new(&shared::<A>());
    let published = scene.add_to(&mut graph)?;
    let depth: Port<Buffer<f32, A>> = published.port(&mut graph, "Depth")?;
    let id: Port<Buffer<i32, A>> = published.port(&mut graph, "Id")?;
    let (depth, id) = (graph.output(depth), graph.output(id));
    graph.run()?;
    let (depth, id) = (graph.get(depth)?.read()?, graph.get(id)?.read()?);

    // Row 5 is the first below the horizon, the focal length is 20 pixels, and the camera is 6 m over the road.
    for (row, column, path, drop) in [(17, 10, "/Street/Road", 6.0), (13, 16, "/Street/Driving/Car/Body", 4.5)] {
        let at = row * 32 + column;
        assert_eq!(scene.prim_path(id[at] as u32)?.as_deref(), Some(path));
        assert_close(&[depth[at]], &[drop * 20.0 / (row as f32 - 4.5)]);
    }
    Ok(())
}
