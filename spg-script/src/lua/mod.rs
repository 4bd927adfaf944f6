//! The sandboxed Lua in which scripts run.

mod arguments;
mod clock;
mod guard;
mod handle;
mod inputs;
mod launches;
mod machine;
mod meter;
mod native;
mod parts;
mod rays;
mod resources;
mod rtx;
mod setting;
mod signature;
mod tables;
mod typed_numbers;
mod values;

pub(crate) use machine::Machine;
pub(crate) use setting::Setting;
