//! An entry point, and which of its parameters each keyword stands for.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};
use spg::named::{self, Argument};
use spg_abi::{Field, Interface};
use spg_cli::stubs::keyword;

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
        let keywords = kernel.parameters().map(|it| PyString::intern(py, &keyword(&it.name())).unbind()).collect();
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
        let names = given.keys().iter().map(|name| Ok(source_name(name.extract()?))).collect::<PyResult<Vec<_>>>()?;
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

/// `in` for `in_`.
pub(super) fn source_name(given: &str) -> String {
    given.strip_suffix('_').filter(|name| keyword(name) == given).unwrap_or(given).to_owned()
}
