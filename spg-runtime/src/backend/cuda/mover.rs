//! Zeroing and copying by a kernel. Arrays have no memset, and a graph's copy to or from one cannot be updated.

use std::ptr::null_mut;
use std::sync::{Arc, OnceLock};

use cudarc::driver::sys;
use spg_abi::{Backing, Code};

use super::context::Context;
use super::copy::stored_box;
use super::driver::{Handle, KernelNode};
use super::memory::Memory;
use super::module::Module;
use super::texture;
use crate::base::{Error, Result};
use crate::untyped::{Region, has_like_rows};

/// How `suld` and `sust` name each kind of array, and the coordinates that they then take.
const GEOMETRIES: [(Backing, &str, &str); 5] = [
    (Backing::Tex1D, "1d", "%x"),
    (Backing::Tex2D, "2d", "%x, %y"),
    (Backing::Tex3D, "3d", "%x, %y, %z, %z"),
    (Backing::Layered1D, "a1d", "%z, %x"),
    (Backing::Layered2D, "a2d", "%z, %x, %y, %y"),
];
/// The forms of an end that is no array.
const ROWS: u64 = GEOMETRIES.len() as u64;
const ZEROS: u64 = ROWS + 1;
/// Rows of three words for each texel of four at the other end.
const TRIPLES: u64 = ROWS + 2;

/// The accesses of 1, 2, 4, 8 and 16 bytes. Surfaces ignore the format, so one may span several texels.
const SIZES: [(&str, &str); 5] =
    [("b8", "%half"), ("b16", "%half"), ("b32", "%a"), ("v2.b32", "%a, %b"), ("v4.b32", "%a, %b, %c, %d")];

/// With more bytes than this in narrow accesses, the driver's copy is worth a cut in the graph.
const MAX_NARROW_COPY: usize = 4 << 20;

/// The kernel, which is loaded when it is first needed.
#[derive(Default)]
pub(super) struct Mover(OnceLock<Result<(Module, Handle<sys::CUfunc_st>)>>);

/// One launch of it.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Move {
    /// The handle as a number, which can be sent and compared.
    function: usize,
    grid: [u32; 3],
    block: [u32; 3],
    /// The form, address or handle, and pitch of the source and of the target; the bytes of a row, the rows of a plane,
    /// and an index into [`SIZES`].
    words: [u64; 9],
}

impl Mover {
    /// The launch that fills `to` from another region or with zeros, unless the driver must do that.
    pub(super) fn prepare(&self, context: &Arc<Context>, from: Option<&Region>, to: &Region) -> Result<Option<Move>> {
        let ends = || from.into_iter().chain([to]);
        let shaped = ends().find(|end| !end.description.backing.is_flat()).unwrap_or(to);
        let [row, rows, planes] = stored_box(&shaped.description);
        let (block, texel) =
            (if rows == 1 { [256, 1, 1] } else { [32, 8, 1] }, shaped.description.stored_element_size());
        let lacks_surface =
            |end: &Region| end.description.backing.is_texture() && !end.memory::<Memory>().is_own_array();
        let fits = |end: &Region| has_like_rows(&end.description, &shaped.description) && !lacks_surface(end);
        if !ends().all(fits) || u32::try_from(row).is_err() || rows.div_ceil(8) > u16::MAX.into() {
            return Ok(None);
        }
        let end = |end: &Region| -> Result<[u64; 3]> {
            let backing = end.description.backing;
            let pitch = if backing.is_flat() { row / texel * end.description.stored_element_size() } else { end.pitch };
            Ok(match GEOMETRIES.iter().position(|geometry| geometry.0 == backing) {
                Some(geometry) => [geometry as u64, texture::surface(end)?, 0],
                None => [ROWS, Memory::address(end), pitch as u64],
            })
        };
        let mut words = [from.map_or(Ok([ZEROS, 0, 0]), end)?, end(to)?];
        // No access may be misaligned, or cross the end of a row.
        let edges =
            words.iter().filter(|[form, ..]| *form == ROWS).fold(row as u64, |all, [_, at, pitch]| all | at | pitch);
        let mut size = edges.trailing_zeros().min(SIZES.len() as u32 - 1);
        let mut columns = row >> size;
        if let Some(packed) = ends().position(|end| !is_padded(end)).filter(|_| ends().any(is_padded)) {
            if !edges.is_multiple_of(4) {
                return Ok(None);
            }
            (words[packed][0], size, columns) = (TRIPLES, SIZES.len() as u32 - 1, row / texel);
        } else if from.is_some() && size < 3 && row * rows * planes > MAX_NARROW_COPY {
            return Ok(None);
        }
        let (_, Handle(function)) = *self.0.get_or_init(|| load(context)).as_ref().map_err(Error::clone)?;
        let ([[a, b, c], [d, e, f]], grid) = (words, [columns, rows, planes].map(|side| side as u32));
        Ok(Some(Move {
            function: function.expose_provenance(),
            grid: [0, 1, 2].map(|axis| grid[axis].div_ceil(block[axis])),
            block,
            words: [a, b, c, d, e, f, (columns as u64) << size, rows as u64, size.into()],
        }))
    }
}

/// Whether its texels of three components each take the room of four.
fn is_padded(region: &Region) -> bool {
    region.description.stored_element_size() != region.description.element.size()
}

impl Move {
    /// Calls `use_it` with the launch as the driver takes it. Its pointers last for that call.
    pub(super) fn with_kernel_node<R>(self, use_it: impl FnOnce(&KernelNode) -> R) -> R {
        let Self { function, grid, block, mut words } = self;
        let mut params = [words.as_mut_ptr().cast()];
        let (function, params) = (std::ptr::with_exposed_provenance_mut(function), params.as_mut_ptr());
        use_it(&KernelNode { function, grid, block, shared_bytes: 0, params, extra: null_mut() })
    }
}

fn load(context: &Arc<Context>) -> Result<(Module, Handle<sys::CUfunc_st>)> {
    let module = Module::load(context, &Code::from_ptx(ptx()))?;
    module.function("move_rows").map(|function| (module, Handle(function)))
}

/// The load or the store of a thread, for the end whose words start at `offset`.
fn access(offset: usize, is_store: bool) -> String {
    let mut text = format!(
        "{{
        ld.param.u32 %form, [words+{offset}];
        ld.param.u64 %at, [words+{offset}+8];
        ld.param.u64 %pitch, [words+{offset}+16];
        mad.lo.u64 %address, %line, %pitch, %at;
        add.u64 %address, %address, %column;
        "
    );
    let surfaces =
        GEOMETRIES.iter().map(|(_, name, at)| (["suld.b", "sust.b"], format!(".{name}"), format!("%at, {{{at}}}")));
    for (form, (operations, name, place)) in
        surfaces.chain([(["ld.global", "st.global"], String::new(), "%address".into())]).enumerate()
    {
        text += &format!("setp.ne.u32 %is, %form, {form};\n@%is bra $not_{form};\n");
        for (size, (ty, values)) in SIZES.iter().enumerate() {
            let (operation, mode) = (operations[usize::from(is_store)], if name.is_empty() { "" } else { ".trap" });
            let values =
                if name.is_empty() && !values.contains(',') { values.to_string() } else { format!("{{{values}}}") };
            let operands = if is_store { format!("[{place}], {values}") } else { format!("{values}, [{place}]") };
            text += &format!("@%is_size{size} {operation}{name}.{ty}{mode} {operands};\n");
        }
        text += &format!("$not_{form}:\n");
    }
    text += &format!(
        "setp.eq.u32 %is, %form, {TRIPLES};
        shr.u64 %pitch, %column, 2;
        sub.u64 %address, %address, %pitch;
        "
    );
    for (word, value) in ["%a", "%b", "%c"].into_iter().enumerate() {
        let place = format!("[%address+{}]", 4 * word);
        let (operation, first, second) = if is_store { ("st", &*place, value) } else { ("ld", value, &*place) };
        text += &format!("@%is {operation}.global.b32 {first}, {second};\n");
    }
    text + "}"
}

/// Each thread moves one access's bytes.
fn ptx() -> String {
    let (load, store) = (access(0, false), access(24, true));
    let sizes: String = (0..SIZES.len()).map(|size| format!("setp.eq.u32 %is_size{size}, %size, {size};\n")).collect();
    let index = ["x", "y"].map(|axis| {
        format!("mov.u32 %{axis}, %ctaid.{axis}; mov.u32 %a, %ntid.{axis}; mov.u32 %b, %tid.{axis}; mad.lo.u32 %{axis}, %{axis}, %a, %b;")
    });
    let [x, y] = index;
    format!(
        ".version 6.0
        .target sm_50
        .address_size 64
        .visible .entry move_rows(.param .align 8 .b8 words[72])
        {{
            .reg .pred %is, %is_size<5>;
            .reg .b16 %half;
            .reg .b32 %a, %b, %c, %d, %form, %rows, %size, %x, %y, %z;
            .reg .b64 %address, %at, %column, %line, %pitch, %row;
            ld.param.u64 %row, [words+48];
            ld.param.u32 %rows, [words+56];
            ld.param.u32 %size, [words+64];
            {x}
            {y}
            mov.u32 %z, %ctaid.z;
            cvt.u64.u32 %column, %x;
            shl.b64 %column, %column, %size;
            cvt.u32.u64 %x, %column;
            setp.ge.u64 %is, %column, %row;
            setp.ge.or.u32 %is, %y, %rows, %is;
            @%is ret;
            cvt.u64.u32 %line, %y;
            mad.wide.u32 %line, %z, %rows, %line;
            mov.b16 %half, 0;
            mov.b32 %a, 0; mov.b32 %b, 0; mov.b32 %c, 0; mov.b32 %d, 0;
            {sizes}
            {load}
            {store}
            ret;
        }}
        "
    )
}
