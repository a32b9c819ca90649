//! A workspace, or one caller's narrowing of it, as one object that a binding can wrap.
//!
//! A [`Tenant`] is a handle on a `Scope`: a view, its limits, its label and its audit functions. All the
//! scopes of a workspace have one `Shared`. This file keeps the tree of tenants, so that closing one
//! closes those narrowed from it, and gives back what they held even while their handles live on.

mod asynchronous;
mod mounts;
mod options;
mod scope;
mod shared;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::Duration;

pub use mounts::{Storage, provider_entry};
pub use options::{Hooks, NarrowOptions, OpenOptions};
use scope::Scope;
use serde_json::{Map, Value};
use shared::Shared;
use transom::{Answer, Cancel, Error, Report, Request};

use crate::tools::{Reply, Tools};
use crate::{Failure, Job, Status};

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// What one caller may see and take. Clones are cheap, and dropping the last ends its repls.
///
/// An absolute path in a request is the host's. The methods block, unless their names say otherwise.
///
/// ```
/// use transom::{Cancel, Glob, Request};
/// use transom_tools::{Hooks, NarrowOptions, OpenOptions, Tenant};
///
/// let workspace = Tenant::open(OpenOptions { root: Some(".".into()), ..Default::default() })?;
/// let hooks = Hooks { label: Some("acme".into()), ..Default::default() };
/// let options = NarrowOptions { root: Some("src".into()), hooks, ..Default::default() };
/// let acme = workspace.narrow(options, &Cancel::new())?;
/// let answer = acme.query(Request::Glob(Glob::new("./lib.rs")), &Cancel::new())?;
/// assert_eq!(answer.text().to_string(), "lib.rs\n");
/// # Ok::<(), transom_tools::Failure>(())
/// ```
#[derive(Clone)]
pub struct Tenant(Arc<Node>);

/// None once it is closed.
struct Node(Mutex<Option<Open>>);

struct Open {
    scope: Arc<Scope>,
    children: Vec<Weak<Node>>,
    /// Keeps the way from the workspace to this tenant, for closing.
    _parent: Option<Tenant>,
}

impl Drop for Open {
    /// Nothing can reach these repls again, and they would keep the workspace open.
    fn drop(&mut self) {
        if let Some(sandbox) = self.scope.shared.sandbox_in_use() {
            sandbox.end_repls(&self.scope.view);
        }
    }
}

impl Tenant {
    /// Opens a workspace.
    pub fn open(mut options: OpenOptions) -> Result<Self, Failure> {
        let hooks = std::mem::take(&mut options.hooks);
        Ok(Self::new(Scope::whole(Shared::open(options)?, hooks)?, None))
    }

    fn new(scope: Scope, parent: Option<Self>) -> Self {
        let open = Open { scope: scope.into(), children: Vec::new(), _parent: parent };
        Self(Arc::new(Node(Mutex::new(Some(open)))))
    }

    fn scope(&self) -> Result<Arc<Scope>, Failure> {
        lock(&self.0.0).as_ref().map(|open| open.scope.clone()).ok_or(Failure::Closed)
    }

    /// One caller's tenant. It shares this index, and has repls of its own. It blocks only to find a
    /// `root` or to load a `policy`.
    pub fn narrow(&self, options: NarrowOptions, cancel: &Cancel) -> Result<Self, Failure> {
        let child = Self::new(self.scope()?.narrow(options, cancel)?, Some(self.clone()));
        let mut own = lock(&self.0.0);
        let children = &mut own.as_mut().ok_or(Failure::Closed)?.children;
        if children.len() == children.capacity() {
            children.retain(|child| child.strong_count() > 0);
            children.reserve(children.len());
        }
        children.push(Arc::downgrade(&child.0));
        Ok(child)
    }

    /// One page of a query.
    pub fn query(&self, request: Request, cancel: &Cancel) -> Result<Answer, Failure> {
        self.scope()?.query(request, cancel)
    }

    /// A file's own bytes from `offset`: at most `limit`, or else all. More than the memory limit is refused.
    pub fn read_bytes(
        &self,
        path: &str,
        offset: u64,
        limit: Option<u64>,
        cancel: &Cancel,
    ) -> Result<Vec<u8>, Failure> {
        self.scope()?.read_bytes(path, offset, limit, cancel)
    }

    /// Runs a job under this tenant's limits.
    pub fn run(&self, job: Job, cancel: &Cancel) -> Result<Report, Failure> {
        let scope = self.scope()?;
        scope.shared.sandbox()?.block_on(scope.run(job, cancel))
    }

    /// Carries out a model's call. Its mistakes come back as a [`Reply`].
    pub fn call_tool(
        &self,
        tools: &Tools,
        name: &str,
        arguments: Map<String, Value>,
        cancel: &Cancel,
    ) -> Result<Reply, Failure> {
        Ok(self.scope()?.call_tool(tools, name, arguments, cancel, Duration::ZERO))
    }

    /// Audits and answers a model's call whose arguments [could not be read](crate::read_arguments).
    pub fn refuse_call(&self, tools: &Tools, name: &str, error: Error) -> Result<Reply, Failure> {
        Ok(self.scope()?.refuse_call(tools, name, error))
    }

    /// Ends the repl of this name, in every language. False if there was none.
    pub fn end_repl(&self, name: &str) -> Result<bool, Failure> {
        let scope = self.scope()?;
        Ok(scope.shared.sandbox_in_use().is_some_and(|sandbox| sandbox.end_repl(&scope.view, name)))
    }

    /// Writes files in a mount of [`Storage::Memory`], all or none. None removes a file or a directory.
    pub fn update(&self, mount: &str, files: Vec<(String, Option<Vec<u8>>)>) -> Result<(), Failure> {
        Ok(self.scope()?.shared.stores.update(mount, files)?)
    }

    /// Says which paths have changed in a mount of [`Storage::Provider`].
    pub fn changed(&self, mount: &str, paths: Vec<String>) -> Result<(), Failure> {
        Ok(self.scope()?.shared.stores.changed(mount, paths)?)
    }

    /// Forgets the hooks' verdicts.
    pub fn refresh(&self) -> Result<(), Failure> {
        self.scope().map(|scope| scope.view.refresh())
    }

    /// How the workspace's index stands.
    pub fn status(&self) -> Result<Status, Failure> {
        Ok(Status::of(&self.scope()?.shared.workspace))
    }

    /// The time limit of each of its requests.
    pub fn timeout(&self) -> Result<Duration, Failure> {
        Ok(self.scope()?.timeout)
    }

    /// Stops the work of this tenant and of those narrowed from it, and ends their repls. Later use
    /// fails with [`Failure::Closed`].
    pub fn close(&self) {
        let Some(open) = lock(&self.0.0).take() else { return };
        open.scope.view.cancel().cancel();
        open.children.iter().filter_map(Weak::upgrade).for_each(|child| Self(child).close());
    }

    /// Whether it, or one that it was narrowed from, was closed.
    pub fn is_closed(&self) -> bool {
        lock(&self.0.0).is_none()
    }
}
