//! Lua launch scripts and USD scenes for spg.
