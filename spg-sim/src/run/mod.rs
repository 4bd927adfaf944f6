//! Runs a decoded program: a grid over the host's cores, a block over its warps, a warp over its lanes.

mod access;
mod atomic;
mod barrier;
mod block;
mod collective;
mod context;
mod copies;
mod fault;
mod filter;
mod grid;
mod history;
mod image;
mod machine;
mod marks;
mod order;
mod overlap;
mod printf;
mod race;
mod request;
mod resources;
mod stack;
mod stop;
mod surface;
mod texture;
mod transfer;
mod uses;
mod warp;
mod workers;

pub(crate) use self::grid::run;
pub use self::stop::stop_when;
