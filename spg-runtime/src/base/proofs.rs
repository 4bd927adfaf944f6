//! What a device asks of the indexing of its launches.

/// What is done with the verdict on a launch's indexing: see [`Device::set_proofs`](crate::Device::set_proofs).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Proofs {
    /// A launch is refused if some thread certainly goes outside a resource. One that data decides runs.
    #[default]
    Attempted,
    /// A launch is refused unless it is proved. None on Vulkan is.
    Demanded,
    /// Nothing is refused, for a kernel that reads past an end on purpose. The simulator and guards still object.
    Skipped,
}
