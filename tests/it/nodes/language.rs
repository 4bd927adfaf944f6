//! Which language a ready-made node launches on CUDA.

use std::panic::catch_unwind;

use spg::SimulatorOptions;
use spg::nodes::{blur, in_slang};
use spg::prelude::*;

/// The extension of the file in which a simulator with no steps to spare stops.
fn launched() -> String {
    let device = Device::simulator(SimulatorOptions::default().step_limit(1));
    let color = device.image(Size2D { width: 4, height: 4 }).unwrap();
    let fault = device.run(|cx| blur(cx, &color, 9.0, &mut Default::default())).unwrap_err();
    fault.location().unwrap().file.rsplit('.').next().unwrap().to_owned()
}

#[test]
fn the_choice_of_slang_ends_with_its_call() {
    in_slang(|| assert_eq!([in_slang(launched), launched()], ["slang"; 2]));
    catch_unwind(|| in_slang(|| panic!("on purpose"))).unwrap_err();
    assert!(launched().starts_with("cu"));
}
