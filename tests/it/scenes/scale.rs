//! The built-in Scale.

use spg::prelude::*;
use spg::script::Scene;
use spg_tests::{cuda, vulkan};

const SCENE: &str = r#"#usda 1.0
def RenderProduct "Product" {
    rel orderedVars = <Out>
    def RenderVar "In" {}
    def RenderVar "Out" { opaque omni:rtx:aov.connect = <../Scale.outputs:Output> }
    def Shader "Scale" {
        token info:id = "spg:rtx.spg.stdlib/Scale"
        opaque inputs:Input.connect = <../In.omni:rtx:aov>
    }
}"#;

/// The texel under each centre, in whole numbers.
fn taken(side: usize, tenths: usize) -> Vec<usize> {
    let under = |x: usize| ((2 * x + 1) * 5).checked_div(tenths).unwrap_or(side).min(side - 1);
    (0..(side * tenths / 10).max(1)).map(under).collect()
}

fn takes_the_texel_under_each_centre<A: spg::Api>(device: &Device<A>) -> spg::Result<()> {
    let file = tempfile::NamedTempFile::with_suffix(".usda")?;
    std::fs::write(&file, SCENE)?;
    let mut graph = Graph::new(device);
    let input = graph.input::<Texture2D<f32, A>>("input");
    let scene = Scene::open(&file)?.input("In", input);
    let set = |port: &str, tenths: usize| scene.set(&format!("/Product/Scale.inputs:{port}"), tenths as f64 / 10.0);
    set("scaleX", 5)?;
    set("scaleY", 5)?;
    let output: Port<Texture2D<f32, A>> = scene.add_to(&mut graph)?.port(&mut graph, "Out")?;
    let output = graph.output(output);

    let (width, height) = (1999, 9);
    graph.upload(input, Size2D { width, height }, &(0..width * height).map(|it| it as f32).collect::<Vec<_>>())?;
    for (across, down) in [(5, 5), (3, 7), (10, 25), (15, 0), (7, 3), (1, 10)] {
        set("scaleX", across)?;
        set("scaleY", down)?;
        graph.run()?;
        let row = |y: usize| taken(width, across).into_iter().map(move |x| (y * width + x) as f32);
        let expected: Vec<f32> = taken(height, down).into_iter().flat_map(row).collect();
        assert!(graph.get(output)?.read()? == expected, "{across} and {down} tenths");
    }
    Ok(())
}

#[test]
fn in_cuda() {
    takes_the_texel_under_each_centre(&cuda()).unwrap();
}

#[test]
fn in_slang() {
    takes_the_texel_under_each_centre(&vulkan()).unwrap();
}
