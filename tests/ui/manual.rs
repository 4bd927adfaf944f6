//! The manual's Rust is compiled as doctests. This holds the kernels and the error beside it to what is tested.

const README: &str = include_str!("../../README.md");
const GUIDE: &str = include_str!("../../docs/guide.md");

#[test]
fn the_manual_shows_the_kernels_that_its_examples_launch() {
    let (cuda, slang) = (include_str!("../kernels/fade.cu"), include_str!("../kernels/fade.slang"));
    assert!(README.contains(cuda) && GUIDE.contains(cuda) && GUIDE.contains(slang));
}

#[test]
fn the_readme_shows_the_error_that_a_swap_gives() {
    let shown = README.lines().find(|line| line.starts_with("error[")).unwrap();
    assert!(include_str!("cases/arguments_swapped.stderr").contains(shown));
}
