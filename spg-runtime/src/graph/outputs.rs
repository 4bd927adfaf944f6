//! What a node function returns.

use super::node::NodeIo;
use super::port::{Port, PortKind, PortType, RawPort};
use crate::base::Result;

/// What a node can return: a [`PortType`], a tuple of them, a struct of them that derives `Outputs`, or `()`.
#[diagnostic::on_unimplemented(
    message = "a node cannot return `{Self}`",
    note = "return a texture, a buffer or a composite, or several in a tuple or in a struct with `#[derive(spg::Outputs)]`"
)]
pub trait Outputs {
    /// What [`Graph::add`](crate::Graph::add) gives for it: a [`Port`] in the place of each.
    type Ports;

    #[doc(hidden)]
    const NAMES: &'static [&'static str];

    #[doc(hidden)]
    fn store(self, io: &mut NodeIo<'_>) -> Result<()>;

    #[doc(hidden)]
    fn port_kinds() -> Vec<PortKind>;

    #[doc(hidden)]
    fn ports(raw: &[RawPort]) -> Self::Ports;
}

#[diagnostic::do_not_recommend]
impl<T: PortType> Outputs for T {
    type Ports = Port<T>;

    const NAMES: &'static [&'static str] = &["output"];

    #[inline]
    fn store(self, io: &mut NodeIo<'_>) -> Result<()> {
        self.into_payload().map(|payload| io.set_output(0, payload))
    }

    fn port_kinds() -> Vec<PortKind> {
        vec![T::port_kind()]
    }

    fn ports(raw: &[RawPort]) -> Port<T> {
        Port::from_raw(raw[0])
    }
}

macro_rules! tuples {
    ($($($part:ident $index:tt)*;)+) => {$(
        #[diagnostic::do_not_recommend]
        #[allow(unused_variables, clippy::unused_unit, reason = "the empty tuple has no parts")]
        impl<$($part: PortType),*> Outputs for ($($part,)*) {
            type Ports = ($(Port<$part>,)*);

            const NAMES: &'static [&'static str] = &[$(stringify!($index)),*];

            fn store(self, io: &mut NodeIo<'_>) -> Result<()> {
                $(io.set_output($index, self.$index.into_payload()?);)*
                Ok(())
            }

            fn port_kinds() -> Vec<PortKind> {
                vec![$($part::port_kind()),*]
            }

            fn ports(raw: &[RawPort]) -> Self::Ports {
                ($(Port::<$part>::from_raw(raw[$index]),)*)
            }
        }
    )+};
}

tuples! {
    ;
    P 0 Q 1;
    P 0 Q 1 R 2;
    P 0 Q 1 R 2 S 3;
    P 0 Q 1 R 2 S 3 T 4;
    P 0 Q 1 R 2 S 3 T 4 U 5;
}
