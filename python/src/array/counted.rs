//! Arrays whose number of rows only the device knows, as a point cloud's.

use std::sync::{Arc, OnceLock};

use pyo3::prelude::*;
use spg::named::AnyComposite;

use super::data::{Contents, Data, Owner, shape_of};
use crate::device::Open;
use crate::error::Result;
use crate::frame;

/// The rows and the count, with their names.
pub(crate) type Channels = [(Arc<str>, Arc<Data>); 2];

pub(super) struct Counted {
    /// The composite without its channels, and the names of those.
    rest: AnyComposite,
    names: [Arc<str>; 2],
    count: Arc<Data>,
    /// Just the rows that count, once something has needed their number.
    cut: OnceLock<Arc<Data>>,
}

impl Counted {
    /// With all the rows that it has room for. `None` unless the composite is a counted one.
    pub(super) fn new(open: &Arc<Open>, composite: &AnyComposite) -> Result<Option<(Self, Data)>> {
        let Some([rows, count]) = composite.counted().map(|channels| channels.map(Clone::clone)) else {
            return Ok(None);
        };
        let counted = Self {
            rest: AnyComposite { channels: Vec::new(), ..composite.clone() },
            names: [rows.0, count.0],
            count: Arc::new(Data::of_resource(open.clone(), count.1)?),
            cut: OnceLock::new(),
        };
        Ok(Some((counted, Data::of_resource(open.clone(), rows.1)?)))
    }

    /// The first call waits for the count.
    pub(super) fn cut(&self, py: Python<'_>, whole: &Data) -> Result<&Arc<Data>> {
        if let Some(cut) = self.cut.get() {
            return Ok(cut);
        }
        let count = frame::read(py, &self.count)?.try_into().expect("a count has four bytes");
        let count = usize::try_from(i32::from_ne_bytes(count)).unwrap_or(0);
        let (capacity, row) = whole.shape.lengths().split_first().expect("it has rows");
        let count = count.min(*capacity);
        let Owner::Spg(contents) = &whole.owner else { unreachable!("a node made it") };
        let contents = match Contents::of(contents) {
            Contents::Placed(open, rows) => Contents::Placed(open, rows.first_rows(count)?),
            Contents::Bytes(all) => Contents::Bytes(Arc::new(all[..all.len() / capacity.max(&1) * count].to_vec())),
            _ => unreachable!("only the cut is ever lent"),
        };
        let cut = Data::own(whole.item.clone(), shape_of([count].iter().chain(row).copied())?, contents)?;
        Ok(self.cut.get_or_init(|| Arc::new(cut)))
    }

    /// The composite again, with its channels apart. The cut stands for the rows once others could have written it.
    pub(super) fn as_composite(&self, whole: &Arc<Data>) -> (AnyComposite, Channels) {
        let [rows, count] = self.names.clone();
        (self.rest.clone(), [(rows, self.cut.get().unwrap_or(whole).clone()), (count, self.count.clone())])
    }
}
