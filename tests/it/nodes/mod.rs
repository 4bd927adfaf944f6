//! The ready-made nodes, in both languages, against plain Rust.

/// Makes each generic function a test in both languages.
macro_rules! in_both_languages {
    ($($test:ident),+ $(,)?) => {
        mod cuda {
            $(#[test] fn $test() -> spg::Result<()> { super::$test(&spg_tests::cuda()) })+
        }
        mod slang {
            $(#[test] fn $test() -> spg::Result<()> { super::$test(&spg_tests::vulkan()) })+
        }
    };
}

mod formats;
mod histogram;
mod images;
pub(crate) mod picture;
mod refusals;
