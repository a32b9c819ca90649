//! The `transom:fs/embedder` import: a run's inputs, the embedder's functions, and the run's value.
//!
//! A [`Run`](crate::Run) carries an [`Offer`]. While it runs, its store holds an [`Exchange`] made from
//! that, which answers the guest. Between runs a store's exchange is empty, so a repl keeps no function.
//! All that crosses is [`Json`]. `calls` holds calls to their budget and reports them, and `names` says
//! what a script can have as a variable.

mod calls;
mod functions;
mod json;
mod names;

use std::collections::BTreeMap;

use calls::{CallAudit, Calls};
pub use functions::{Call, CallEvent, FunctionError, Functions};
pub use json::Json;
use transom_fs::Cancel;
use wasmtime::component::{HasSelf, Linker};

use crate::limits::CALL_BYTES;
use crate::run::{Callbacks, GuestCharge, State};
use crate::wasi::as_event;
use crate::{Language, Limits, SandboxError};

#[allow(unreachable_pub, reason = "generated")]
mod bindings {
    wasmtime::component::bindgen!({
        path: "wit",
        world: "embedder-imports",
        imports: { "transom:fs/embedder.call": async, "transom:fs/embedder.set-value": async },
    });
}

use bindings::transom::fs::embedder as wit;

/// A smaller value is not worth the lock on the host's budget.
const LARGE_VALUE: usize = 256 << 10;

pub(crate) fn add_to_linker(linker: &mut Linker<State>) -> wasmtime::Result<()> {
    wit::add_to_linker::<State, HasSelf<Exchange>>(linker, |state| &mut as_event(state).exchange)
}

/// What an embedder gives one run.
#[derive(Default)]
pub(crate) struct Offer {
    pub(crate) inputs: BTreeMap<String, Json>,
    pub(crate) functions: Functions,
    pub(crate) audit: Option<CallAudit>,
    pub(crate) declines_value: bool,
}

impl Offer {
    /// Whether calling a function can run code of the embedder's that may block.
    pub(crate) fn may_block(&self) -> bool {
        self.functions.may_block() || (self.audit.is_some() && !self.functions.is_empty())
    }

    /// Refuses a name that a script in `language` could not use.
    pub(crate) fn check_names(&self, language: Language) -> Result<(), SandboxError> {
        let inputs = self.inputs.keys().map(|name| ("inputs", name));
        for (field, name) in inputs.chain(self.functions.0.keys().map(|name| ("functions", name))) {
            let is_both = field == "functions" && self.inputs.contains_key(name);
            if let Some(fault) = names::fault(name, language).or(is_both.then(|| "is an input too".into())) {
                let reason = format!("the name {:?} {fault}", format!("{name:.100}"));
                return Err(SandboxError::InvalidRun { field, reason });
            }
        }
        Ok(())
    }
}

/// The host's side of the import, for one run.
#[derive(Default)]
pub(crate) struct Exchange {
    inputs: BTreeMap<String, Json>,
    calls: Calls,
    value_limit: Option<usize>,
    value: Option<Result<Json, DroppedValue>>,
    charge: Option<GuestCharge>,
    /// The part of that charge which is for the value.
    charged: usize,
}

/// Why a value that the guest set is not kept.
#[derive(Debug, thiserror::Error)]
pub(crate) enum DroppedValue {
    #[error("the value was dropped: its JSON is over the limit of {0} bytes, or there is no memory for it")]
    TooLarge(usize),
    #[error("the value was dropped, as its JSON cannot be used: {0}")]
    Invalid(serde_json::Error),
}

impl Exchange {
    pub(crate) fn new(
        offer: Offer,
        callbacks: Callbacks,
        limits: &Limits,
        output: usize,
        cancel: Cancel,
        charge: Option<GuestCharge>,
    ) -> Self {
        let Offer { inputs, functions, audit, declines_value } = offer;
        Self {
            inputs,
            calls: Calls::new(functions, audit, callbacks, limits, cancel),
            value_limit: (!declines_value).then_some(output.min(CALL_BYTES)),
            value: None,
            charge,
            charged: 0,
        }
    }

    /// Ends the run's part, and gives what the guest set.
    pub(crate) fn into_value(mut self) -> Option<Result<Json, DroppedValue>> {
        self.take_value()
    }

    fn take_value(&mut self) -> Option<Result<Json, DroppedValue>> {
        let charged = std::mem::take(&mut self.charged);
        self.charge.iter().filter(|_| charged > 0).for_each(|charge| charge.shrink(charged));
        self.value.take()
    }

    /// False if the host has no memory to keep a value of this size.
    async fn reserve(&mut self, bytes: usize) -> bool {
        if let Some(charge) = self.charge.as_ref().filter(|_| bytes >= LARGE_VALUE) {
            if charge.grow(bytes).await.is_err() {
                return false;
            }
            self.charged = bytes;
        }
        true
    }
}

impl wit::Host for Exchange {
    fn context(&mut self) -> wit::RunContext {
        wit::RunContext {
            inputs: self.inputs.iter().map(|(name, json)| (name.clone(), json.to_string())).collect(),
            functions: self.calls.functions.0.keys().cloned().collect(),
            value_limit: self.value_limit.map(|limit| limit as u32),
        }
    }

    async fn call(
        &mut self,
        name: String,
        arguments: String,
        keywords: String,
    ) -> Result<String, wit::CallError> {
        self.calls.call(name, arguments, keywords).await
    }

    async fn set_value(&mut self, value: wit::RunValue) {
        let Some(limit) = self.value_limit else { return };
        self.take_value();
        self.value = Some(match value {
            wit::RunValue::Json(text) if text.len() <= limit && self.reserve(text.len()).await => {
                Json::from_guest(text).map_err(DroppedValue::Invalid)
            }
            _ => Err(DroppedValue::TooLarge(limit)),
        });
    }
}
