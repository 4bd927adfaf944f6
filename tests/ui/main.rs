//! Each file in `cases` must fail with the text beside it. `TRYBUILD=overwrite` accepts a change.
//!
//! The right forms run in `tests/it/right_forms.rs`.

mod api;
mod floors;
mod manual;

#[test]
fn mistakes_do_not_compile() {
    trybuild::TestCases::new().compile_fail("cases/*.rs");
}
