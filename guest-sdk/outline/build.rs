//! Reserves the stack. tree-sitter recurses as deeply as a source nests.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-link-arg=-zstack-size={}", 2 << 20);
}
