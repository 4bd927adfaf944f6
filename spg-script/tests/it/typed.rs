//! Scripts in typed graphs, and checked from Rust.

use spg_runtime::types::uchar4;
use spg_runtime::{Buffer, Cuda, Device, Graph, Port, Size2D, Texture2D};
use spg_script::Inputs;

use crate::cuda::FADE;
use crate::rig::*;

type Image = Texture2D<uchar4, Cuda>;
const SIZE: Size2D = Size2D { width: 2, height: 1 };

fn graph() -> (Graph, Port<Image>) {
    let mut graph = Graph::new(&Device::<Cuda>::new().unwrap());
    let color = graph.input("color");
    graph.upload(color, SIZE, &[uchar4(200, 100, 40, 7); 2]).unwrap();
    (graph, color)
}

#[test]
fn script_nodes_chain_and_follow_variables() {
    let (fade, (mut graph, color)) = (function(FORMS, "fade", FADE), graph());
    let amount = graph.variable(0.5_f32);
    let once: Port<Image> = graph.add(fade.node().input("Color", color).variable("amount", amount).output("Out"));
    let twice: Port<Image> = graph.add(fade.node().input("Color", once).value("amount", 0.5).output("Out"));
    let output = graph.output(twice);
    for (value, pixel) in [(0.5, uchar4(50, 25, 10, 7)), (1.0, uchar4(100, 50, 20, 7)), (0.0, uchar4(0, 0, 0, 7))] {
        graph.set(amount, value).unwrap();
        graph.run().unwrap();
        assert_eq!(graph.get(output).unwrap().read().unwrap(), [pixel; 2]);
    }
}

#[test]
fn several_outputs_make_a_tuple() {
    let (mut graph, _) = graph();
    let body = "outputs.A, outputs.B = cuda.full({1}, 4, cuda.int), cuda.empty({1}, cuda.int)
        return cuda.kernel{args = {cuda.array(outputs.A), cuda.array(outputs.B)}}";
    type Count = Port<Buffer<i32, Cuda>>;
    let (b, a): (Count, Count) = graph.add(function(FORMS, "bump", body).node().outputs(["B", "A"]));
    let outputs = [a, b].map(|port| graph.output(port));
    graph.run().unwrap();
    assert_eq!(outputs.map(|output| graph.get(output).unwrap().read().unwrap()), [[5], [5]]);
}

#[test]
fn the_first_frame_reports_what_wiring_cannot() {
    let failure = |script: spg_script::Script| {
        let (mut graph, color) = graph();
        let out: Port<Texture2D<f32, Cuda>> =
            graph.add(script.node().input("Color", color).value("amount", 1).output("Out"));
        graph.output(out);
        graph.run().unwrap_err().to_string()
    };
    let error = failure(function(FORMS, "fade", FADE));
    assert!(error.starts_with("node `fade`: the script's output `Out`: expected a float 2D texture"), "{error}");
    assert!(failure(script(FORMS, "error('broken')")).contains("broken"));
}

#[test]
fn check_takes_descriptions() {
    let fade = function(FORMS, "fade", FADE);
    fade.check(&Inputs::new().texture::<uchar4>("Color", SIZE).value("amount", 0.5)).unwrap();
    let error = fade.check_in_build(&Inputs::new().texture::<f32>("Color", SIZE).value("amount", 0.5)).unwrap_err();
    assert!(error.to_string().contains("parameter `input`"), "{error}");
    let names: Vec<String> = fade.dependencies().map(|path| portable(path.display())).collect();
    assert_eq!(names, ["forms.cu", "forms.cu.lua"]);

    let cloud = Inputs::new().buffer::<f32>("Cloud.Coordinates", [3, 9]).value("Cloud.maxPoints", 9);
    running("assert(inputs.Cloud.tensors.Coordinates.shape[2] == inputs.Cloud.params.maxPoints.value)")
        .check(&cloud)
        .unwrap();
    assert!(
        fade.check(&Inputs::new().value("amount", ())).unwrap_err().to_string().contains("a type that scripts lack")
    );
}
