//! A workspace, or a narrowing of one. Each method converts its arguments, and calls the shared
//! crate's with the GIL released.

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyBytes;
use serde_json::json;
use transom::{Answer, Error, Request};
use transom_tools::tools::Tools;
use transom_tools::{Failure, read_arguments};

use crate::cancel::Cancel;
use crate::options::{NarrowArguments, OpenArguments};
use crate::run::RunArguments;
use crate::{errors, rows, run};

#[pyclass(frozen, module = "transom._native")]
pub(crate) struct Tenant(transom_tools::Tenant);

fn detached<T: Send>(py: Python<'_>, work: impl FnOnce() -> Result<T, Failure> + Send) -> PyResult<T> {
    py.detach(work).map_err(|failure| errors::of_failure(py, failure))
}

impl Tenant {
    /// What stops one query. Its wait for a thread counts toward its time.
    fn for_query(&self, cancel: &Cancel) -> Result<transom::Cancel, Failure> {
        Ok(cancel.within(self.0.timeout()?))
    }

    fn query(&self, op: &str, fields: &str, cancel: &Cancel) -> Result<Answer, Failure> {
        // These are the embedder's own, so their number has no limit.
        let fields =
            serde_json::from_str(fields).map_err(|error| Error::invalid_request("arguments", error))?;
        self.0.query(Request::from_json(op, fields)?, &self.for_query(cancel)?)
    }
}

#[pymethods]
impl Tenant {
    #[new]
    fn open(py: Python<'_>, options: OpenArguments) -> PyResult<Self> {
        transom_tools::log_to_stderr();
        detached(py, || transom_tools::Tenant::open(options.into()).map(Self))
    }

    fn narrow(&self, py: Python<'_>, options: NarrowArguments, cancel: &Cancel) -> PyResult<Self> {
        detached(py, || self.0.narrow(options.into(), &cancel.switch).map(Self))
    }

    fn update(
        &self,
        py: Python<'_>,
        mount: &str,
        files: Vec<(String, Option<PyBackedBytes>)>,
    ) -> PyResult<()> {
        let files =
            files.into_iter().map(|(path, content)| (path, content.as_deref().map(Vec::from))).collect();
        detached(py, || self.0.update(mount, files))
    }

    fn changed(&self, py: Python<'_>, mount: &str, paths: Vec<String>) -> PyResult<()> {
        detached(py, || self.0.changed(mount, paths))
    }

    fn close(&self, py: Python<'_>) {
        py.detach(|| self.0.close());
    }

    fn is_closed(&self) -> bool {
        self.0.is_closed()
    }

    fn refresh(&self, py: Python<'_>) -> PyResult<()> {
        detached(py, || self.0.refresh())
    }

    fn end_repl(&self, py: Python<'_>, name: &str) -> PyResult<bool> {
        detached(py, || self.0.end_repl(name))
    }

    /// As JSON.
    fn status(&self, py: Python<'_>) -> PyResult<String> {
        detached(py, || Ok(json!(self.0.status()?).to_string()))
    }

    /// One page of a query.
    fn ask<'py>(
        &self,
        py: Python<'py>,
        op: &str,
        fields: &str,
        cancel: &Cancel,
    ) -> PyResult<Bound<'py, PyAny>> {
        rows::answer(py, &detached(py, || self.query(op, fields, cancel))?)
    }

    /// One page of a query, as the JSON that `transom call` gives.
    fn ask_json(&self, py: Python<'_>, op: &str, fields: &str, cancel: &Cancel) -> PyResult<String> {
        detached(py, || Ok(json!(self.query(op, fields, cancel)?).to_string()))
    }

    fn read_bytes<'py>(
        &self,
        py: Python<'py>,
        path: &str,
        offset: u64,
        limit: Option<u64>,
        cancel: &Cancel,
    ) -> PyResult<Bound<'py, PyBytes>> {
        let bytes = detached(py, || self.0.read_bytes(path, offset, limit, &self.for_query(cancel)?))?;
        Ok(PyBytes::new(py, &bytes))
    }

    fn run<'py>(&self, py: Python<'py>, given: RunArguments, cancel: &Cancel) -> PyResult<Bound<'py, PyAny>> {
        let (asked, mut job) = (given.timeout, given.into_job(py)?);
        let report = detached(py, || {
            job.time_left = Some(cancel.time_left(asked.into_iter().fold(self.0.timeout()?, Ord::min)));
            self.0.run(job, &cancel.switch)
        });
        run::result(py, &report?)
    }

    /// The reply, as JSON.
    fn call_tool(
        &self,
        py: Python<'_>,
        name: &str,
        arguments: &str,
        repl: bool,
        cancel: &Cancel,
    ) -> PyResult<String> {
        detached(py, || {
            // A run's own clock starts only once it is compiled.
            let cancel = if name == "run" { cancel.switch.clone() } else { self.for_query(cancel)? };
            let tools = Tools::default().with_repl_if(repl);
            let reply = match read_arguments(arguments) {
                Ok(arguments) => self.0.call_tool(&tools, name, arguments, &cancel),
                Err(error) => self.0.refuse_call(&tools, name, error),
            };
            Ok(json!(reply?).to_string())
        })
    }
}
