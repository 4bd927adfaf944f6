//! Keeping the memory of a frame that is being recorded from other libraries, whose work would come first.

use crate::base::{Error, Result};
use crate::untyped::{Access, AnyResource};

/// `module` is the one whose `record` does it in the right order.
pub(super) fn refuse_overtaking(resource: &AnyResource, access: Access, module: &str) -> Result<()> {
    if !resource.is_in_open_frame(access) {
        return resource.device().make(resource.region());
    }
    let description = resource.description();
    Err(Error::invalid(format!(
        "a frame that is still being recorded uses this {description}, so work on it now would run before that frame's"
    ))
    .with_help(format!("give the work its place in the frame, with `{module}::record(cx, ..)` or `cx.on_host(..)`")))
}
