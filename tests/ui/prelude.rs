use spg::prelude::*;

mod kernels {
    include!(env!("SPG_UI_KERNELS"));
}

#[allow(unused_imports)]
use kernels::{cases_cu as kernel, cases_slang as shader};

#[allow(dead_code)]
type Photo<A> = Texture2D<uchar4, A>;

fn main() {}
