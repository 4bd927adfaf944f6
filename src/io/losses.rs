//! What saving leaves out.

/// What a format could not keep.
#[derive(Default)]
pub(super) struct Losses {
    /// NaNs or whole fields.
    pub(super) contents: Option<String>,
    pub(super) precision: Option<&'static str>,
}

impl Losses {
    pub(super) fn described(self) -> Option<String> {
        let all = self.contents.into_iter().chain(self.precision.map(str::to_owned));
        all.reduce(|contents, precision| format!("{contents}; {precision}"))
    }
}
