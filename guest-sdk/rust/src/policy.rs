//! Write an `fs-access` policy as a component.
//!
//! Build it as a `cdylib` for `wasm32-wasip2`, and load it with `transom --policy`. See
//! [`export_policy!`](crate::export_policy).

/// The world `transom:fs/policy` as it is, which [`export_policy!`](crate::export_policy) implements.
#[allow(missing_docs, reason = "generated")]
pub mod bindings {
    wit_bindgen::generate!({
        path: "wit",
        world: "policy",
        with: { "transom:fs/types@0.1.0": crate::raw::types },
        pub_export_macro: true,
        export_macro_name: "export_policy_world",
    });
}

pub use bindings::Verdict;

/// Exports a `fn(&str, EntryKind) -> Verdict` as the component's `fs-access`.
///
/// ```
/// use transom_guest::{EntryKind, policy::Verdict};
///
/// fn no_drafts(path: &str, _: EntryKind) -> Verdict {
///     if path.contains("draft") { Verdict::Hide } else { Verdict::Allow }
/// }
///
/// transom_guest::export_policy!(no_drafts);
/// ```
#[macro_export]
macro_rules! export_policy {
    ($check:path) => {
        const _: () = {
            use $crate::policy::bindings;

            // Only Wasm can name the export, and elsewhere the function is still checked.
            const _: fn(&str, $crate::EntryKind) -> bindings::Verdict = $check;

            #[allow(dead_code)]
            struct Policy;

            impl bindings::Guest for Policy {
                fn fs_access(path: String, kind: $crate::EntryKind) -> bindings::Verdict {
                    $check(&path, kind)
                }
            }

            #[cfg(target_arch = "wasm32")]
    bindings::export_policy_world!(Policy with_types_in bindings);
        };
    };
}
