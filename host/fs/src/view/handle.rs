//! The public handle by which one caller asks.
//!
//! A [`View`] is a workspace, the hooks that narrow it, a root, and the settings of its queries. Each query
//! begins by making a [`Session`] of it. The queries themselves are added to `View` in `crate::query`.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::SeqCst};
use std::time::Instant;

use super::explain::explain;
use super::index::{Index, IndexSlot, IndexState};
use super::policy::{AsInCheckout, Relative};
use super::policy_tracker::PolicyFileTracker;
use super::resolve::Resolve;
use super::root_config::{RootConfig, RootConfigLoader, root_error};
use super::script_paths::SpelledPaths;
use super::session::{Session, SessionState};
use super::verdict_cache::{CachedHook, ViewHook};
use crate::fault::Fault;
use crate::outline::CachedOutliner;
use crate::{
    Cancel, Error, Event, Finding, FsAccess, MemoryBudget, OpenError, Page, QueryMemory, Request, Rules,
    SkipReason, limits, path,
};

/// What the views of one workspace share.
pub(super) struct WorkspaceState {
    pub(super) loader: Arc<RootConfigLoader>,
    pub(super) index: IndexSlot,
    pub(super) hooks: Vec<Arc<CachedHook>>,
    pub(super) refreshes: AtomicU64,
    pub(super) outliner: Option<CachedOutliner>,
    pub(super) python_packages: Option<View>,
}

type Audit = Arc<dyn Fn(&Event<'_>) + Send + Sync>;

/// A workspace as one caller may see it. Clones are cheap, and any thread may query.
///
/// In requests, a leading `/` is the root. Queries block until they are done.
#[derive(Clone)]
pub struct View {
    pub(super) workspace: Arc<WorkspaceState>,
    id: u64,
    hooks: Arc<[Arc<ViewHook>]>,
    /// The directory of the workspace that is `/` to this view.
    root: Arc<str>,
    cancel: Cancel,
    budget: MemoryBudget,
    page_bytes: usize,
    tracker: Option<Arc<PolicyFileTracker>>,
    audit: Option<Audit>,
    near_misses_spent: Option<Arc<AtomicUsize>>,
    spelled_paths: Option<SpelledPaths>,
}

fn new_id() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    NEXT.fetch_add(1, SeqCst)
}

impl View {
    pub(super) fn new(workspace: WorkspaceState, budget: MemoryBudget) -> Self {
        let page_bytes = limits::PAGE_BYTES.value;
        Self {
            workspace: Arc::new(workspace),
            id: new_id(),
            hooks: Arc::default(),
            root: Arc::default(),
            cancel: Cancel::new(),
            budget,
            page_bytes,
            tracker: None,
            audit: None,
            near_misses_spent: None,
            spelled_paths: None,
        }
    }

    /// A view that obeys `hook` as well. The strictest verdict wins, so it can never see more.
    #[must_use]
    pub fn narrow(&self, hook: impl FsAccess) -> Self {
        let policy = Relative::to(&self.root, "", Arc::new(hook));
        let paths = self.workspace.loader.latest().checkout_paths();
        let for_revisions =
            (!paths.is_empty()).then(|| Arc::new(AsInCheckout { policy: policy.clone(), paths }) as _);
        let added = [policy].into_iter().chain(for_revisions).map(|hook| Arc::new(ViewHook::new(hook)));
        Self { id: new_id(), hooks: self.hooks.iter().cloned().chain(added).collect(), ..self.clone() }
    }

    /// A view in which the directory `dir` is `/`, with no way up or sideways. It shares the index.
    ///
    /// The rules and hooks so far go on seeing paths as they did, and later ones see them from the new root.
    /// A symlink in `dir` is resolved now, and one that later takes the place of a directory is not followed.
    pub fn with_root(&self, dir: &str) -> Result<Self, Error> {
        let resolved = self.session()?.reader().resolve(dir, Resolve::ENTRY)?;
        Ok(Self { id: new_id(), root: resolved.dir()?.node.scope().path().into(), ..self.clone() })
    }

    /// Rules to [narrow](Self::narrow) a view with: globs from the root, as the workspace's own are.
    /// One that could not work in this workspace is refused.
    ///
    /// ```
    /// let workspace = transom_fs::Workspace::open(".")?;
    /// let tenant = workspace.narrow(workspace.rules(&["/*", "!/src"], &["*.csv"])?);
    /// assert_eq!(tenant.read(&transom_fs::Read::new("Cargo.toml")).unwrap_err().kind(), "not-found");
    /// # Ok::<(), transom_fs::OpenError>(())
    /// ```
    pub fn rules<S: AsRef<str>>(&self, hide: &[S], deny: &[S]) -> Result<Rules, OpenError> {
        let [hide, deny] =
            [hide, deny].map(|rules| rules.iter().map(|rule| rule.as_ref().into()).collect::<Vec<_>>());
        self.workspace.loader.rules(&self.root, &hide, &deny)
    }

    /// The same view, whose queries stop when `cancel` says.
    #[must_use]
    pub fn with_cancel(&self, cancel: Cancel) -> Self {
        Self { cancel, ..self.clone() }
    }

    /// What stops this view's queries.
    pub fn cancel(&self) -> &Cancel {
        &self.cancel
    }

    /// The budget that this view's queries are charged to.
    pub fn memory_budget(&self) -> &MemoryBudget {
        &self.budget
    }

    /// The same view, whose queries are charged to `budget`.
    #[must_use]
    pub fn with_memory_budget(&self, budget: MemoryBudget) -> Self {
        Self { budget, ..self.clone() }
    }

    /// The same view, whose pages end at about `bytes` if that is less than now.
    #[must_use]
    pub fn with_page_bytes(&self, bytes: usize) -> Self {
        Self { page_bytes: bytes.min(self.page_bytes), ..self.clone() }
    }

    /// The same view, which tells `audit` of each query and each refused file operation.
    #[must_use]
    pub fn with_audit(&self, audit: impl Fn(&Event<'_>) + Send + Sync + 'static) -> Self {
        Self { audit: Some(Arc::new(audit)), ..self.clone() }
    }

    /// The same view, whose errors all draw on one budget to look for [similar entries](Error::NotFound). Once
    /// that is spent they offer none, so a program that tries many absent paths pays for only a few.
    #[must_use]
    pub fn sharing_near_miss_budget(&self) -> Self {
        Self { near_misses_spent: Some(Arc::default()), ..self.clone() }
    }

    pub(crate) fn near_misses_spent(&self) -> Option<&AtomicUsize> {
        self.near_misses_spent.as_deref()
    }

    /// Forgets the remembered verdicts of this view's hooks. On a workspace's own view, those of every view.
    pub fn refresh(&self) {
        self.hooks.iter().for_each(|hook| _ = hook.refreshes.fetch_add(1, SeqCst));
        if self.hooks.is_empty() {
            self.workspace.hooks.iter().for_each(|hook| hook.forget());
            let index = self.workspace.index.running();
            index.into_iter().filter(|_| !self.workspace.hooks.is_empty()).for_each(Index::rejudge);
            self.workspace.refreshes.fetch_add(1, SeqCst);
        }
    }

    /// Equal for views with the same workspace, root and hooks, and for no others in this process.
    pub fn policy_id(&self) -> u64 {
        self.id
    }

    /// Whether a query can run an embedder's code, which may block or need a large stack.
    pub fn has_hooks(&self) -> bool {
        !self.hooks.is_empty() || !self.workspace.hooks.is_empty() || self.workspace.loader.may_block()
    }

    /// The rules that hide, deny or ignore a path. For the operator only: it names hidden entries.
    pub fn explain(&self, path: &str) -> Result<Vec<Finding>, Error> {
        let hooks: Vec<_> = self.hooks.iter().map(|hook| hook.hook.clone()).collect();
        // The index's scopes may lack an ignore rule that bears on none of its entries.
        explain(
            &self.session_with(|| Ok((self.workspace.loader.current()?, IndexState::default())))?,
            &hooks,
            path,
        )
    }

    /// Rewrites a path that is absolute on the host to start from the view's root instead.
    pub fn localize_path(&self, path: &mut String) -> Result<(), Error> {
        if path.starts_with('/') {
            let in_workspace = self.workspace.loader.current_or_last().host_paths.to_workspace(path);
            let rest = in_workspace.as_deref().and_then(|whole| path::strip_dir(whole, &self.root));
            *path = format!("/{}", rest.ok_or_else(|| Error::outside_root(&*path))?);
        }
        Ok(())
    }

    /// The same view, for a script whose author knows the host's paths. An absolute path that lies in the root
    /// or a mount on the host is taken as the host's, and any other starts from the root as usual.
    ///
    /// `texts` are the script's source and arguments. If the view has an entry whose own path is also the
    /// root's on the host, as `/app` is when that holds an `app`, the entry is meant unless they spell it.
    #[must_use]
    pub fn with_host_paths<'a>(&self, texts: impl IntoIterator<Item = &'a str>) -> Self {
        Self { spelled_paths: Some(SpelledPaths::find(texts.into_iter())), ..self.clone() }
    }

    /// A watch that tells when the policy behind this view's answers has changed.
    pub fn watch_policy(&self) -> Result<PolicyWatch, Error> {
        let view = Self { tracker: Some(Arc::default()), cancel: Cancel::new(), ..self.clone() };
        let (refreshes, config) = (view.refreshes(), view.workspace.loader.current()?);
        match &config.mounts[0].refusal {
            Some(broken @ Fault::BrokenPolicy(_)) => Err(root_error(broken.clone())),
            _ => Ok(PolicyWatch { refreshes, digest: config.policy_digest, view }),
        }
    }

    /// A count that moves whenever a hook of this view is [refreshed](Self::refresh).
    pub fn refreshes(&self) -> u64 {
        self.workspace.refreshes.load(SeqCst)
            + self.hooks.iter().map(|hook| hook.refreshes.load(SeqCst)).sum::<u64>()
    }

    /// Lets an index that has just started on demand get ready, for a query that would otherwise scan.
    pub(crate) fn wait_for_demanded_index(&self) {
        self.workspace.index.wait_if_building(&self.cancel);
    }

    fn session(&self) -> Result<Session, Error> {
        self.session_with(|| self.workspace.index.current(&self.cancel))
    }

    fn session_with(
        &self,
        sources: impl FnOnce() -> Result<(Arc<RootConfig>, IndexState), Error>,
    ) -> Result<Session, Error> {
        self.cancel.check()?;
        // Counted first, so that a refresh in the middle makes the session look older and never newer.
        let refreshes = self.refreshes();
        let (config, index) = sources()?;
        let hooks = self.hooks.iter().scan(self.workspace.refreshes.load(SeqCst), |so_far, hook| {
            *so_far += hook.refreshes.load(SeqCst);
            Some(hook.cache(*so_far, index.snapshot.as_ref().map(|snapshot| snapshot.ids)))
        });
        Ok(Session(Arc::new(SessionState {
            hooks: hooks.collect(),
            config,
            index,
            listed: Default::default(),
            refreshes,
            root: self.root.clone(),
            spelled_paths: self.spelled_paths.clone(),
            tracker: self.tracker.clone(),
            cancel: self.cancel.clone(),
            memory: QueryMemory::new(&self.budget, &self.cancel),
            refused: self.audit.as_ref().map(|_| Default::default()),
        })))
    }

    pub(crate) fn outliner(&self) -> Option<&CachedOutliner> {
        self.workspace.outliner.as_ref()
    }

    pub(crate) fn page_bytes(&self) -> usize {
        self.page_bytes
    }

    /// Runs one query in a session of its own, and tells the audit. `request` gives None for a plain file
    /// operation, and `pages` gives those of the answer.
    pub(crate) fn run<T>(
        &self,
        request: impl FnOnce() -> Option<Request>,
        query: impl FnOnce(&Session, Instant) -> Result<T, Error>,
        pages: fn(&T) -> Vec<&Page>,
    ) -> Result<T, Error> {
        let started = Instant::now();
        let session = self.session();
        let result = session.as_ref().map_err(Clone::clone).and_then(|session| query(session, started));
        self.workspace
            .index
            .note_query(session.as_ref().map_or(0, |session| session.0.listed.load(SeqCst)), started);
        if self.audit.is_some() {
            let named = session.iter().filter_map(|session| session.0.refused.as_ref());
            let skips = result.iter().flat_map(pages).flat_map(|page| &page.skipped);
            let skipped =
                skips.filter(|skip| skip.reason == SkipReason::Denied).flat_map(|skip| skip.paths.clone());
            let mut refused: Vec<_> = named.flat_map(|named| named.lock().clone()).chain(skipped).collect();
            refused.dedup();
            let request = request();
            if request.is_some() || !refused.is_empty() {
                let (request, error) = (request.as_ref(), result.as_ref().err());
                self.report(&Event { request, error, duration: started.elapsed(), refused });
            }
        }
        result
    }

    pub(crate) fn report(&self, event: &Event<'_>) {
        self.audit.iter().for_each(|audit| audit(event));
    }
}

/// Tells whoever keeps answers, as an interpreter's variables do, when to drop them.
pub struct PolicyWatch {
    view: View,
    refreshes: u64,
    digest: u64,
}

impl PolicyWatch {
    /// `view`, which should have the watched one's policy, with its queries noted by this watch.
    pub fn observe(&self, view: &View) -> View {
        View { tracker: self.view.tracker.clone(), ..view.clone() }
    }

    /// Whether a hook was refreshed, or a policy file that bore on an answer has changed.
    pub fn has_changed(&self) -> bool {
        self.has_changed_within(&Cancel::new())
    }

    /// As [`Self::has_changed`], but true as well if `cancel` stops the check, which can wait for a provider.
    pub fn has_changed_within(&self, cancel: &Cancel) -> bool {
        let has_changed = |Session(state): Session| match &self.view.tracker {
            Some(tracker) if state.config.policy_digest == self.digest => {
                tracker.saw_a_change(&state.config, state.index.snapshot.as_ref(), &state.cancel)
            }
            _ => Ok(true),
        };
        self.view.refreshes() != self.refreshes
            || self.view.with_cancel(cancel.clone()).session().and_then(has_changed).unwrap_or(true)
    }
}
