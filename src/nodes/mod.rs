//! Ready-made nodes, each in CUDA and Slang. They need the feature `nodes`.
//!
//! A node runs on the API of the resources that it is given. Call its function inside a frame, or add its struct to a
//! graph:
//!
//! ```
//! use spg::nodes::{BlurNode, GrayscaleNode};
//! use spg::prelude::*;
//!
//! # #[cfg(feature = "cuda")] {
//! let device = Device::<Cuda>::new()?;
//! let mut graph = Graph::new(&device);
//! let color = graph.input::<Texture2D<uchar4, Cuda>>("color");
//! let gray = graph.add(GrayscaleNode { color });
//! let soft = graph.add(BlurNode { color: gray }.sigma(1.5));
//! let soft = graph.output(soft);
//!
//! graph.upload(color, Size2D { width: 2, height: 1 }, &[uchar4(255, 0, 0, 255); 2])?;
//! graph.run()?;
//! assert_eq!(graph.get(soft)?.read()?, [uchar4(76, 76, 76, 255); 2]);
//! # }
//! # Ok::<(), spg::Error>(())
//! ```

mod arithmetic;
mod blur;
mod checks;
mod color;
#[cfg(feature = "cuda")]
mod cuda;
mod generated;
#[cfg(all(feature = "cuda", feature = "slang"))]
mod language;
mod launches;
mod lidar;
mod motion;
mod pixel;
mod rearrange;
#[cfg(feature = "slang")]
mod shaders;
#[cfg(feature = "slang")]
mod slang;

pub use self::arithmetic::*;
pub use self::blur::*;
pub use self::color::*;
#[cfg(all(feature = "cuda", feature = "slang"))]
pub use self::language::in_slang;
pub use self::launches::NodeApi;
pub use self::lidar::*;
pub use self::motion::*;
pub use self::pixel::Pixel;
pub use self::rearrange::*;
