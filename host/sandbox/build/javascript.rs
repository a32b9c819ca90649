//! Builds the JavaScript and TypeScript interpreters.

use std::path::PathBuf;

use crate::workshop::{Result, Workshop};

pub(crate) fn javascript_component(_: &Workshop) -> Result<PathBuf> {
    Err("this version cannot build the JavaScript interpreter".into())
}

pub(crate) fn typescript_component(workshop: &Workshop) -> Result<PathBuf> {
    javascript_component(workshop)
}
