//! A machine that lacks a part of Vulkan. The loader reads the environment, so each case has a process of its own.

use spg::prelude::*;
use spg::{DeviceChoice, ErrorKind};

fn assert_refused(environment: &[(&str, &str)], advice: &[&str]) {
    if spg_tests::is_alone(environment) {
        super::assert_fails(Device::<Vulkan>::open(DeviceChoice::Cpu), ErrorKind::Unavailable, advice);
    }
}

#[test]
fn a_missing_driver_comes_with_its_remedy() {
    assert_refused(
        &[("VK_DRIVER_FILES", "absent.json"), ("VK_ICD_FILENAMES", "absent.json")],
        &["mesa-vulkan-drivers"],
    );
}

#[test]
fn validation_that_was_asked_for_is_never_left_out() {
    assert_refused(&[("SPG_VULKAN_VALIDATION", "1"), ("VK_LAYER_PATH", "absent")], &["vulkan-validationlayers"]);
}
