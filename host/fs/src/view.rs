//! One caller's way of asking.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::time::Instant;

use crate::door::Doorway;
use crate::index::Index;
use crate::source::{Layer, Remembered, Source, Witness};
use crate::{
    Answer, Cancel, Error, Event, Files, Finding, FsAccess, Glob, GlobResult, Grep, GrepResult, List,
    ListResult, MemoryBudget, OpenError, Page, Read, ReadResult, Request, Rules, SkipReason, limits, query,
};

/// What the views of one workspace share.
pub(crate) struct Core {
    pub(crate) doorway: Arc<Doorway>,
    pub(crate) index: Option<Index>,
    pub(crate) hooks: Vec<Arc<Remembered>>,
    pub(crate) refreshes: AtomicU64,
}

type Audit = Arc<dyn Fn(&Event<'_>) + Send + Sync>;

/// A workspace as one caller may see it. Clones are cheap, and any thread may query.
///
/// In requests, a leading `/` is the root. Queries block until they are done.
#[derive(Clone)]
pub struct View {
    pub(crate) core: Arc<Core>,
    id: u64,
    layers: Arc<[Arc<Layer>]>,
    cancel: Cancel,
    budget: MemoryBudget,
    page_bytes: usize,
    witness: Option<Arc<Witness>>,
    audit: Option<Audit>,
}

fn new_id() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    NEXT.fetch_add(1, SeqCst)
}

impl View {
    pub(crate) fn new(core: Core, budget: MemoryBudget) -> Self {
        let page_bytes = limits::PAGE_BYTES.value;
        Self {
            core: Arc::new(core),
            id: new_id(),
            layers: Arc::default(),
            cancel: Cancel::new(),
            budget,
            page_bytes,
            witness: None,
            audit: None,
        }
    }

    /// A view that obeys `hook` as well. The strictest verdict wins, so it can never see more.
    #[must_use]
    pub fn narrow(&self, hook: impl FsAccess) -> Self {
        let layers = self.layers.iter().cloned().chain([Arc::new(Layer::new(Arc::new(hook)))]).collect();
        Self { id: new_id(), layers, ..self.clone() }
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
        self.core.doorway.rules(&hide, &deny)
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

    /// Forgets the remembered verdicts of this view's hooks. On a workspace's own view, those of every view.
    pub fn refresh(&self) {
        self.layers.iter().for_each(|layer| _ = layer.refreshes.fetch_add(1, SeqCst));
        if self.layers.is_empty() {
            self.core.hooks.iter().for_each(|hook| hook.forget());
            self.core.index.iter().filter(|_| !self.core.hooks.is_empty()).for_each(Index::rejudge);
            self.core.refreshes.fetch_add(1, SeqCst);
        }
    }

    /// Equal for views with the same workspace and hooks, and for no others in this process.
    pub fn policy_id(&self) -> u64 {
        self.id
    }

    /// Whether a query can run an embedder's code, which may block or need a large stack.
    pub fn has_hooks(&self) -> bool {
        !self.layers.is_empty() || !self.core.hooks.is_empty()
    }

    /// Finds entries by name.
    pub fn glob(&self, request: &Glob) -> Result<GlobResult, Error> {
        let run = |source: &_, started| query::glob(source, request, self.page_bytes, started);
        self.audited(|| Some(Request::Glob(request.clone())), run, |result| vec![&result.page])
    }

    /// Finds text in files.
    pub fn grep(&self, request: &Grep) -> Result<GrepResult, Error> {
        let run = |source: &_, started| query::grep(source, request, self.page_bytes, started);
        self.audited(|| Some(Request::Grep(request.clone())), run, |result| vec![&result.page])
    }

    /// Lists directories. One bad path fails the call.
    pub fn list(&self, request: &List) -> Result<ListResult, Error> {
        let run = |source: &_, started| query::list(source, request, self.page_bytes, started);
        self.audited(
            || Some(Request::List(request.clone())),
            run,
            |result| result.listings.iter().map(|one| &one.page).collect(),
        )
    }

    /// Reads lines of a text file.
    pub fn read(&self, request: &Read) -> Result<ReadResult, Error> {
        let run = |source: &_, _| query::read(source, request, self.page_bytes);
        self.audited(|| Some(Request::Read(request.clone())), run, |_| Vec::new())
    }

    /// Answers any of the four requests.
    pub fn answer(&self, request: &Request) -> Result<Answer, Error> {
        match request {
            Request::Glob(request) => self.glob(request).map(Answer::Glob),
            Request::Grep(request) => self.grep(request).map(Answer::Grep),
            Request::List(request) => self.list(request).map(Answer::List),
            Request::Read(request) => self.read(request).map(Answer::Read),
        }
    }

    /// Uses the view as a plain read-only file system, as it is now.
    pub fn with_files<T>(&self, operate: impl FnOnce(&mut Files) -> Result<T, Error>) -> Result<T, Error> {
        self.audited(|| None, |source, _| operate(&mut Files::new(source)), |_| Vec::new())
    }

    /// The rules that hide, deny or ignore a path. For the operator only: it names hidden entries.
    pub fn explain(&self, path: &str) -> Result<Vec<Finding>, Error> {
        let hooks: Vec<_> = self.layers.iter().map(|layer| layer.hook.clone()).collect();
        query::explain(&self.source()?, &hooks, path)
    }

    /// Rewrites a path that is absolute on the host to start from the root instead.
    pub fn localize_path(&self, path: &mut String) -> Result<(), Error> {
        if path.starts_with('/') {
            let rest = self
                .core
                .doorway
                .strip_root(path)
                .ok_or_else(|| Error::OutsideRoot { path: path.clone() })?;
            *path = format!("/{rest}");
        }
        Ok(())
    }

    /// Does as [`Self::localize_path`] to every path and pattern of a request from the host's side.
    pub fn localize(&self, request: &mut Request) -> Result<(), Error> {
        let spelled: Vec<&mut String> = match request {
            Request::Glob(glob) => {
                [&mut glob.path, &mut glob.pattern].into_iter().chain(&mut glob.exclude).collect()
            }
            Request::Grep(grep) => {
                grep.exclude.extend(
                    grep.glob.extract_if(.., |glob| glob.starts_with("!/")).map(|glob| glob[1..].into()),
                );
                [&mut grep.path].into_iter().chain(&mut grep.glob).chain(&mut grep.exclude).collect()
            }
            Request::List(list) => list.paths.iter_mut().map(|one| &mut one.path).collect(),
            Request::Read(read) => vec![&mut read.path],
        };
        let localized = spelled.into_iter().try_for_each(|path| self.localize_path(path));
        if let (Some(audit), Err(error @ Error::OutsideRoot { path })) = (&self.audit, &localized) {
            audit(&Event {
                request: Some(request),
                error: Some(error),
                duration: Default::default(),
                refused: vec![path.clone()],
            });
        }
        localized
    }

    /// A watch that tells when the policy behind this view's answers has changed.
    pub fn watch_policy(&self) -> Result<PolicyWatch, Error> {
        let view = Self { witness: Some(Arc::default()), cancel: Cancel::new(), ..self.clone() };
        Ok(PolicyWatch { era: view.refreshes(), digest: view.core.doorway.current()?.policy_digest, view })
    }

    /// A count that moves whenever a hook of this view is [refreshed](Self::refresh).
    pub fn refreshes(&self) -> u64 {
        self.core.refreshes.load(SeqCst)
            + self.layers.iter().map(|layer| layer.refreshes.load(SeqCst)).sum::<u64>()
    }

    fn source(&self) -> Result<Arc<Source>, Error> {
        self.cancel.check()?;
        let (outside, snapshot) = match &self.core.index {
            Some(index) => index.snapshot(&self.cancel)?,
            None => (self.core.doorway.current()?, None),
        };
        let hooks = self.layers.iter().scan(self.core.refreshes.load(SeqCst), |era, layer| {
            *era += layer.refreshes.load(SeqCst);
            Some(layer.memory(*era, snapshot.as_ref()))
        });
        let (hooks, refused) = (hooks.collect(), self.audit.as_ref().map(|_| Default::default()));
        Ok(Arc::new(Source {
            outside,
            snapshot,
            hooks,
            witness: self.witness.clone(),
            cancel: self.cancel.clone(),
            refused,
        }))
    }

    fn audited<T>(
        &self,
        request: impl FnOnce() -> Option<Request>,
        run: impl FnOnce(&Arc<Source>, Instant) -> Result<T, Error>,
        pages: fn(&T) -> Vec<&Page>,
    ) -> Result<T, Error> {
        let started = Instant::now();
        let source = self.source();
        let result = source.as_ref().map_err(Clone::clone).and_then(|source| run(source, started));
        if let Some(audit) = &self.audit {
            let named = source
                .iter()
                .filter_map(|source| source.refused.as_ref())
                .flat_map(|named| named.lock().clone());
            let skips = result.iter().flat_map(pages).flat_map(|page| &page.skipped);
            let skipped =
                skips.filter(|skip| skip.reason == SkipReason::Denied).flat_map(|skip| skip.paths.clone());
            let (request, mut refused) = (request(), named.chain(skipped).collect::<Vec<_>>());
            refused.dedup();
            if request.is_some() || !refused.is_empty() {
                audit(&Event {
                    request: request.as_ref(),
                    error: result.as_ref().err(),
                    duration: started.elapsed(),
                    refused,
                });
            }
        }
        result
    }
}

/// Tells whoever keeps answers, as an interpreter's variables do, when to drop them.
pub struct PolicyWatch {
    view: View,
    era: u64,
    digest: u64,
}

impl PolicyWatch {
    /// `view`, which should have the watched one's policy, with its queries noted by this watch.
    pub fn observe(&self, view: &View) -> View {
        View { witness: self.view.witness.clone(), ..view.clone() }
    }

    /// Whether a hook was refreshed, or a policy file that bore on an answer has changed.
    pub fn has_changed(&self) -> bool {
        let changed = |source: Arc<Source>| match &self.view.witness {
            Some(witness) if source.outside.policy_digest == self.digest => witness.saw_a_change(&source),
            _ => Ok(true),
        };
        self.view.refreshes() != self.era || self.view.source().and_then(changed).unwrap_or(true)
    }
}
