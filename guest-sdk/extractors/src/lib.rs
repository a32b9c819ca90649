//! transom's built-in extractors. Each cargo feature makes one component of the world `extractor`.
//!
//! `decompressor` is the module `compressed`. `documents` is `pdf` and `office`, which both write through
//! `text`. A component is never told a file's name, and knows its format by its first bytes.

#[cfg(feature = "decompressor")]
mod compressed;
#[cfg(feature = "documents")]
mod office;
#[cfg(feature = "documents")]
mod pdf;
#[cfg_attr(not(feature = "documents"), allow(dead_code))]
mod streams;
#[cfg(feature = "documents")]
mod text;

use bindings::transom::fs::extraction::Failure;
use streams::{Input, Output};

mod bindings {
    wit_bindgen::generate!({ path: "wit", world: "extractor" });
}

struct Extractor;

impl bindings::Guest for Extractor {
    fn extract() -> Result<(), Failure> {
        streams::run(extract)
    }
}

bindings::export!(Extractor with_types_in bindings);

#[cfg(feature = "decompressor")]
use compressed::extract;

#[cfg(feature = "documents")]
fn extract(mut file: Input, output: &mut Output) -> Result<(), Failure> {
    use std::io::BufRead;

    let text = text::Text::new(output);
    if office::is_package(file.fill_buf()?) { office::extract(file, text) } else { pdf::extract(file, text) }
}

fn damaged(cause: impl std::fmt::Display) -> Failure {
    Failure::Damaged(cause.to_string())
}
