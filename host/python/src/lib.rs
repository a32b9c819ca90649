//! The native half of the Python package.
//!
//! It is a thin binding over `transom-tools`, and uses the command's crate only to ship the command.
//! Its calls block with the GIL released, and stop when their `Cancel` says. Signatures, paging and
//! exception classes are written in Python, where scripts in the sandbox share them.

mod cancel;
mod errors;
mod hook;
mod mounts;
mod options;
mod rows;
mod run;
mod tenant;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    use std::ffi::OsString;

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::cancel::Cancel;
    #[pymodule_export]
    use crate::tenant::Tenant;

    /// As JSON.
    #[pyfunction]
    fn tool_definitions(
        py: Python<'_>,
        names: Option<Vec<String>>,
        strict: bool,
        repl: bool,
    ) -> PyResult<String> {
        let all = transom_tools::tools::Tools::default().with_repl_if(repl).strict(strict);
        let tools = match names {
            Some(names) => all.only(&names).map_err(|error| crate::errors::of_failure(py, error.into()))?,
            None => all,
        };
        Ok(serde_json::json!(tools.definitions()).to_string())
    }

    /// None unless `language` is one that scripts are written in.
    #[pyfunction]
    fn stubs(language: &str) -> Option<&'static str> {
        transom_tools::stubs(language.parse().ok()?)
    }

    /// Runs the `transom` command. `compiler` is the command line that compiles guests.
    #[pyfunction]
    fn command(py: Python<'_>, args: Vec<OsString>, compiler: Vec<OsString>) -> u8 {
        py.detach(|| transom_cli::main(args, Some(crate::options::compiler(compiler))))
    }

    /// In a compiler's process, does the work and exits.
    #[pyfunction]
    fn serve_as_compiler() {
        transom::serve_as_compiler();
    }
}
