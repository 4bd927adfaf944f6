//! From the PTX tree to a [`Program`]. Whatever is not understood here is refused, down to a single modifier.

mod atomic;
mod bits;
mod compare;
mod control;
mod convert;
mod decoder;
mod emit;
mod float;
mod flow;
mod fusion;
mod image;
mod integer;
mod layout;
mod memory;
mod modifiers;
mod operand;
mod routine;
mod single;
mod slots;
mod sync;
mod video;

pub(crate) use self::routine::decode;
