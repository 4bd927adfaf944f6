//! The supertrait of traits that only this crate implements.

/// Keeps a trait's implementations to this crate, so that it can grow.
pub trait Sealed {}
