//! Reduce, scan, compact and sort: what nodes with data of varying length are built from.

mod array;
mod compact;
mod count;
mod scan;
mod sort;
mod valid;

pub use self::array::{Array, Numbers};
pub(crate) use self::array::{check_length, row_count, share_as};
pub(crate) use self::compact::Marked;
pub use self::compact::{CompactNode, Compacted, compact};
pub(crate) use self::count::Count;
pub use self::scan::{ReduceNode, Reduction, ScanNode, reduce, scan};
pub(crate) use self::sort::Sorter;
pub use self::sort::{SortNode, SortPairsNode, Sorted, SortedPorts, sort, sort_pairs};
