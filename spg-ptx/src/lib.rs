//! Parses PTX and works out what a kernel does with its arguments.
