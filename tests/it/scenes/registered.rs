//! Rust node functions that a scene names by `info:id`.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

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

#[derive(Clone, Copy, spg::Choice)]
enum Pick {
    FirstRow,
    #[name("2nd")]
    SecondRow,
}

#[spg::node]
fn pick(
    cx: &mut Frame<Cuda>,
    rows: [[f32; 2]; 2],
    pick: Pick,
    #[default(None)] gains: Option<float2>,
) -> spg::Result<Buffer<f32, Cuda>> {
    let ([x, y], gains) = (rows[pick as usize], gains.unwrap_or(float2(1.0, 1.0)));
    cx.buffer_from(&[x * gains.x, y * gains.y])
}

const VALUES: &str = r#"#usda 1.0
def RenderProduct "Product" {
    rel orderedVars = <Out>
    def RenderVar "Out" { opaque omni:rtx:aov.connect = <../Pick.outputs:Row> }
    def Shader "Pick" {
        token info:id = "test:pick"
        matrix2d inputs:rows = ((1, 2), (3, 4))
        token inputs:pick = "firstRow"
    }
}"#;

#[test]
fn a_function_takes_choices_arrays_and_options() {
    let run = |text: &str| {
        let mut graph = Graph::new(&cuda());
        let published = open(text).register::<PickNode>("test:pick").add_to(&mut graph)?;
        let row: Port<Buffer<f32, Cuda>> = published.port(&mut graph, "Out")?;
        let row = graph.output(row);
        graph.run().and_then(|()| graph.get(row)?.read())
    };
    assert_eq!(run(VALUES).unwrap(), [1.0, 2.0]);
    assert_eq!(run(&VALUES.replace("\"firstRow\"", "\"2nd\"\nint inputs:gains = 10")).unwrap(), [30.0, 40.0]);
    let refusal = run(&VALUES.replace("firstRow", "third")).unwrap_err().to_string();
    assert!(
        refusal.ends_with("input `pick`: expected one of `first_row`, `2nd`, but got the text `third`"),
        "{refusal}"
    );
}

static CALLS: AtomicU32 = AtomicU32::new(0);

#[spg::node]
fn add_on_host(
    cx: &mut Frame<Cuda>,
    new: &Buffer<f32, Cuda>,
    old: &Buffer<f32, Cuda>,
) -> spg::Result<Buffer<f32, Cuda>> {
    let mut sum = cx.buffer(1)?;
    cx.on_host((new, old, &mut sum), |(new, old, sum)| {
        CALLS.fetch_add(1, Relaxed);
        sum[0] = new[0] + old[0];
        Ok(())
    })?;
    Ok(sum)
}

const LOOP: &str = r#"#usda 1.0
def RenderProduct "Product" {
    rel orderedVars = <Out>
    def RenderVar "In" {}
    def RenderVar "Past" { uniform string sourceName = "Out:-1" }
    def RenderVar "Out" { opaque omni:rtx:aov.connect = <../Add.outputs:Sum> }
    def Shader "Add" {
        token info:id = "test:add"
        opaque inputs:New.connect = <../In.omni:rtx:aov>
        opaque inputs:Old.connect = <../Past.omni:rtx:aov>
    }
}"#;

#[test]
fn a_loop_in_a_scope_is_named_for_it_and_rehearsed_without_its_host_work() -> spg::Result<()> {
    let mut graph = Graph::new(&cuda());
    let number = graph.input::<Buffer<f32, Cuda>>("number");
    let scene = open(LOOP).register::<AddOnHostNode>("test:add").input("In", number);
    let sum: Port<Buffer<f32, Cuda>> = graph.scope("rear", |graph| scene.add_to(graph)?.port(graph, "Out"))?;
    let sum = graph.output(sum);
    graph.upload(number, 1, &[2.0])?;
    (0..3).try_for_each(|_| graph.run())?;
    assert_eq!((graph.get(sum)?.read()?, CALLS.load(Relaxed)), (vec![6.0], 3));
    assert!(graph.to_string().contains("\nrear/Product/Add "), "{graph}");
    Ok(())
}

#[derive(spg::Composite)]
struct Scan {
    range: Buffer<f32, Cuda>,
}

#[test]
fn a_script_waits_for_the_past_of_its_own_sensor() -> spg::Result<()> {
    let folder = tempfile::tempdir()?;
    let script = "function one(inputs, outputs)
        outputs.Out = cuda.empty({ 1 }, cuda.float)
        return cuda.kernel { args = { cuda.array(inputs.Old.tensors.Range), cuda.array(outputs.Out) } }
    end";
    let scene = r#"#usda 1.0
    def RenderProduct "Product" {
        rel orderedVars = <Out>
        def RenderVar "Old" { uniform string sourceName = "Scan:-2" }
        def RenderVar "Out" { opaque omni:rtx:aov.connect = <../one.outputs:Out> }
        def Shader "one" {
            asset info:spg:sourceAsset = @one.cu@
            opaque inputs:Old.connect = <../Old.omni:rtx:aov>
            opaque outputs:Out
        }
    }"#;
    let kernel = "__global__ void one(const float* in, float* out) { *out = *in + 1; }";
    for (name, text) in [("one.cu", kernel), ("one.cu.lua", script), ("scene.usda", scene)] {
        std::fs::write(folder.path().join(name), text)?;
    }
    let mut graph = Graph::new(&cuda());
    graph.follow_new_inputs(true);
    let scan = graph.input::<Scan>("scan");
    let published = Scene::open(folder.path().join("scene.usda"))?.input("Scan", scan).add_to(&mut graph)?;
    let out: Port<Buffer<f32, Cuda>> = published.port(&mut graph, "Out")?;
    let out = graph.output(out);
    for (range, expected) in [(10.0, 0.0), (20.0, 0.0), (30.0, 11.0)] {
        graph.feed(scan, &Scan { range: cuda().buffer_from(&[range])? })?;
        (0..3).try_for_each(|_| graph.run())?;
        assert_eq!(graph.get(out)?.read()?, [expected]);
    }
    Ok(())
}

#[spg::node]
fn pair(cx: &mut Frame<Cuda>, mask: u32, radius: u32) -> spg::Result<Buffer<u32, Cuda>> {
    cx.buffer_from(&[mask, radius])
}

#[test]
fn numbers_wrap_and_truncate_as_in_a_script() -> spg::Result<()> {
    let text = r#"#usda 1.0
def RenderProduct "Product" {
    rel orderedVars = <Out>
    def RenderVar "Out" { opaque omni:rtx:aov.connect = <../Pair.outputs:out> }
    def Shader "Pair" {
        token info:id = "test:pair"
        int inputs:mask = -1
        float inputs:radius = 2.5
    }
}"#;
    let mut graph = Graph::new(&cuda());
    let published = open(text).register::<PairNode>("test:pair").add_to(&mut graph)?;
    let both: Port<Buffer<u32, Cuda>> = published.port(&mut graph, "Out")?;
    let both = graph.output(both);
    graph.run()?;
    assert_eq!(graph.get(both)?.read()?, [u32::MAX, 2]);
    Ok(())
}
