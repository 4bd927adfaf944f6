//! Typed launches and graphs for CUDA and Slang kernels.
