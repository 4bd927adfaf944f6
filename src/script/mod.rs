//! Lua launch scripts and USD scenes, as nodes and graphs.

mod scene;

#[doc(hidden)]
pub use spg_script::internal;
pub use spg_script::{Inputs, Level, Limits, Message, Ports, Script, ScriptNode};

pub use self::scene::{Scene, SceneOutputs};

macro_rules! embed {
    ($($file:literal)+) => {
        &[$(($file, include_str!(concat!("../../kernels/", $file)))),+]
    };
}

/// The sources of the scenes' built-in nodes, which are compiled on first use.
#[doc(hidden)]
pub const BUILT_INS: internal::Sources = embed![
    "add.cu" "add.cu.lua" "add.slang" "add.slang.lua"
    "multiply.cu" "multiply.cu.lua" "multiply.slang" "multiply.slang.lua"
    "scale.cu" "scale.cu.lua" "scale.slang" "scale.slang.lua"
    "swizzle.cu" "swizzle.cu.lua" "swizzle.slang" "swizzle.slang.lua"
    "texel.cuh" "wide.cuh" "bytes.slang" "strip.slang"
];
