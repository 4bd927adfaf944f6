//! The ready-made nodes, in both languages, against plain Rust.

/// Makes each generic function a test in both languages, and of Slang on both APIs.
macro_rules! in_both_languages {
    ($($test:ident),+ $(,)?) => {
        mod cuda {
            $(#[test] fn $test() -> spg::Result<()> { super::$test(&spg_tests::cuda()) })+
        }
        mod slang {
            $(#[test] fn $test() -> spg::Result<()> { super::$test(&spg_tests::vulkan()) })+
        }
        mod slang_on_cuda {
            $(#[test] fn $test() -> spg::Result<()> { spg::nodes::in_slang(|| super::$test(&spg_tests::cuda())) })+
        }
    };
}

mod formats;
mod histogram;
mod images;
mod language;
pub(crate) mod picture;
mod refusals;
