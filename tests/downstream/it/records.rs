//! Structs in `.npy` files. The headers here are as NumPy writes them.

use sensors::Particle;
use sensors::kernels::scan_slang::Scan;
use spg::Padded;
use spg::io::{Draft, load, save};
use spg::prelude::*;
use tempfile::{Builder, NamedTempFile};

use crate::devices::{cuda, vulkan};
use crate::shared::{particles, scans};

fn file(descr: &str, shape: &str, data: &[u8]) -> NamedTempFile {
    let header = format!("{{'descr': {descr}, 'fortran_order': False, 'shape': {shape}, }}");
    let header = format!("{header:width$}\n", width = (header.len() + 11).next_multiple_of(64) - 11);
    let file = Builder::new().suffix(".npy").tempfile().unwrap();
    let bytes = [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data].concat();
    std::fs::write(&file, bytes).unwrap();
    file
}

#[test]
fn a_struct_is_saved_as_the_same_records_from_either_api() -> spg::Result<()> {
    let numbers = [0.0_f32, 2.0, 3.0, 4.0, -0.0, 6.0, 0.1, 0.2, 0.3, 0.5].map(f32::to_le_bytes);
    let descr = "[('position', '<f4', (3,)), ('velocity', '<f4', (3,)), ('color', '<f4', (4,))]";
    let (expected, saved) = (std::fs::read(file(descr, "(1,)", numbers.as_flattened()))?, file("", "", &[]));
    save(&cuda().buffer_from(&particles(1))?, &saved)?;
    assert_eq!(std::fs::read(&saved)?, expected);

    let mut draft = Draft::create(&saved)?;
    draft.write(&(&vulkan().buffer_from(&particles(1))?).into())?;
    draft.publish()?;
    assert_eq!(std::fs::read(&saved)?, expected);
    Ok(())
}

#[test]
fn nested_structs_come_back_on_the_other_api() -> spg::Result<()> {
    let (saved, mut grid) = (file("", "", &[]), cuda().buffer([2, 3])?);
    grid.write(&scans())?;
    save(&grid, &saved)?;
    let loaded: Buffer<Scan, Vulkan> = load(&vulkan(), &saved)?;
    assert_eq!((loaded.shape(), loaded.read()?), (grid.shape(), scans()));
    Ok(())
}

#[test]
fn fields_are_found_by_name_and_converted_by_value() -> spg::Result<()> {
    let descr =
        "[('color', '|u1', (4,)), ('', '|V2'), ('id', '<i2'), ('velocity', '>i2', (3,)), ('position', '<f8', (3,))]";
    let position = [0.5_f64, 1.5, 2.5].map(f64::to_le_bytes);
    let file =
        file(descr, "(1,)", &[&[1, 2, 3, 4, 9, 9, 9, 9, 0, 5, 0, 6, 255, 255], position.as_flattened()].concat());
    let loaded: Buffer<Particle, Cuda> = load(&cuda(), file)?;
    let (position, velocity) = (float3(0.5, 1.5, 2.5), float3(5.0, 6.0, -1.0));
    assert_eq!(loaded.read()?, [Particle { position, velocity, color: float4(1.0, 2.0, 3.0, 4.0) }]);
    Ok(())
}

#[test]
fn structs_are_the_points_of_a_cloud() -> spg::Result<()> {
    let saved = Builder::new().suffix(".pcd").tempfile()?;
    save(&vulkan().buffer_from(&particles(3))?, &saved)?;
    let header = "FIELDS position velocity color\nSIZE 4 4 4\nTYPE F F F\nCOUNT 3 3 4\nWIDTH 3\n";
    assert!(String::from_utf8_lossy(&std::fs::read(&saved)?).contains(header));
    let loaded: Buffer<Particle, Cuda> = load(&cuda(), &saved)?;
    assert_eq!(loaded.read()?, particles(3));
    Ok(())
}

#[test]
fn padded_elements_are_plain_arrays() -> spg::Result<()> {
    let loaded: Buffer<Padded<uchar3, 4>, Vulkan> = load(&vulkan(), file("'|u1'", "(2, 3)", &[1, 2, 3, 4, 5, 6]))?;
    assert_eq!(loaded.read()?, [uchar3(1, 2, 3), uchar3(4, 5, 6)].map(Padded));
    Ok(())
}

#[test]
fn a_file_that_does_not_fit_is_refused() {
    let deep = "[('a', ".repeat(1000);
    // These must not cost time or memory for each number that they claim.
    let many_axes = format!("[('a', '|u1', ({}16777216))]", "1, ".repeat(20_000));
    let long_and_empty = format!("[{}]", "('a', '|u1', (16777216, 16777216, 0)), ".repeat(1500));
    let nested = format!("{}'|u1'{}", "[('a', '|u1', (16777216,)), ('b', ".repeat(30), ")]".repeat(30));
    for (descr, shape, cause) in [
        ("[('position', '<f4', (3,))]", "(1,)", "needs `velocity` of the shape [3]"),
        ("[('position', '<f4', (4,))]", "(1,)", "needs `position` of the shape [3]"),
        ("'<f4'", "(1, 10)", "plain numbers"),
        ("[('position', '<f4', (3,))]", "(100,)", "needs 1200 bytes"),
        ("[('position', '<f4', (3,))]", "(4294967296, 4294967296)", "over the limit"),
        ("[('position', '<f4', (4294967296, 4294967296))]", "(1,)", "its header"),
        ("[('position', '|O')]", "(1,)", "its header"),
        (&deep, "(1,)", "its header"),
        (&many_axes, "(1,)", "its header"),
        (&long_and_empty, "(1,)", "needs `position`"),
        (&nested, "(1,)", "needs 503316481 bytes"),
    ] {
        let loaded: spg::Result<Buffer<Particle, Cuda>> = load(&cuda(), file(descr, shape, &[0; 64]));
        let error = loaded.unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}
