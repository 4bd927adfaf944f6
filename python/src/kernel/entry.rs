//! An entry point, and which of its parameters each keyword stands for.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};
use spg::named::{self, Argument, Parameter};
use spg_abi::{Field, Interface};
use spg_cli::stubs::keywords;

use super::arguments::Converter;
use super::repeat::{Plain, Repeats};
use crate::device::{Device, Open};
use crate::error::Result;

pub(super) struct Entry {
    pub(super) kernel: named::Kernel,
    /// `None` follows the default.
    pub(super) device: Option<Py<Device>>,
    /// The interface with the fewest parameters, and the keyword of each.
    usual: Arc<Interface>,
    keywords: Vec<Py<PyString>>,
    pub(super) repeats: Repeats,
    /// The address of the device of its last launch.
    last_device: AtomicUsize,
}

impl Entry {
    pub(super) fn new(py: Python<'_>, kernel: named::Kernel, device: Option<Py<Device>>) -> Self {
        let keywords = keywords(kernel.parameters()).iter().map(|it| PyString::intern(py, it).unbind()).collect();
        let usual = kernel.view_for([].into_iter()).clone();
        Self { usual, keywords, kernel, device, repeats: Repeats::default(), last_device: 0.into() }
    }

    /// Whether a launch there may have to load it, which takes long and waits for a GPU.
    #[inline]
    pub(super) fn is_new_on(&self, open: &Arc<Open>) -> bool {
        let address = Arc::as_ptr(open).addr();
        self.last_device.swap(address, Relaxed) != address
    }

    /// `None` unless there is just a number or an array for each parameter.
    #[inline]
    pub(super) fn plain_arguments(&self, given: &Bound<'_, PyDict>, plain: &mut Plain) -> Option<()> {
        let mut parameters = self.usual.params.iter().zip(&self.keywords);
        (given.len() == self.keywords.len()).then_some(())?;
        parameters.try_for_each(|(parameter, keyword)| plain.add(parameter, &given.get_item(keyword).ok()??))
    }

    /// The interface that the keywords ask for, and its arguments.
    pub(super) fn arguments(
        &self,
        given: &Bound<'_, PyDict>,
        converter: &mut Converter,
    ) -> Result<(&Arc<Interface>, Argument<'static>)> {
        let names = source_names(given, &Vec::from_iter(self.kernel.parameters()))?;
        let view = self.kernel.view_for(names.iter().map(String::as_str));
        let is_called = |(index, field): (usize, &Field), name: &str| match &*field.name {
            "" => name == format!("_{}", index + 1),
            own => own == name,
        };
        let index_of = |name: &str| view.params.iter().enumerate().position(|param| is_called(param, name));
        let mut named: Vec<_> = names.into_iter().zip(given.values()).map(|it| (index_of(&it.0), it)).collect();
        // A repeat finds its arrays by the order of their parameters.
        named.sort_by_key(|(index, _)| *index);
        let mut members = Vec::new();
        for (index, (name, value)) in named {
            members.push((name, converter.parameter(view, index, &value)?));
        }
        Ok((view, Argument::members(members)))
    }
}

/// What the source calls each keyword: `in` for `in_`, unless it has an `in_` of its own.
pub(super) fn source_names(given: &Bound<'_, PyDict>, declared: &[Parameter<'_>]) -> PyResult<Vec<String>> {
    let mut names: Vec<String> = given.keys().extract()?;
    for name in names.iter_mut().filter(|name| declared.iter().all(|it| it.name() != **name)) {
        if let Some(index) = keywords(declared.iter().copied()).iter().position(|keyword| keyword == name) {
            *name = declared[index].name().into_owned();
        }
    }
    Ok(names)
}
