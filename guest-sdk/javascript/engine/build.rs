//! Reserves the engine's stack, of which `src/jobs.rs` lets scripts use half.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-link-arg=-zstack-size={}", 4 << 20);
}
