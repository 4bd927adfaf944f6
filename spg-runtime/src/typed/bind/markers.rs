//! Types that stand for what a kernel does with a parameter.

macro_rules! markers {
    ($($(#[$doc:meta])+ $name:ident,)+) => {$(
        $(#[$doc])+
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $name {}
    )+};
}

markers! {
    /// The kernel reads floats. Integer formats that can be normalised give 0 to 1, or -1 to 1 if they are signed.
    Float,
    /// The kernel reads signed integers.
    Signed,
    /// The kernel reads unsigned integers.
    Unsigned,
    /// The kernel's body does not settle how it reads, so any element is accepted and read as it is stored.
    AnyRead,
    /// The kernel's body does not settle the rank, so any texture is accepted.
    AnyRank,
    /// The kernel indexes linear memory, as `tex1Dfetch` does.
    LinearMemory,
    /// The kernel takes plain bytes, through `void*` or a byte-address buffer, so any element is accepted.
    AnyElement,
    /// The kernel cannot write through the parameter, so it takes a shared borrow.
    ReadOnly,
    /// The kernel may write through the parameter, so it takes an exclusive borrow.
    ReadWrite,
    /// A sampler that reads the nearest texel.
    PointFilter,
    /// A sampler that interpolates.
    LinearFilter,
}

/// A shader on the API `A`. It binds that API's resources, and reads each format as it does on Vulkan.
#[derive(Debug)]
pub struct SlangOn<A>(std::marker::PhantomData<A>);
