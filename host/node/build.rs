//! Tells the linker that Node.js supplies the Node-API functions.

fn main() {
    napi_build::setup();
}
