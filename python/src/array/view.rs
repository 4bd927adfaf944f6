//! What a caller may say of an array beside giving it: `spg.texture`, `spg.buffer` and `spg.Sampler`.

use pyo3::prelude::*;
use spg_abi::{Address, Dtype, Filter, Sampling, rules};

use crate::device::one_of;
use crate::error::{Result, expected};

/// How a texture is sampled.
#[pyclass(frozen, module = "spg")]
pub(crate) struct Sampler(pub(crate) Sampling);

#[pymethods]
impl Sampler {
    #[new]
    #[pyo3(signature = (filter = None, address = None, normalized = false))]
    fn new(filter: Option<&Bound<'_, PyAny>>, address: Option<&Bound<'_, PyAny>>, normalized: bool) -> Result<Self> {
        use Address::{Border, Clamp, Mirror, Wrap};
        let mut sampling = Sampling { normalized, ..Sampling::default() };
        if let Some(filter) = filter {
            sampling.filter = one_of(filter, &[("point", Filter::Point), ("linear", Filter::Linear)])?;
        }
        if let Some(address) = address {
            let known = [("clamp", Clamp), ("border", Border), ("wrap", Wrap), ("mirror", Mirror)];
            sampling.address = one_of(address, &known)?;
        }
        rules::check_sampling(sampling)?;
        Ok(Self(sampling))
    }
}

/// An array with how it is meant.
#[pyclass(frozen, module = "spg._native")]
pub(crate) struct View {
    pub(crate) array: Py<PyAny>,
    pub(super) is_texture: bool,
    pub(super) element: Option<Dtype>,
    pub(crate) sampling: Option<Sampling>,
}

/// Gives an array as a texture, with a sampler, or of elements such as "float" that its shape does not tell.
#[pyfunction]
#[pyo3(signature = (array, sampler = None, *, element = None))]
pub(crate) fn texture(
    array: Py<PyAny>,
    sampler: Option<&Bound<'_, PyAny>>,
    element: Option<&Bound<'_, PyAny>>,
) -> Result<View> {
    let sampler = sampler.map(|given| given.cast::<Sampler>().map_err(|_| expected("an `spg.Sampler`", given)));
    let sampling = sampler.transpose()?.map(|sampler| sampler.get().0);
    Ok(View { is_texture: true, sampling, ..buffer(array, element)? })
}

/// Gives an array as a buffer, perhaps of elements such as "float4" that take several of its numbers each.
#[pyfunction]
#[pyo3(signature = (array, *, element = None))]
pub(crate) fn buffer(array: Py<PyAny>, element: Option<&Bound<'_, PyAny>>) -> Result<View> {
    let parse = |name: &Bound<'_, PyAny>| {
        let dtype = name.extract::<&str>().ok().and_then(|name| name.parse().ok());
        dtype.ok_or_else(|| expected("a kernel's name for an element, such as 'float' or 'uchar4'", name))
    };
    Ok(View { array, is_texture: false, element: element.map(parse).transpose()?, sampling: None })
}
