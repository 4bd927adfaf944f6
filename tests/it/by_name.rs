//! Launches by name, on both APIs.

use spg::named::{
    self, AnyDevice, AnyPort, AnyResource, ApiKind, Argument, Call, ClosureNode, Kernel, Loader, Payload,
};
use spg::prelude::*;
use spg::{Api, ErrorKind};
use spg_tests::{cuda, shared, vulkan};

const ARGUMENTS: &str = "kernels/cuda/arguments.cu";
const ONE: Size2D = Size2D { width: 1, height: 1 };

fn kernel(file: &str, name: &str) -> Kernel {
    named::load(file).unwrap().kernel(name).unwrap()
}

fn kernel_on<A: Api>(file: &str, name: &str) -> Kernel {
    Loader::new().slang_on(A::KIND).load(file).unwrap().kernel(name).unwrap()
}

fn one_thread(kernel: &Kernel) -> Call<'_> {
    kernel.over(Extent::blocks(1).block(1))
}

#[test]
fn a_kernel_describes_its_parameters() {
    let module = named::load(ARGUMENTS).unwrap();
    assert_eq!(module.kernels()[1].name(), "add_optional");
    let described: Vec<_> = module.kernels()[1]
        .parameters()
        .map(|it| (it.declaration(), it.dtype().unwrap().to_string(), it.is_written(), it.location().line))
        .collect();
    assert_eq!(described, [("const int* extra", "int".into(), false, 7), ("int* out", "int".into(), true, 7)]);
    let sum = module.kernel("sum_spans").unwrap();
    assert!(sum.parameters().next().unwrap().members().map(|it| it.name()).eq(["spans", "total"]));
    let unknown = module.kernel("sum").unwrap_err();
    assert!(unknown.help().unwrap().contains("`sum_spans`"), "{unknown}");
    assert!(kernel("kernels/shaders/passes.slang", "reset").parameters().map(|it| it.name()).eq(["start", "counts"]));
}

#[test]
fn structs_hold_buffers_and_uploaded_lists() -> spg::Result<()> {
    let (device, sum) = (cuda(), kernel(ARGUMENTS, "sum_spans"));
    let (first, mut total) = (device.buffer_from(&[1.0_f32, 2.0])?, device.buffer::<f32>(1)?);
    let span = |values, count: usize| Argument::members([("count", count.into()), ("values", values)]);
    let spans = [span((&first).into(), 2), span([10.0_f32, 20.0, 40.0].into(), 3)];
    let job = Argument::members([("spans", spans.into()), ("total", (&mut total).into())]);
    device.run(|cx| one_thread(&sum).arg("job", job).launch(cx))?;
    assert_eq!(total.read()?, [73.0]);
    Ok(())
}

#[test]
fn a_pointer_can_be_null() -> spg::Result<()> {
    let (device, add) = (cuda(), kernel(ARGUMENTS, "add_optional"));
    let mut out = device.buffer::<i32>(1)?;
    for (extra, sum) in [(Argument::null(), 1), ([4].into(), 5)] {
        device.run(|cx| one_thread(&add).arg("extra", extra).arg("out", &mut out).launch(cx))?;
        assert_eq!(out.read()?, [sum]);
    }
    Ok(())
}

fn a_shader_takes_blocks_enums_and_loose_uniforms<A: Api>() -> spg::Result<()> {
    let (device, gather) = (shared::<A>(), kernel_on::<A>("kernels/shaders/blocks.slang", "gather"));
    let image = device.image_from(Size2D { width: 2, height: 1 }, &[0.0_f32, 3.0])?;
    let mut numbers = device.buffer::<f32>(11)?;
    let real = Argument::real;
    let inner = Argument::members([("offset", real(5.0)), ("table", [0.0_f32, 6.0].into())]);
    let outer = [
        ("gain", real(1.0)),
        ("mode", "Subtract".into()),
        ("image", (&image).into()),
        ("inner", inner),
        ("pair", float2(0.0, 7.0).into()),
    ];
    let call = gather
        .over(1)
        .arg("outer", Argument::members(outer))
        .arg("loose", 8.0_f32)
        .arg("one", real(9.0))
        .arg("two", 10)
        .arg("pushed", Argument::members([("first", real(11.0)), ("rest", [0.0_f32, 0.0, 12.0].into())]))
        .arg("neverRead", [0])
        .arg("numbers", &mut numbers);
    device.run(|cx| call.launch(cx))?;
    assert_eq!(numbers.read()?, [1.0, 4.0, 3.0, 5.0, 6.0, 7.0, 8.0, 9.0, 10.0, 11.0, 12.0]);
    Ok(())
}

fn the_globals_of_other_entry_points_may_be_left_out<A: Api>() -> spg::Result<()> {
    let (device, reset) = (shared::<A>(), kernel_on::<A>("kernels/shaders/passes.slang", "reset"));
    let mut counts = device.buffer::<u32>(4)?;
    device.run(|cx| reset.over(4).arg("start", 5_u32).arg("counts", &mut counts).launch(cx))?;
    assert_eq!(counts.read()?, [5, 6, 7, 8]);
    Ok(())
}

#[test]
fn constants_must_be_set_and_then_keep_their_values() -> spg::Result<()> {
    let (device, apply) = (cuda(), kernel(ARGUMENTS, "apply_taps"));
    assert!(apply.constants().map(|it| it.name()).eq(["taps", "tuning::bias"]));
    let mut out = device.buffer::<f32>(1)?;
    let unset = device.run(|cx| one_thread(&apply).arg("out", &mut out).launch(cx)).unwrap_err();
    assert!(unset.message().contains("constant `taps`") && unset.location().unwrap().line == 2, "{unset}");
    let dropped = device.run(|cx| {
        one_thread(&apply).constant("taps", &[7.0_f32; 3][..]).arg("out", &mut out).launch(&mut *cx)?;
        one_thread(&apply).arg("out", &mut out).launch(cx)?;
        Err::<(), _>(spg::Error::other("dropped"))
    });
    assert_eq!(dropped.unwrap_err().message(), "dropped");
    let still_unset = device.run(|cx| one_thread(&apply).arg("out", &mut out).launch(cx)).unwrap_err();
    assert_eq!(still_unset.message(), unset.message());
    device.run(|cx| one_thread(&apply).constant("taps", &[1.0_f32, 2.0, 3.0][..]).arg("out", &mut out).launch(cx))?;
    assert_eq!(out.read()?, [421.0]);
    device.run(|cx| one_thread(&apply).constant("tuning::bias", 5000).arg("out", &mut out).launch(cx))?;
    assert_eq!(out.read()?, [5321.0]);
    Ok(())
}

fn a_shader_takes_constants_triples_combined_samplers_and_inputs_that_it_could_write<A: Api>() -> spg::Result<()> {
    let (device, gather) = (shared::<A>(), kernel_on::<A>("kernels/by_name/settings.slang", "gather"));
    assert!(gather.parameters().filter(|it| it.is_written()).map(|it| it.name()).eq(["result"]));
    assert_eq!(gather.parameters().nth(1).unwrap().backing(), Some(named::Backing::Storage));
    let picture = device.image_from(Size2D { width: 2, height: 1 }, &[uchar4(0, 0, 0, 0), uchar4(255, 0, 0, 0)])?;
    let (offsets, mut result) = (device.buffer_from(&[100.0_f32])?, device.buffer::<f32>(1)?);
    let call = gather
        .over(1)
        .constant("GAIN", 40.0_f32)
        .arg("picture", Argument::sampled(&picture, Sampler::linear().normalized()))
        .arg("points", &[float3(1.0, 2.0, 3.0), float3(4.0, 5.0, 6.0)][..])
        .arg("offsets", &offsets)
        .arg("result", &mut result);
    device.run(|cx| call.launch(cx))?;
    assert_eq!(result.read()?[0].round(), 126.0);
    Ok(())
}

#[test]
fn every_mistake_names_the_parameter_its_line_and_the_fix() -> spg::Result<()> {
    let AnyDevice::Cuda(device) = AnyDevice::checking(ApiKind::Cuda) else { unreachable!() };
    let fade = kernel("kernels/fade.cu", "fade");
    let (color, floats) = (device.image::<uchar4, _>(ONE)?, device.image::<float4, _>(ONE)?);
    let (buffer, other) = (device.buffer::<uchar4>(1)?, device.image::<uchar4, _>(ONE)?);
    let cases: [(&str, Option<Argument>, &str); 12] = [
        ("amount", Some(0.5_f64.into()), "expected `float`, but got `double`"),
        ("amount", Some(Argument::real(1e300)), "a number that fits in `float`"),
        ("amount", Some((&color).into()), "expected `float`, but got a uchar4 2D texture"),
        ("amount", None, "expected `float`, but got nothing; add `amount`"),
        ("width", Some(1_u32.into()), "expected `int`, but got `uint`"),
        ("width", Some((1_usize << 31).into()), "a number that fits in `int`, but got 2147483648"),
        ("width", Some(Argument::real(1.5)), "but got 1.5"),
        ("input", Some((&buffer).into()), "expected a 2D texture"),
        ("input", Some((&floats).into()), "read as unsigned integers"),
        ("input", Some(Argument::sampled(&color, Sampler::linear())), "a point filter"),
        ("input", Some(7_u64.into()), "make it a `DeviceAddress`"),
        ("output", Some((&other).into()), "lend a resource with `&mut`"),
    ];
    for (name, wrong, words) in cases {
        let mut out = device.image::<uchar4, _>(ONE)?;
        let right: [(&str, Argument); 5] = [
            ("width", 1.into()),
            ("height", 1.into()),
            ("amount", 1.0_f32.into()),
            ("input", (&color).into()),
            ("output", (&mut out).into()),
        ];
        let given = right.into_iter().filter(|(other, _)| *other != name).chain(wrong.map(|wrong| (name, wrong)));
        let call = given.fold(fade.call(), |call, (name, argument)| call.arg(name, argument));
        let error = device.run(|cx| call.launch(cx)).unwrap_err();
        let text = error.to_string();
        assert!(text.starts_with(&format!("kernel `fade`, parameter `{name}`")) && text.contains(words), "{text}");
        assert!(text.contains("fade.cu:1") && error.location().unwrap().line == 1 && error.help().is_some(), "{text}");
        assert_eq!(error.kind(), ErrorKind::Invalid);
    }
    Ok(())
}

#[test]
fn what_scripts_get_away_with_is_refused() -> spg::Result<()> {
    let (device, add) = (cuda(), kernel(ARGUMENTS, "add_optional"));
    let (pairs, mut out) = (device.buffer::<int2>(1)?, device.buffer::<i32>(1)?);
    let refusal = |call: Call| device.run(|cx| call.launch(cx)).unwrap_err().to_string();
    let null = || one_thread(&add).arg("extra", Argument::null());
    assert!(refusal(one_thread(&add).arg("extra", &pairs).arg("out", &mut out)).contains("but got `int2`"));
    assert!(refusal(null().arg("out", [0])).contains("a list of 1, which is read-only"));
    assert!(refusal(null().arg("uot", &mut out)).contains("but got `uot`; remove it, or call it `out`"));
    assert!(refusal(null().arg("extra", [1])).contains("expected one argument `extra`, but got two"));
    Ok(())
}

fn closure_nodes_between_typed_ports<A: Api>(device: &Device<A>, file: &str) -> spg::Result<()> {
    let fade = kernel_on::<A>(file, "fade");
    let mut graph = Graph::new(device);
    let (color, amount) = (graph.input::<Texture2D<uchar4, A>>("color"), graph.variable(0.5_f32));
    let mut port: AnyPort = color.cast();
    for _ in 0..2 {
        let fade = fade.clone();
        let node = ClosureNode::new("fade", fade.api(), move |cx, ports| {
            let color: AnyResource = ports.get("color")?;
            let Payload::Value(amount) = ports.get("amount")? else { panic!("a variable is a value") };
            let mut faded = cx.create(color.description())?;
            let mut call = fade.call().arg("amount", &amount).arg("input", &color).arg("output", &mut faded);
            if fade.parameters().any(|it| it.name() == "width") {
                call = call.arg("width", 1).arg("height", 1);
            }
            call.launch(cx)?;
            ports.set("faded", &faded)
        });
        port = graph.add(node.input("color", port).input("amount", AnyPort::from(amount)).output("faded"))[0];
    }
    let faded = graph.output(port.cast::<Texture2D<uchar4, A>>());
    let mistaken = graph.output(port.cast::<Buffer<f32, A>>());
    graph.upload(color, ONE, &[uchar4(160, 80, 32, 9)])?;
    for (factor, pixel) in [(0.5, uchar4(40, 20, 8, 9)), (0.5, uchar4(40, 20, 8, 9)), (0.25, uchar4(10, 5, 2, 9))] {
        graph.set(amount, factor)?;
        graph.run()?;
        assert_eq!(graph.get(faded)?.read()?, [pixel]);
    }
    assert!(graph.get(mistaken).is_err());
    Ok(())
}

#[test]
fn closures_are_nodes_on_both_apis() -> spg::Result<()> {
    closure_nodes_between_typed_ports(&cuda(), "kernels/fade.cu")?;
    closure_nodes_between_typed_ports(&cuda(), "kernels/fade.slang")?;
    closure_nodes_between_typed_ports(&vulkan(), "kernels/fade.slang")
}

#[test]
fn a_closure_that_misspells_a_port_fails_its_frame() {
    let mut graph = Graph::new(&cuda());
    let node = ClosureNode::new("lost", ApiKind::Cuda, |_, ports| ports.get::<Payload>("colour").map(drop));
    let port = graph.add(node.output("out"))[0];
    graph.output(port);
    assert!(graph.run().unwrap_err().to_string().starts_with("node `lost`: it has no input `colour`"));
}

#[test]
fn converted_resources_share_their_memory() -> spg::Result<()> {
    let typed = vulkan().buffer_from(&[1_u8, 2])?;
    let any = AnyResource::from(&typed);
    any.write(&[3, 4])?;
    assert_eq!(typed.read()?, [3, 4]);
    assert!(Buffer::<u8, Cuda>::try_from(any.clone()).is_err());
    assert_eq!(Buffer::<u8, Vulkan>::try_from(any)?.read()?, [3, 4]);
    Ok(())
}

#[test]
fn a_loader_passes_include_folders_and_defines_and_kernels_share_variables() -> spg::Result<()> {
    let module = Loader::new().include("kernels/by_name/include").define("STEP", 3).load("kernels/by_name/count.cu")?;
    let device = cuda();
    let mut out = device.buffer::<i32>(1)?;
    device.run(|cx| {
        one_thread(&module.kernel("advance")?).launch(&mut *cx)?;
        one_thread(&module.kernel("report")?).arg("out", &mut out).launch(cx)
    })?;
    assert_eq!(out.read()?, [43]);
    Ok(())
}

spg_tests::on_both_apis!(
    a_shader_takes_blocks_enums_and_loose_uniforms,
    the_globals_of_other_entry_points_may_be_left_out,
    a_shader_takes_constants_triples_combined_samplers_and_inputs_that_it_could_write,
);
