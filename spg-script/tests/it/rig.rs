//! A graph of one script node, and the things that tests feed it.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use spg_abi::{ApiKind, Backing, Description, Dtype, Number, Numbers, Shape, Value};
use spg_load::Loader;
use spg_runtime::raw::{AnyResource, NodeSpec, Payload, RawDevice, RawPort};
use spg_runtime::{DeviceChoice, Graph, Result};
use spg_script::Script;
use spg_script::internal::{Input, Wiring};

pub(crate) const SLANG_API: ApiKind = super::SLANG_API;
pub(crate) const FORMS: &str = "forms.cu";
pub(crate) const PARTS: &str = "parts.cu";
pub(crate) const SHADERS: &str = "parts.slang";

pub(crate) fn device(api: ApiKind) -> RawDevice {
    let choice = if std::env::var_os("SPG_REQUIRE_GPU").is_some_and(|it| it == "1") {
        DeviceChoice::Gpu
    } else {
        DeviceChoice::Auto
    };
    static DEVICES: Mutex<[Option<RawDevice>; 2]> = Mutex::new([None, None]);
    DEVICES.lock().unwrap()[api as usize].get_or_insert_with(|| RawDevice::open(api, choice).unwrap()).clone()
}

/// A test kernel with this whole script.
pub(crate) fn script(kernel: &str, lua: impl AsRef<[u8]>) -> Script {
    static COMPILED: LazyLock<Mutex<HashMap<String, Script>>> = LazyLock::new(Mutex::default);
    let compile = || {
        let module = Loader::new().slang_on(SLANG_API).load(format!("tests/kernels/{kernel}")).unwrap();
        Script::of_module(module, "").unwrap()
    };
    let compiled = COMPILED
        .lock()
        .unwrap_or_else(PoisonError::into_inner)
        .entry(kernel.to_owned())
        .or_insert_with(compile)
        .clone();
    compiled.replace_source(lua).unwrap()
}

/// A test kernel with a script of one function, whose body starts on line 2.
pub(crate) fn function(kernel: &str, entry: &str, body: &str) -> Script {
    script(kernel, format!("function {entry}(inputs, outputs)\n{}\nend", body.trim_start_matches('\n')))
}

/// The end of a function for the kernel `count`.
pub(crate) const COUNT: &str =
    "outputs.Out = cuda.empty({1}, cuda.int) return cuda.kernel{args = {cuda.array(outputs.Out)}}";

/// A script that runs `code`, and then makes a sound launch.
pub(crate) fn running(code: &str) -> Script {
    function(FORMS, "count", &format!("{code}\n{COUNT}"))
}

#[derive(Clone, Default)]
pub(crate) struct Messages(Arc<Mutex<Vec<String>>>);

impl Messages {
    pub(crate) fn of(script: Script) -> (Script, Self) {
        let messages = Self::default();
        let sink = messages.clone();
        (script.log(move |message| sink.0.lock().unwrap().push(portable(message))), messages)
    }

    pub(crate) fn take(&self) -> Vec<String> {
        std::mem::take(&mut self.0.lock().unwrap())
    }
}

/// A message without the folders of this checkout.
pub(crate) fn portable(message: impl ToString) -> String {
    let here = format!("{}/", std::env::current_dir().unwrap().display());
    message.to_string().replace(&here, "").replace("tests/kernels/", "")
}

pub(crate) struct Rig {
    pub graph: Graph,
    pub inputs: Vec<RawPort>,
    pub outputs: Vec<RawPort>,
    pub messages: Messages,
}

impl Rig {
    pub(crate) fn new(script: Script, inputs: &[(&str, Payload)], outputs: &[&str]) -> Self {
        let wiring = Wiring { outputs: outputs.iter().map(|&it| it.to_owned()).collect(), ..Wiring::default() };
        Self::on(&device(script.api()), script, inputs, wiring)
    }

    pub(crate) fn on(device: &RawDevice, script: Script, inputs: &[(&str, Payload)], wiring: Wiring) -> Self {
        let (script, messages) = Messages::of(script);
        let mut graph = Graph::without_devices();
        graph.add_raw_device(device);
        let names: Vec<String> = inputs.iter().map(|(name, _)| (*name).to_owned()).collect();
        let inputs: Vec<RawPort> = inputs.iter().map(|(_, payload)| graph.add_value(payload.clone())).collect();
        let outputs = graph.add_raw(NodeSpec {
            name: "test".to_owned(),
            api: script.api(),
            inputs: names.iter().cloned().zip(inputs.iter().copied().map(Some)).collect(),
            outputs: wiring.outputs.clone(),
            node: Box::new(script.raw_node(Wiring { inputs: names, ..wiring }).unwrap()),
        });
        outputs.iter().for_each(|&port| graph.want(port));
        Self { graph, inputs, outputs, messages }
    }

    pub(crate) fn set(&mut self, input: usize, payload: Payload) {
        self.graph.set_raw(self.inputs[input], payload).unwrap();
    }

    pub(crate) fn output(&self, index: usize) -> AnyResource {
        self.graph.get_raw(self.outputs[index]).unwrap().resources().next().unwrap().clone()
    }

    /// Runs a frame, and gives the numbers in the first output.
    #[track_caller]
    pub(crate) fn frame(&mut self) -> Vec<f64> {
        self.graph.run().unwrap();
        read(&self.output(0))
    }
}

/// The numbers in the output `Out` after one frame, which must bring no message.
#[track_caller]
pub(crate) fn run(script: Script, inputs: &[(&str, Payload)]) -> Vec<f64> {
    let mut rig = Rig::new(script, inputs, &["Out"]);
    let numbers = rig.frame();
    assert_eq!(rig.messages.take(), [""; 0]);
    numbers
}

/// The numbers in the output `Out` after one frame, which must bring a warning with these words.
#[track_caller]
pub(crate) fn run_warned(script: Script, inputs: &[(&str, Payload)], words: &str) -> Vec<f64> {
    let mut rig = Rig::new(script, inputs, &["Out"]);
    let (numbers, messages) = (rig.frame(), rig.messages.take());
    assert!(messages.iter().any(|message| message.contains(words)), "wanted {words:?} in:\n{messages:#?}");
    numbers
}

/// One frame with no device: its error or else its messages.
pub(crate) fn check(script: Script, inputs: &[(&str, Input)]) -> Result<Vec<String>> {
    let (script, messages) = Messages::of(script);
    let is_typed = |input: &Input| matches!(input, Input::Resource(it) if it.backing == Backing::Typed);
    let possible = inputs.iter().filter(|(_, input)| script.api() == SLANG_API || !is_typed(input));
    let inputs: Vec<(String, Input)> = possible.map(|(name, input)| ((*name).to_owned(), input.clone())).collect();
    script.dry_run(&inputs, Wiring::default()).map(|_| messages.take())
}

#[track_caller]
pub(crate) fn assert_refused(script: Script, inputs: &[(&str, Input)], words: &str) {
    let error = portable(check(script, inputs).expect_err(words));
    assert!(error.contains(words), "wanted {words:?} in:\n{error}");
}

pub(crate) fn read(resource: &AnyResource) -> Vec<f64> {
    let dtype = resource.description().element.dtype().unwrap();
    Numbers::from_bytes(dtype, true, resource.read().unwrap()).unwrap().components().map(Number::to_f64).collect()
}

fn numbers(dtype: &str, is_array: bool, components: &[f64]) -> Numbers {
    Numbers::collect(dtype.parse().unwrap(), is_array, components.iter().map(|&it| Number::Float(it))).unwrap()
}

pub(crate) fn value(dtype: &str, components: &[f64]) -> Value {
    Value::Numbers(numbers(dtype, false, components))
}

pub(crate) fn array(dtype: &str, components: &[f64]) -> Value {
    Value::Numbers(numbers(dtype, true, components))
}

pub(crate) fn given(dtype: &str, components: &[f64]) -> Payload {
    Payload::Value(value(dtype, components))
}

/// `shape` is in memory order.
pub(crate) fn describe(dtype: &str, backing: Backing, shape: &[usize]) -> Description {
    Description { element: dtype.parse::<Dtype>().unwrap().into(), backing, shape: Shape::new(shape).unwrap() }
}

pub(crate) fn described(dtype: &str, backing: Backing, shape: &[usize]) -> Input {
    Input::Resource(describe(dtype, backing, shape))
}

pub(crate) fn resource(api: ApiKind, description: Description, components: &[f64]) -> AnyResource {
    let resource = device(api).allocate(&description).unwrap();
    resource.write(numbers(&description.element.to_string(), true, components).bytes()).unwrap();
    resource
}

pub(crate) fn texture(api: ApiKind, dtype: &str, shape: [usize; 2], components: &[f64]) -> Payload {
    Payload::Resource(resource(api, describe(dtype, Backing::Tex2D, &shape), components))
}

pub(crate) fn floats(api: ApiKind, backing: Backing, shape: &[usize], numbers: &[f64]) -> Payload {
    Payload::Resource(resource(api, describe("float", backing, shape), numbers))
}

/// The one message of a frame with no device.
#[track_caller]
pub(crate) fn assert_warns(script: Script, inputs: &[(&str, Input)], words: &str) {
    let messages = check(script, inputs).unwrap();
    assert!(matches!(&messages[..], [only] if only.contains(words)), "wanted {words:?} in:\n{messages:#?}");
}

/// An entry point of `parts.slang` with the output `Out`.
pub(crate) fn shader(entry: &str, output: &str, bind: &str) -> Script {
    function(SHADERS, entry, &format!("outputs.Out = slang.{output}\nreturn slang.compute{{bind = {{{bind}}}}}"))
}
