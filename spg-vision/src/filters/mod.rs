//! Nodes that work out each pixel from its neighbours.

mod linear;
mod rank;
mod stencil;
mod taps;

pub use self::linear::*;
pub use self::rank::*;
