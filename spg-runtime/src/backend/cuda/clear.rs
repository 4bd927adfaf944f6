//! Zeroing an array by a kernel. Arrays have no memset, and a graph's copy into one cannot be updated.

use std::ptr::null_mut;
use std::sync::{Arc, OnceLock};

use cudarc::driver::sys;
use spg_abi::{Backing, Code};

use super::context::Context;
use super::copy::stored_box;
use super::driver::{Handle, KernelNode};
use super::module::Module;
use super::texture;
use crate::base::{Error, Result};
use crate::untyped::Region;

/// How `sust` names each kind of array, and the coordinates that it then takes.
const GEOMETRIES: [(Backing, &str, &str); 5] = [
    (Backing::Tex1D, "1d", "%x"),
    (Backing::Tex2D, "2d", "%x, %y"),
    (Backing::Tex3D, "3d", "%x, %y, %z, %z"),
    (Backing::Layered1D, "a1d", "%z, %x"),
    (Backing::Layered2D, "a2d", "%z, %x, %y, %y"),
];

/// The stores of 1, 2, 4, 8 and 16 bytes. Surfaces ignore the format, so one may span several texels.
const STORES: [(&str, &str); 5] = [
    ("b8", "%half"),
    ("b16", "%half"),
    ("b32", "%word"),
    ("v2.b32", "%word, %word"),
    ("v4.b32", "%word, %word, %word, %word"),
];

const BLOCK: [u32; 3] = [32, 8, 1];

/// The kernel, which is loaded when it is first needed.
#[derive(Default)]
pub(super) struct Clearer(OnceLock<Result<(Module, Handle<sys::CUfunc_st>)>>);

/// One launch of it.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Clear {
    /// The handle as a number, which can be sent and compared.
    function: usize,
    grid: [u32; 3],
    surface: u64,
    /// Indices into [`GEOMETRIES`] and [`STORES`].
    form: [u32; 2],
}

impl Clearer {
    /// The launch that zeroes an array, which must allow surfaces.
    pub(super) fn prepare(&self, context: &Arc<Context>, array: &Region) -> Result<Clear> {
        let (_, Handle(function)) = *self.0.get_or_init(|| load(context)).as_ref().map_err(Error::clone)?;
        let geometry = GEOMETRIES.iter().position(|(backing, ..)| *backing == array.description.backing);
        // The limits keep every side of a texture far below 2³².
        let [row, rows, planes] = stored_box(&array.description).map(|side| side as u32);
        // No store may cross the end of a row.
        let store = row.trailing_zeros().min(STORES.len() as u32 - 1);
        Ok(Clear {
            function: function.expose_provenance(),
            grid: [(row >> store).div_ceil(BLOCK[0]), rows.div_ceil(BLOCK[1]), planes],
            surface: texture::surface(array)?,
            form: [geometry.expect("an array is a texture") as u32, store],
        })
    }
}

impl Clear {
    /// Calls `use_it` with the launch as the driver takes it. Its pointers last for that call.
    pub(super) fn with_kernel_node<R>(self, use_it: impl FnOnce(&KernelNode) -> R) -> R {
        let Self { function, grid, mut surface, form: [mut geometry, mut store] } = self;
        let mut params = [(&raw mut surface).cast(), (&raw mut geometry).cast(), (&raw mut store).cast()];
        let (function, params) = (std::ptr::with_exposed_provenance_mut(function), params.as_mut_ptr());
        use_it(&KernelNode { function, grid, block: BLOCK, shared_bytes: 0, params, extra: null_mut() })
    }
}

fn load(context: &Arc<Context>) -> Result<(Module, Handle<sys::CUfunc_st>)> {
    let module = Module::load(context, &Code::from_ptx(ptx()))?;
    module.function("zero_texture").map(|function| (module, Handle(function)))
}

/// Each thread makes one store, which is dropped if it is outside the array.
fn ptx() -> String {
    let mut stores = String::new();
    for (geometry, (_, name, coordinates)) in GEOMETRIES.iter().enumerate() {
        stores += &format!("setp.eq.u32 %is_geometry, %geometry, {geometry};\n");
        for (store, (ty, zeros)) in STORES.iter().enumerate() {
            stores += &format!("setp.eq.and.u32 %is, %store, {store}, %is_geometry;\n");
            stores += &format!("@%is sust.b.{name}.{ty}.zero [%surface, {{{coordinates}}}], {{{zeros}}};\n");
        }
    }
    let [width, height, _] = BLOCK;
    format!(
        ".version 6.0
        .target sm_50
        .address_size 64
        .visible .entry zero_texture(.param .u64 surface, .param .u32 geometry, .param .u32 store)
        {{
            .reg .pred %is, %is_geometry;
            .reg .b16 %half;
            .reg .b32 %word, %geometry, %store, %thread, %x, %y, %z;
            .reg .b64 %surface;
            ld.param.u64 %surface, [surface];
            ld.param.u32 %geometry, [geometry];
            ld.param.u32 %store, [store];
            mov.b16 %half, 0;
            mov.b32 %word, 0;
            mov.u32 %x, %ctaid.x;
            mov.u32 %thread, %tid.x;
            mad.lo.u32 %x, %x, {width}, %thread;
            shl.b32 %x, %x, %store;
            mov.u32 %y, %ctaid.y;
            mov.u32 %thread, %tid.y;
            mad.lo.u32 %y, %y, {height}, %thread;
            mov.u32 %z, %ctaid.z;
            {stores}
            ret;
        }}
        "
    )
}
