//! What a script runs in.

use std::sync::Arc;

use crate::limits::Limits;
use crate::log::Log;
use crate::source::Source;
use crate::stage::Stage;

#[derive(Clone)]
pub(crate) struct Setting {
    pub(crate) source: Arc<Source>,
    pub(crate) limits: Limits,
    pub(crate) stage: Option<Arc<dyn Stage>>,
    pub(crate) log: Log,
    pub(crate) values_are_untyped: bool,
}
