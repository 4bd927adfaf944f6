//! Resources, launches and graphs of spg, on CUDA and Vulkan.
