//! The rule book: what may bind to what, and how much a breach matters to Rust and to scripts.
//!
//! The checker of launches by name applies it, for scripts too. Rust's binder traits restate it.

mod elements;
mod resource;
mod rule;
mod value;

pub use elements::{Packing, are_triples, check_members, packing};
pub use resource::{
    as_layered, check_description, check_resource, check_sampling, check_texture_sampling, reads_normalized,
};
pub use rule::{Caller, Rule, Severity, Verdict, Violation};
pub use value::{check_array, check_bits, check_value, write_exactly};
