//! Damaged files give an array or an error.

use std::time::{Duration, Instant};

use crate::exercise::exercise;
use crate::project::fixture;

const FIXTURES: [&str; 8] = [
    "sweep.pcd",
    "sweep-binary.pcd",
    "sweep-compressed.pcd",
    "sweep-ascii.ply",
    "sweep-binary.ply",
    "ost.yaml",
    "version-3.npy",
    "fortran-big-endian.npy",
];
const OTHERS: [&[u8]; 6] = [
    b"P5 # c\n2 2 4095\n\x00\x01\x00\x02\x00\x03\x00\x04",
    b"P3 1 2 9 1 2 3 4 5 6",
    b"YUV4MPEG2 W3 H1 F25:1 C420jpeg\nFRAME\nabcdefgFRAME Ip\nabcdefg",
    b"YUV4MPEG2 W1 H1 C444p10 XCOLORRANGE=FULL\nFRAME\nabcdef",
    b"\x93NUMPY\x01\x00\x79\x00{'descr': [('x', '>i2'), ('y', '|u1'), ('z', '<f2'), ('pair', '|u1', (2,))], \
      'fortran_order': True, 'shape': (2, 2, 1), }abcdefgabcdefgabcdefgabcdefg",
    b"ply\nformat binary_big_endian 1.0\nelement f 1\nproperty list char int i\nelement vertex 1\nproperty char z\n\
      end_header\n\x01abcde",
];
const WORDS: [&str; 12] =
    ["0", "1", "8", "-1", "65536", "4294967296", "18446744073709551615", "1e999", "nan", "_", "\n", "[[[[[[[["];

fn damaged(mut file: Vec<u8>, random: &mut fastrand::Rng) -> Vec<u8> {
    for _ in 0..random.usize(1..4) {
        // Headers matter most.
        let at = random.usize(..=file.len().min(400));
        let word = file[at..].iter().take_while(|byte| byte.is_ascii_alphanumeric()).count();
        match random.u8(..8) {
            0 => file.truncate(random.usize(..=file.len())),
            1 => drop(file.drain(at..random.usize(at..=file.len().min(at + 30)))),
            2 | 3 => file.iter_mut().skip(at).take(1).for_each(|byte| *byte = random.u8(..)),
            _ => drop(file.splice(at..at + word, WORDS[random.usize(..WORDS.len())].bytes())),
        }
    }
    file
}

#[test]
fn no_damaged_file_makes_a_parser_panic() {
    let variable = |name: &str| std::env::var(name).ok().map(|text| text.parse::<u64>().unwrap());
    let mut random = fastrand::Rng::with_seed(variable("SPG_FUZZ_SEED").unwrap_or(1));
    let deadline = Instant::now() + Duration::from_secs(variable("SPG_FUZZ_SECONDS").unwrap_or(0));
    let files: Vec<Vec<u8>> = FIXTURES.map(fixture).into_iter().chain(OTHERS.map(Vec::from)).collect();
    files.iter().for_each(|file| assert!(exercise(file), "{}", file.escape_ascii()));
    let (mut rounds, mut taken) = (0, 0);
    while rounds < 5000 || Instant::now() < deadline {
        let file = damaged(files[rounds % files.len()].clone(), &mut random);
        let outcome = std::panic::catch_unwind(|| exercise(&file));
        taken += usize::from(outcome.unwrap_or_else(|_| panic!("on {}", file.escape_ascii())));
        rounds += 1;
    }
    assert!((rounds / 50..rounds / 2).contains(&taken), "{taken} of {rounds} were taken");
}
