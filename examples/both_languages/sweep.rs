//! A made-up lidar sweep.

use std::f32::consts::TAU;

const BEAMS: usize = 64;
const STEPS: usize = 512;
pub(crate) const CAPACITY: usize = BEAMS * STEPS;

/// One turn in a walled courtyard: every x, then every y, then every z, and the number of points that are valid.
///
/// Rays that clear the walls give no point. The places that they leave hold stale data, as a sensor's buffer would.
pub(crate) fn courtyard() -> (Vec<f32>, usize) {
    let rays = (0..CAPACITY).map(|ray| {
        let azimuth = TAU * (ray / BEAMS) as f32 / STEPS as f32;
        let elevation = (15.0 - 40.0 * (ray % BEAMS) as f32 / BEAMS as f32).to_radians();
        [azimuth.cos() * elevation.cos(), azimuth.sin() * elevation.cos(), elevation.sin()]
    });
    let points: Vec<[f32; 3]> = rays.filter_map(hit).collect();

    let mut coordinates = vec![1.0; 3 * CAPACITY];
    for (index, point) in points.iter().enumerate() {
        (0..3).for_each(|axis| coordinates[axis * CAPACITY + index] = point[axis]);
    }
    (coordinates, points.len())
}

/// Where a ray from the sensor meets the ground or a wall, in metres.
fn hit(ray @ [x, y, z]: [f32; 3]) -> Option<[f32; 3]> {
    const HEIGHT_OF_SENSOR: f32 = 1.8;
    const TOP_OF_WALLS: f32 = 3.0;

    let to_ground = if z < 0.0 { HEIGHT_OF_SENSOR / -z } else { f32::INFINITY };
    let to_walls = f32::min(if x > 0.0 { 24.0 } else { 17.0 } / x.abs(), if y > 0.0 { 13.0 } else { 8.0 } / y.abs());
    // The sensor counts whole centimetres.
    let range = ((to_ground.min(to_walls) * 100.0).floor() + 0.5) / 100.0;
    (range * z < TOP_OF_WALLS).then(|| ray.map(|part| part * range))
}
