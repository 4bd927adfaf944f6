//! Launch scripts, run on whichever devices there are. Paths are relative to the package.

mod cuda;
mod files;
mod fuzz;
mod language;
mod mistakes;
mod rig;
mod sandbox;
mod scene_tables;
mod slang;
mod state;
mod stubs;
mod typed;
