//! Does nothing, to time starting and tearing down.

fn main() {}
