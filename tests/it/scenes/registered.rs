//! Rust node functions that a scene names by `info:id`.

use spg::prelude::*;
use spg::script::Scene;
use spg_tests::{cuda, vulkan};

/// Adds `step_size` to each number, on the host.
#[spg::node]
fn raise(cx: &mut Frame<Cuda>, old_numbers: &Buffer<f32, Cuda>, step_size: f32) -> spg::Result<Buffer<f32, Cuda>> {
    let raised: Vec<f32> = cx.read(old_numbers)?.iter().map(|number| number + step_size).collect();
    let mut buffer = cx.buffer(raised.len())?;
    cx.write(&mut buffer, &raised).map(|()| buffer)
}

const SCENE: &str = r#"#usda 1.0
def RenderProduct "Product" {
    rel orderedVars = <Out>
    def RenderVar "In" {}
    def RenderVar "Out" { opaque omni:rtx:aov.connect = <../Raise.outputs:Raised> }
    def Shader "Raise" {
        token info:id = "test:raise"
        opaque inputs:OldNumbers.connect = <../In.omni:rtx:aov>
        int inputs:stepSize.timeSamples = { 0: 10, 1: 20 }
    }
}"#;

fn open(text: &str) -> Scene {
    let file = tempfile::NamedTempFile::with_suffix(".usda").unwrap();
    std::fs::write(&file, text).unwrap();
    Scene::open(&file).unwrap()
}

#[test]
fn a_function_runs_on_time_samples_between_ports_of_the_other_api() {
    let mut graph = Graph::new(&vulkan());
    graph.add_device(&cuda());
    let numbers = graph.input::<Buffer<f32, Vulkan>>("numbers");
    let published = open(SCENE).register::<RaiseNode>("test:raise").input("In", numbers).add_to(&mut graph).unwrap();
    assert_eq!(published.names().collect::<Vec<_>>(), ["Out"]);
    let raised: Port<Buffer<f32, Vulkan>> = published.port(&mut graph, "Out").unwrap();
    let raised = graph.output(raised);
    graph.upload(numbers, 2, &[1.0, 2.0]).unwrap();
    for expected in [[11.0, 12.0], [21.0, 22.0]] {
        graph.run().unwrap();
        assert_eq!(graph.get(raised).unwrap().read().unwrap(), expected);
    }
}

#[test]
fn what_does_not_match_is_named() {
    let refusal = |scene: Scene| scene.add_to(&mut Graph::new(&cuda())).unwrap_err().to_string();
    assert!(refusal(open(SCENE)).contains("no node has the id `test:raise`"));
    assert!(refusal(open(SCENE).register::<RaiseNode>("test:raise")).contains("it needs `In`"));
    let misspelled = open(&SCENE.replace("stepSize", "step")).register::<RaiseNode>("test:raise");
    assert!(refusal(misspelled).contains("`raise` has no input `step`; it takes `old_numbers`, `step_size`"));
}
