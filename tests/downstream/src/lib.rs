//! Kernels that share types with the library `sensors`, and kernels with variants.

spg::include_kernels!(pub);

#[cfg(doctest)]
mod pages {
    #[doc = include_str!("../../../docs/libraries.md")]
    struct Libraries;

    #[doc = include_str!("../../../docs/variants.md")]
    struct Variants;
}
