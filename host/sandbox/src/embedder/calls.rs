//! A run's calls of the embedder's functions: their budget, and the audit of each.

use std::sync::Arc;
use std::time::{Duration, Instant};

use transom_fs::Cancel;

use super::wit::{CallError, Exception};
use super::{Call, CallEvent, FunctionError, Functions, Json};
use crate::Limits;
use crate::run::Callbacks;

pub(crate) type CallAudit = Arc<dyn Fn(&CallEvent) + Send + Sync>;

#[derive(Default)]
pub(super) struct Calls {
    pub(super) functions: Functions,
    audit: Option<CallAudit>,
    callbacks: Callbacks,
    cancel: Cancel,
    count: Budget,
    bytes: Budget,
    /// It is kept here so that a call which never returns is still reported, when the run ends.
    under_way: Option<CallRecord>,
}

#[derive(Default)]
struct Budget {
    limit: usize,
    spent: usize,
}

impl Budget {
    /// What is refused counts too, so that a guest cannot have the host work for nothing again and again.
    fn spend(&mut self, amount: usize, unit: &str) -> Result<(), CallError> {
        self.spent = self.spent.saturating_add(amount);
        match self.spent <= self.limit {
            true => Ok(()),
            false => Err(CallError::LimitExceeded(format!("over the limit of {} {unit}", self.limit))),
        }
    }
}

impl Calls {
    pub(super) fn new(
        functions: Functions,
        audit: Option<CallAudit>,
        callbacks: Callbacks,
        limits: &Limits,
        cancel: Cancel,
    ) -> Self {
        let [count, bytes] =
            [limits.function_calls, limits.function_bytes].map(|limit| Budget { limit, spent: 0 });
        // Only a run that has functions has a thread to report their calls on.
        let audit = audit.filter(|_| !functions.is_empty());
        Self { functions, audit, callbacks, cancel, count, bytes, under_way: None }
    }

    pub(super) async fn call(
        &mut self,
        name: String,
        arguments: String,
        keywords: String,
    ) -> Result<String, CallError> {
        self.under_way = self.audit.clone().map(|audit| {
            let (name, arguments, keywords) = (name.clone(), arguments.clone(), keywords.clone());
            let event = CallEvent {
                name,
                arguments,
                keywords,
                outcome: "",
                was_made: false,
                duration: Duration::ZERO,
            };
            CallRecord { audit, event, started: Instant::now(), cancel: self.cancel.clone() }
        });
        let result = self.call_within_budget(&name, arguments, keywords).await;
        if let Some(mut record) = self.under_way.take() {
            record.event.outcome = match &result {
                Ok(_) => "ok",
                Err(CallError::Raised(_)) => "raised",
                Err(CallError::NotFound(_)) => "not-found",
                Err(CallError::InvalidArguments(_)) => "invalid-request",
                Err(CallError::LimitExceeded(_)) => "limit-exceeded",
            };
            self.callbacks.call(move || drop(record)).await;
        }
        result
    }

    async fn call_within_budget(
        &mut self,
        name: &str,
        arguments: String,
        keywords: String,
    ) -> Result<String, CallError> {
        const BYTES: &str = "bytes to and from functions in a run";
        let unknown =
            || CallError::NotFound(format!("this run has no function {:?}", format!("{name:.100}")));
        let function = self.functions.0.get(name).ok_or_else(unknown)?.clone();
        self.count.spend(1, "calls of functions in a run")?;
        self.bytes.spend(arguments.len() + keywords.len(), BYTES)?;
        let arguments = checked(arguments, '[', "the arguments must be a JSON array")?;
        let keywords = (!keywords.is_empty())
            .then(|| checked(keywords, '{', "the keywords must be a JSON object"))
            .transpose()?;
        let call = Call { arguments, keywords, cancel: self.cancel.clone() };
        self.under_way.iter_mut().for_each(|record| record.event.was_made = true);
        match function.call(call, &self.callbacks).await {
            Ok(result) => self.bytes.spend(result.as_str().len(), BYTES).map(|()| result.into()),
            Err(FunctionError { classes, message }) => {
                self.bytes.spend(message.len(), BYTES)?;
                Err(CallError::Raised(Exception { classes, message }))
            }
        }
    }
}

fn checked(text: String, opening: char, rule: &str) -> Result<Json, CallError> {
    match Json::from_guest(text) {
        Ok(json) if json.as_str().starts_with(opening) => Ok(json),
        Ok(_) => Err(CallError::InvalidArguments(rule.into())),
        Err(error) => Err(CallError::InvalidArguments(format!("{rule}: {error}"))),
    }
}

/// Reports a call when it is dropped.
struct CallRecord {
    audit: CallAudit,
    /// Its outcome is empty until the call returns.
    event: CallEvent,
    started: Instant,
    cancel: Cancel,
}

impl Drop for CallRecord {
    fn drop(&mut self) {
        if self.event.outcome.is_empty() {
            self.event.outcome = self.cancel.check().err().map_or("cancelled", |why| why.kind());
        }
        self.event.duration = self.started.elapsed();
        (self.audit)(&self.event);
    }
}
