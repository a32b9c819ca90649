//! Write an extractor, which gives `read` and `grep` the text of one kind of file.
//!
//! Build it as a `cdylib` for `wasm32-wasip2`, and load it with `transom --extractor GLOB=FILE.wasm`. See
//! [`export_extractor!`](crate::export_extractor).

mod streams;

/// The world `transom:fs/extractor` as it is, which [`export_extractor!`](crate::export_extractor) implements.
#[allow(missing_docs, reason = "generated")]
pub mod bindings {
    wit_bindgen::generate!({
        path: "wit",
        world: "extractor",
        pub_export_macro: true,
        export_macro_name: "export_extractor_world",
    });
}

pub use bindings::transom::fs::extraction::Failure;
#[doc(hidden)]
pub use streams::run;
pub use streams::{Input, Output};

/// Exports a `fn(Input, &mut Output) -> Result<(), Failure>` as the component's `extract`.
///
/// ```
/// use transom_guest::extractor::{Failure, Input, Output};
///
/// fn unchanged(mut file: Input, text: &mut Output) -> Result<(), Failure> {
///     std::io::copy(&mut file, text)?;
///     Ok(())
/// }
///
/// transom_guest::export_extractor!(unchanged);
/// ```
#[macro_export]
macro_rules! export_extractor {
    ($extract:path) => {
        const _: () = {
            use $crate::extractor::{Failure, Input, Output, bindings};

            // Only Wasm can name the export, and elsewhere the function is still checked.
            const _: fn(Input, &mut Output) -> ::core::result::Result<(), Failure> = $extract;

            #[allow(dead_code)]
            struct Extractor;

            impl bindings::Guest for Extractor {
                fn extract() -> ::core::result::Result<(), Failure> {
                    $crate::extractor::run($extract)
                }
            }

            #[cfg(target_arch = "wasm32")]
    bindings::export_extractor_world!(Extractor with_types_in bindings);
        };
    };
}
