//! USD scenes in a Rust graph. The `spg` command's tests cover the rest of what a scene can say.

mod changes;
mod ready_made;
mod real_size;
mod registered;
mod scale;
mod sensors;
mod traced;
