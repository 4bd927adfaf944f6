//! Vectors and matrices to and from glam's.

use glam::{DMat3, Mat4, Quat, Vec3, Vec4};
use spg::prelude::*;
use spg_test_downstream::kernels::transform_slang::Transform;

#[test]
fn a_shader_multiplies_as_glam_does() -> spg::Result<()> {
    let pose = Mat4::from_rotation_translation(Quat::from_rotation_z(0.5), Vec3::new(1.0, 2.0, 3.0));
    let (vulkan, point) = (crate::devices::vulkan(), Vec4::new(4.0, 5.0, 6.0, 1.0));
    let mut points = vulkan.buffer::<float4>(1)?;
    let kernel =
        Transform { points: points.buffer_mut(), pose: float4x4::from_mint(pose), point: float4::from_mint(point) };
    vulkan.run(|cx| cx.launch_over(1, kernel))?;
    assert!(points.read()?[0].into_mint::<Vec4>().abs_diff_eq(pose * point, 1e-5));
    Ok(())
}

#[test]
fn rows_stay_rows_and_the_real_part_stays_last() {
    let matrix = double3x3::from([[1.0, 2.0, 3.0], [4.0, 5.0, 6.0], [7.0, 8.0, 9.0]]).into_mint::<DMat3>();
    assert_eq!(matrix.row(0).to_array(), [1.0, 2.0, 3.0]);
    assert_eq!(quatf::from_mint(Quat::from_xyzw(1.0, 2.0, 3.0, 4.0)), quatf { x: 1.0, y: 2.0, z: 3.0, w: 4.0 });
}
