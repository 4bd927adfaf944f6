//! Shaders on CUDA as on Vulkan. The tests of their other features run on both APIs where they are.

mod declarations;
mod differences;
mod edges;
mod graphs;
mod images;
mod trial;
mod waves;
