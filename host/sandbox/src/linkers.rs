//! All that a guest may import, for one engine: WASI 0.2 and `transom:fs` for a component, and WASI
//! preview 1 for a core module. A failure to link names the import.

use std::sync::OnceLock;

use wasmtime::component::{self, Component};
use wasmtime::{Engine, Module};

use crate::compile::{EXIT_IMPORT, SPAWN_IMPORT};
use crate::run::State;
use crate::wasi::{self, preview1};
use crate::{SandboxError, embed, embedder, parsers};

pub(crate) struct Linkers {
    components: component::Linker<State>,
    /// Made when first needed, since a process that runs one script has no use for it.
    modules: OnceLock<wasmtime::Result<wasmtime::Linker<State>>>,
}

/// Why a guest cannot be linked.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct LinkError(String);

impl From<LinkError> for SandboxError {
    fn from(error: LinkError) -> Self {
        Self::invalid(error)
    }
}

impl Linkers {
    pub(crate) fn new(engine: &Engine) -> wasmtime::Result<Self> {
        let mut components = component::Linker::new(engine);
        embed::add_wasi_to_linker(&mut components)?;
        embed::add_to_linker(&mut components)?;
        embedder::add_to_linker(&mut components)?;
        parsers::add_to_linker(&mut components)?;
        wasi::http::add_to_linker(&mut components)?;
        components.root().func_wrap(EXIT_IMPORT, |_, (status,): (u32,)| preview1::exit(status))?;
        components.root().func_wrap(SPAWN_IMPORT, |_, _: (u32,)| Ok((preview1::NO_THREAD,)))?;
        Ok(Self { components, modules: OnceLock::new() })
    }

    pub(crate) fn engine(&self) -> &Engine {
        self.components.engine()
    }

    pub(crate) fn link_component(
        &self,
        component: &Component,
    ) -> Result<component::InstancePre<State>, LinkError> {
        self.components.instantiate_pre(component).map_err(|error| {
            // Wasmtime says that an import which is absent has the wrong type.
            let is_absent = error.root_cause().to_string().ends_with("is missing");
            let cause = format!("{error:#}");
            let cause = match cause.split('`').skip(1).step_by(2).collect::<Vec<_>>()[..] {
                [name] if is_absent => format!("it imports `{name}`, which is not provided"),
                [interface, .., name] if is_absent => {
                    format!("it imports `{name}` from `{interface}`, which is not provided")
                }
                _ => cause,
            };
            LinkError(format!(
                "{cause}; a component may import `transom:fs`, and the stable parts of WASI 0.2's `cli`, \
                 `clocks`, `filesystem`, `http`, `io`, `random` and `sockets`"
            ))
        })
    }

    pub(crate) fn link_module(&self, module: &Module) -> Result<wasmtime::InstancePre<State>, LinkError> {
        let linker = self.modules.get_or_init(|| {
            let mut linker = wasmtime::Linker::new(self.engine());
            preview1::add_to_linker(&mut linker).map(|()| linker)
        });
        let linker = linker.as_ref().map_err(|error| LinkError(format!("{error:#}")))?;
        linker.instantiate_pre(module).map_err(|error| {
            let preview1 = preview1::MODULE;
            LinkError(format!(
                "{error:#}; a module may import WASI preview 1, as `{preview1}`, and `transom:fs`"
            ))
        })
    }
}
