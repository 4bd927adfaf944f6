//! Launch scripts, run on whichever devices there are. Paths are relative to the package.

mod constants;
mod cuda;
mod files;
mod fuzz;
mod language;
mod layers;
mod mistakes;
mod outputs;
mod rig;
mod sandbox;
mod scene_tables;
mod slang;
mod state;
mod structs;
mod stubs;
mod triples;
mod typed;
