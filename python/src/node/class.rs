//! What stands behind a function of `spg.vision`.

use std::sync::Arc;

use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};
use spg::named::{ApiKind, NodeFunction};
use spg::raw::checking::list;
use spg::raw::{Manual, Signature, Takes};

use super::arguments::Argument;
use super::{manual, results};
use crate::device::{Device, Open, api_named};
use crate::error::{Result, refusal, without_panic};
use crate::frame::{self, Frame, Spares};

type Object<'py> = Bound<'py, PyAny>;

#[pyclass(frozen, module = "spg._native")]
pub(crate) struct Node {
    /// By API.
    functions: [NodeFunction; 2],
    manual: Manual,
    /// Its own, so that calls of several nodes in turn each repeat.
    frames: Spares,
}

#[pyfunction]
pub(crate) fn vision_nodes() -> Result<Vec<Node>> {
    let (on_cuda, on_vulkan): (Vec<_>, Vec<_>) =
        spg::vision::catalogue().into_iter().partition(|function| function.api() == ApiKind::Cuda);
    let node = |(cuda, vulkan): (NodeFunction, _)| {
        Ok(Node { functions: [cuda, vulkan], manual: (cuda.manual)()?, frames: Spares::default() })
    };
    on_cuda.into_iter().zip(on_vulkan).map(node).collect()
}

#[pymethods]
impl Node {
    #[getter]
    fn name(&self) -> &'static str {
        self.signature().name
    }

    /// Its documentation, parameters and results, as `spg._nodes.Manual` takes them.
    fn manual<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        manual::to_python(py, self.signature(), &self.manual)
    }

    /// Gives a list of its results.
    fn call<'py>(
        &self,
        positional: &Bound<'py, PyTuple>,
        named: &Bound<'py, PyDict>,
        device: Option<&Object<'py>>,
        slang_on: Option<&Object<'py>>,
    ) -> Result<Vec<Object<'py>>> {
        let py = positional.py();
        let call = || {
            if frame::skips_launches() {
                let help = "give the operator a function that makes empty results, by its `register_fake`";
                return Err(refusal("torch cannot learn the shapes of a node's results without running it", help));
            }
            let arguments = self.arguments(positional, named)?;
            let api = slang_on.map(api_named).transpose()?;
            let api = api.or_else(|| arguments.iter().flatten().find_map(Argument::api)).unwrap_or(ApiKind::Cuda);
            let open = Device::or_default(py, Device::given(device)?.as_ref())?.get().open(py, api)?;
            let results = frame::with_repeating(py, &self.frames, |frame| self.record(py, frame, &open, &arguments))?;
            results.into_iter().map(|result| result.into_python(py)).collect()
        };
        without_panic(call).map_err(|failure| failure.about(py, format!("`{}`", self.name()), None))
    }
}

impl Node {
    fn signature(&self) -> &Signature {
        &self.functions[0].signature
    }

    /// What is given for each input: nothing, one thing, or the items of a list.
    fn arguments(&self, positional: &Bound<'_, PyTuple>, named: &Bound<'_, PyDict>) -> Result<Vec<Vec<Argument>>> {
        let names = self.signature().inputs;
        let wrong = |message: String| refusal(message, format!("it takes {}", list(names)));
        if positional.len() > names.len() {
            return Err(wrong(format!("expected at most {} arguments, but got {}", names.len(), positional.len())));
        }
        let mut given: Vec<_> = positional.iter().map(Some).collect();
        given.resize(names.len(), None);
        for (keyword, value) in named {
            let keyword: String = keyword.extract()?;
            match names.iter().position(|name| *name == keyword) {
                None => return Err(wrong(format!("it has no parameter `{keyword}`"))),
                Some(index) if given[index].is_some() => return Err(wrong(format!("`{keyword}` is given twice"))),
                Some(index) => given[index] = Some(value),
            }
        }
        let convert = |((given, name), (_, takes)): ((Option<Object<'_>>, _), &(_, Takes))| match (given, takes) {
            (None, Takes::Optional(_) | Takes::Value { default: Some(_), .. }) => Ok(Vec::new()),
            (None, _) => Err(wrong(format!("nothing is given for `{name}`"))),
            (Some(given), _) => {
                Argument::all(&given, takes).map_err(|failure| failure.about(given.py(), input(name), None))
            }
        };
        given.into_iter().zip(names.iter().copied()).zip(&self.manual.inputs).map(convert).collect()
    }

    fn record(
        &self,
        py: Python<'_>,
        frame: &mut Frame,
        open: &Arc<Open>,
        arguments: &[Vec<Argument>],
    ) -> Result<Vec<results::Output>> {
        frame.enter(py, open)?;
        for need in arguments.iter().flatten().flat_map(|argument| argument.needs(open)) {
            frame.prepare(py, need)?;
        }
        let mut inputs = Vec::new();
        for (list, name) in arguments.iter().zip(self.signature().inputs) {
            let payloads = list.iter().map(|argument| argument.payload(py, frame, open)).collect::<Result<_>>();
            inputs.push(payloads.map_err(|failure| failure.about(py, input(name), None))?);
        }
        let function = &self.functions[open.device.api() as usize];
        frame.making_arrays(|recorder| {
            let payloads = py.detach(|| function.record(recorder, inputs))?;
            let outputs = payloads.into_iter().map(|it| results::Output::new(open, it)).collect::<Result<Vec<_>>>()?;
            let first = outputs.iter().find_map(results::Output::first_array);
            Ok((outputs, first))
        })
    }
}

fn input(name: &str) -> String {
    format!("input `{name}`")
}
