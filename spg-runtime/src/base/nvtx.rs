//! Named ranges on the timeline of Nsight, with the feature `nvtx`.

/// Ends when it is dropped.
pub(crate) struct Range(());

impl Range {
    /// Starts one if a profiler is listening.
    #[inline]
    pub(crate) fn start<'a>(name: impl FnOnce() -> Option<&'a str>) -> Option<Self> {
        cfg_select! {
            feature = "nvtx" => {
                // NVTX finds its tool by this variable. Without one, a range would cost a string for nothing.
                static IS_PROFILED: std::sync::LazyLock<bool> =
                    std::sync::LazyLock::new(|| std::env::var_os("NVTX_INJECTION64_PATH").is_some());
                let name = IS_PROFILED.then(name)??;
                nvtx::range_push!("{}", name.replace('\0', " "));
                Some(Self(()))
            }
            _ => {
                let _ = name;
                None
            }
        }
    }
}

#[cfg(feature = "nvtx")]
impl Drop for Range {
    fn drop(&mut self) {
        nvtx::range_pop!();
    }
}
