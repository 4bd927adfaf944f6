//! What is read from the PTX that nvcc makes of a kernel's body.

use std::sync::LazyLock;

use spg_build::internal::Compiled;

use crate::support::{compile, kernel, uses};

const SOURCE: &str = include_str!("bodies.cu");
static COMPILED: LazyLock<Compiled> = LazyLock::new(|| compile(SOURCE));

fn uses_of(name: &str) -> String {
    uses(kernel(&COMPILED, name)).join(", ")
}

#[test]
fn each_read_gives_its_rank_and_class() {
    assert_eq!(
        uses_of("reads"),
        "bytes: Tex2D Unsigned, chars: Tex2D Signed, ints: Tex2D Signed, gather: Tex2D Float, lod: Tex2D Float, \
         grad: Tex2D Unsigned, line: Tex1D Signed, fetch: Linear Float, volume: Tex3D Unsigned, \
         lines: Layered1D Float, layers: Layered2D Float, out: written"
    );
}

#[test]
fn what_is_unclear_is_unknown() {
    assert_eq!(
        uses_of("unclear"),
        "unused: ? ?, two_ranks: ? Float, two_classes: Tex2D ?, cube: ? Float, stored: ? ?, table: written, \
         out: written"
    );
}

#[test]
fn handles_are_followed_through_selects_loops_arrays_and_calls() {
    assert_eq!(
        uses_of("followed"),
        "a: Tex2D Float, b: Tex2D Float, c: Layered2D Unsigned, d: Layered2D Unsigned, called: Tex3D Float, \
         view.map: Tex1D Signed, view.data: written, rows: written, source: read"
    );
}

#[test]
fn the_body_outranks_a_handles_typedef() {
    assert_eq!(uses_of("misnamed"), "raw: Tex2D Float, really_a_surface: Tex2D written");
}

#[test]
fn only_what_may_be_written_is_written() {
    assert_eq!(
        uses_of("writes"),
        "loaded: read, stored: written, atomic: written, cast: written, printed: read, hooked: written, \
         hooked_const: read, to_shared: read, in: Layered1D read, out: Tex3D written"
    );
}

#[test]
fn only_what_is_never_read_is_write_only() {
    let write_only = kernel(&COMPILED, "stores").slots().into_iter().filter(|slot| slot.is_write_only);
    assert_eq!(write_only.map(|slot| slot.path).collect::<Vec<_>>(), ["stored", "called", "pair.written", "out"]);
}

#[test]
fn a_pointer_that_cancels_out_of_an_address_is_not_written() {
    assert_eq!(uses_of("difference"), "in: read, out: written");
}

#[test]
fn a_surface_x_in_elements_is_reported_at_its_line() {
    let warnings = &kernel(&COMPILED, "surface_x").warnings;
    let mut lines: Vec<u32> = warnings.iter().map(|warning| warning.location.line).collect();
    lines.sort_unstable();
    let wrong = (1..).zip(SOURCE.lines()).filter(|(_, text)| text.ends_with("// wrong")).map(|(line, _)| line);
    assert_eq!(lines, wrong.collect::<Vec<u32>>());
    assert!(warnings[0].location.file.ends_with("k.cu"));
    assert_eq!(
        warnings[0].message,
        "in `surface_x`, the x of this surface access is not a multiple of its 4 bytes, so a GPU will fault; a \
         surface's x counts bytes, not elements: multiply the element's index by 4"
    );
    assert_eq!(kernel(&COMPILED, "every_fourth_byte").warnings, []);
    assert_eq!(kernel(&COMPILED, "mosaic").warnings.len(), 1, "its tests do not decide who writes");
}
