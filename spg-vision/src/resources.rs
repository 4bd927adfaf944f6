//! Resources and composites whose types are known only at run time.

use spg::by_name::{AnyComposite, AnyFrame, AnyResource, Backing, Description};
use spg::{Api, Frame, Result};

pub(crate) fn copy<A: Api>(cx: &mut Frame<A>, from: &AnyResource, backing: Backing) -> Result<AnyResource> {
    let mut cx = AnyFrame::from(cx);
    let mut to = cx.create(&Description { backing, ..*from.description() })?;
    cx.copy(from, &mut to).map(|()| to)
}

/// Shares a storage buffer, and copies anything else into one, such as a slice with gaps between its rows.
pub(crate) fn in_storage<A: Api>(cx: &mut Frame<A>, resource: &AnyResource) -> Result<AnyResource> {
    match resource.description().backing {
        Backing::Storage => Ok(resource.clone()),
        _ => copy(cx, resource, Backing::Storage),
    }
}

pub(crate) fn channel<'a>(composite: &'a AnyComposite, name: &str) -> Option<&'a AnyResource> {
    composite.channels.iter().find(|it| &*it.0 == name).map(|it| &it.1)
}

/// Those of a cloud, or of what `compact` gives.
pub(crate) fn rows_and_count(composite: &AnyComposite) -> Option<(&AnyResource, &AnyResource)> {
    channel(composite, "Points").or(channel(composite, "Values")).zip(channel(composite, "Count"))
}

/// For a refusal.
pub(crate) fn describe(composite: &AnyComposite) -> String {
    let names: Vec<&str> = composite.channels.iter().map(|it| &*it.0).collect();
    format!("a composite with the channels [{}]", names.join(", "))
}
