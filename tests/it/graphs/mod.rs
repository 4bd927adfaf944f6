//! Graphs: wiring, state, pooling, replay, failure and overlap.

/// Runs each function, which takes a device, as a test on both APIs.
macro_rules! on_both {
    ($($test:ident),+ $(,)?) => {
        mod cuda {
            $(#[test] fn $test() -> spg::Result<()> { super::$test(spg_tests::cuda()) })+
        }
        mod vulkan {
            $(#[test] fn $test() -> spg::Result<()> { super::$test(spg_tests::vulkan()) })+
        }
    };
}

mod by_name;
mod counted;
mod debugging;
mod eight_threads;
mod failure;
mod foreign;
mod leftovers;
mod less_typing;
mod libraries;
mod mixed;
mod nodes;
mod overlap;
mod ports;
mod rates;
mod state;
mod steady;
mod sweeps;
mod threads;
mod wiring;
