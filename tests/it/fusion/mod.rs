//! Fusion. The reference for every result is the same device with fusion off.

mod apart;
mod background;
mod branches;
mod joined;
mod random;
mod repeats;
mod texels;
mod trial;
