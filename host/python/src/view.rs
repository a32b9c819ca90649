//! A workspace, or a narrowing of one.

use std::path::PathBuf;
use std::time::Duration;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use serde_json::{Map, Value};
use transom::{Limits, Request, Workspace, WorkspaceBuilder};

use crate::hook::Hook;
use crate::{errors, rows};

/// Stops the calls that were given it.
#[pyclass(frozen, module = "transom._native")]
pub(crate) struct Cancel(pub(crate) transom::Cancel);

#[pymethods]
impl Cancel {
    #[new]
    fn new() -> Self {
        Self(transom::Cancel::new())
    }

    fn cancel(&self) {
        self.0.cancel();
    }
}

#[pyclass(frozen, module = "transom._native")]
pub(crate) struct View {
    pub(crate) workspace: Workspace,
    pub(crate) view: transom::View,
    pub(crate) limits: Limits,
}

/// What `transom.Workspace` was given.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Options {
    root: PathBuf,
    hide: Vec<String>,
    deny: Vec<String>,
    allow: Vec<String>,
    hide_from: Vec<PathBuf>,
    config: Option<PathBuf>,
    index: bool,
    timeout: Option<Duration>,
    memory: Option<usize>,
}

pub(crate) fn json_object(json: &str) -> PyResult<Map<String, Value>> {
    serde_json::from_str(json)
        .map_err(|error| PyValueError::new_err(format!("the arguments are not a JSON object: {error}")))
}

impl View {
    pub(crate) fn narrowed(&self, hook: impl transom::FsAccess) -> Self {
        Self { workspace: self.workspace.clone(), view: self.view.narrow(hook), limits: self.limits.clone() }
    }
}

#[pymethods]
impl View {
    #[new]
    fn open(py: Python<'_>, options: Options) -> PyResult<Self> {
        transom_cli::log_to_stderr();
        let builder = Workspace::builder(options.root)
            .hide(options.hide)
            .deny(options.deny)
            .allow(options.allow)
            .index(options.index);
        let builder = options.hide_from.into_iter().fold(builder, WorkspaceBuilder::hide_from);
        let builder = options.config.into_iter().fold(builder, WorkspaceBuilder::config);
        let workspace = py.detach(|| builder.open()).map_err(errors::of_opening)?;
        let mut limits = transom_cli::configured_limits(&workspace).map_err(errors::of_opening)?;
        (limits.timeout, limits.memory) =
            (options.timeout.unwrap_or(limits.timeout), options.memory.unwrap_or(limits.memory));
        Ok(Self { view: workspace.view(), workspace, limits })
    }

    fn with_rules(&self, hide: Vec<String>, deny: Vec<String>) -> PyResult<Self> {
        Ok(self.narrowed(self.view.rules(&hide, &deny).map_err(errors::of_opening)?))
    }

    fn with_hook(&self, hook: Py<PyAny>) -> Self {
        self.narrowed(Hook(hook))
    }

    fn refresh(&self, py: Python<'_>) {
        py.detach(|| self.view.refresh());
    }

    /// Equal for views that can share a sandbox.
    fn limits_key(&self) -> String {
        format!("{:?}", self.limits)
    }

    fn index_status(&self) -> String {
        format!("{:?}", self.workspace.index_status()).to_lowercase()
    }

    /// One page of a query.
    fn ask<'py>(
        &self,
        py: Python<'py>,
        op: &str,
        fields: &str,
        cancel: &Cancel,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (fields, view) =
            (json_object(fields)?, self.view.with_cancel(cancel.0.clone().with_timeout(self.limits.timeout)));
        let answer = py.detach(|| {
            let mut request = Request::from_json(op, fields)?;
            view.localize(&mut request)?;
            view.answer(&request)
        });
        rows::answer(py, &answer.map_err(|error| errors::of_query(py, &error))?)
    }
}
