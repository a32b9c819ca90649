//! The functions that an embedder gives a run, and what a call of one takes and gives.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;

use serde::de::DeserializeOwned;
use transom_fs::Cancel;

use super::Json;
use crate::run::Callbacks;

type Returned = Result<Json, FunctionError>;
type Pending = Pin<Box<dyn Future<Output = Returned> + Send>>;

/// What a guest may call by name. Clones are cheap.
///
/// A function runs with all of the host's authority, on arguments that the guest chose.
///
/// ```
/// use transom::{Call, FunctionError, Functions, Json};
///
/// let functions = Functions::new().with("price", |call: Call| match call.parse::<(String,)>()? {
///     (item,) if item == "kiwi" => Ok(Json::of(&3)?),
///     (item,) => Err(FunctionError::new("KeyError", item)),
/// });
/// let run = transom::Run::new().functions(functions);
/// ```
#[derive(Clone, Default)]
#[must_use]
pub struct Functions(pub(super) BTreeMap<String, Function>);

#[derive(Clone)]
pub(super) enum Function {
    Blocking(Arc<dyn Fn(Call) -> Returned + Send + Sync>),
    Async(Arc<dyn Fn(Call) -> Pending + Send + Sync>),
}

impl Functions {
    /// None.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a function that may block. It is called on a thread that serves only this run. If it is
    /// still running at the deadline, the run ends without it, and it keeps that thread until it returns.
    pub fn with(
        mut self,
        name: impl Into<String>,
        function: impl Fn(Call) -> Result<Json, FunctionError> + Send + Sync + 'static,
    ) -> Self {
        self.0.insert(name.into(), Function::Blocking(Arc::new(function)));
        self
    }

    /// Adds an async function, which must not block. Its future is dropped if the run ends first.
    pub fn with_async<F: Future<Output = Result<Json, FunctionError>> + Send + 'static>(
        mut self,
        name: impl Into<String>,
        function: impl Fn(Call) -> F + Send + Sync + 'static,
    ) -> Self {
        self.0.insert(name.into(), Function::Async(Arc::new(move |call| Box::pin(function(call)))));
        self
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn may_block(&self) -> bool {
        self.0.values().any(|function| matches!(function, Function::Blocking(_)))
    }
}

impl Function {
    /// A panic becomes an error that leaves out its message, which may hold the host's secrets.
    pub(super) async fn call(self, call: Call, callbacks: &Callbacks) -> Returned {
        let returned = match self {
            Self::Blocking(function) => {
                callbacks.call(move || call.cancel.check().is_ok().then(|| function(call))).await.flatten()
            }
            Self::Async(function) => {
                call.cancel.check()?;
                let mut pending = std::pin::pin!(async move { function(call).await });
                std::future::poll_fn(|context| {
                    let polled = catch_unwind(AssertUnwindSafe(|| pending.as_mut().poll(context)));
                    polled.map_or(Poll::Ready(None), |polled| polled.map(Some))
                })
                .await
            }
        };
        returned.unwrap_or_else(|| Err(crate::threads::panic_error().into()))
    }
}

/// One call of a function.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Call {
    /// An array.
    pub arguments: Json,
    /// An object, if the guest named any argument.
    pub keywords: Option<Json>,
    /// Says when the run is over, so that long work can stop.
    pub cancel: Cancel,
}

impl Call {
    /// The arguments as a tuple, or as a struct whose fields they give in order or all by name. A
    /// mismatch is a `TypeError` to the guest.
    pub fn parse<T: DeserializeOwned>(&self) -> Result<T, FunctionError> {
        let mismatch = |why: &dyn std::fmt::Display| FunctionError::new("TypeError", why);
        let given = match &self.keywords {
            None => &self.arguments,
            Some(named) if self.arguments.parse::<[(); 0]>().is_ok() => named,
            Some(_) => return Err(mismatch(&"give the arguments either all in order or all by name")),
        };
        given.parse().map_err(|error| mismatch(&error))
    }
}

/// A function's failure, which the script gets as an exception of its own language.
///
/// Any error converts to one that has its message, so `?` shows that message to the guest.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FunctionError {
    /// The name of the exception's class, then those of its bases. The script's exception has the
    /// first as its name, and derives from the first that its language has.
    pub classes: Vec<String>,
    /// What went wrong.
    pub message: String,
}

impl FunctionError {
    /// An exception of the class named, such as `ValueError`.
    pub fn new(class: impl Into<String>, message: impl ToString) -> Self {
        Self { classes: vec![class.into()], message: message.to_string() }
    }
}

impl<E: std::error::Error> From<E> for FunctionError {
    fn from(error: E) -> Self {
        Self { classes: Vec::new(), message: error.to_string() }
    }
}

/// A call that a guest made or tried, for an audit. It never holds the result.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CallEvent {
    /// The function's name, as the guest gave it.
    pub name: String,
    /// The text that the guest gave, which need not be JSON.
    pub arguments: String,
    /// Likewise. It is empty if there were none.
    pub keywords: String,
    /// `ok`, `raised`, `not-found`, `invalid-request`, `limit-exceeded`, `timed-out` or `cancelled`.
    pub outcome: &'static str,
    /// Whether it reached the function, rather than being refused.
    pub was_made: bool,
    /// How long it took.
    pub duration: Duration,
}
