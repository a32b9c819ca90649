//! Builds the interpreters.

fn main() {}
