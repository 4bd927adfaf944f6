//! The launch structs of the files in `kernels`.

crate::include_kernels!(pub(super));
