//! The directories and files that a `grep` names, as one run of steps in path order.
//!
//! The answer for several paths is the union of the answers for each. So globs are relative to each path, and
//! naming something ignored takes it in even where a directory above it is named too. A walk starts only when
//! its turn comes, so those that are open at once lie one inside another, however long the list.

use std::convert::identity;
use std::iter::Peekable;
use std::slice;

use crate::pattern::Folding;
use crate::query::filters;
use crate::query::merge::Merged;
use crate::view::{ContentFilter, Found, Resolve, Resolved, Selection, Session, Step, Walk};
use crate::{Error, Grep, Kind, QueryCharge, SkipReason, limits, path};

pub(super) type Steps<'a> = Box<dyn Iterator<Item = Result<Step, Error>> + Send + 'a>;

/// What a request's paths lead to, each once and in path order.
pub(in crate::query) struct Targets<'a> {
    session: &'a Session,
    request: &'a Grep,
    all: Vec<Resolved>,
    _charge: QueryCharge,
}

impl<'a> Targets<'a> {
    /// One bad path fails the request.
    pub(in crate::query) fn resolve(session: &'a Session, request: &'a Grep) -> Result<Self, Error> {
        if request.paths.is_some() && !matches!(&*request.path, "" | ".") {
            return Err(Error::invalid_request(
                "paths",
                "it takes the place of `path`; give one or the other",
            ));
        }
        limits::GREP_PATHS.check(request.named_paths().len())?;
        let (mut reader, mut all, mut charge) = (session.reader(), Vec::new(), session.charge());
        for named in request.named_paths() {
            let target = reader.resolve(named, Resolve::start(!request.ignored))?;
            // A walk reports an entry that it cannot open as a skip, but a named one is an error.
            match target.kind {
                Kind::Dir => _ = target.dir()?,
                _ => _ = reader.open(target.file()?).map_err(|fault| fault.at(&target.path))?,
            }
            charge.grow(2 * (size_of_val(&target) + target.path.len()))?;
            all.push(target);
        }
        all.sort_by(|a, b| path::compare(&a.path, &b.path));
        all.dedup_by(|a, b| a.path == b.path);
        Ok(Self { session, request, all, _charge: charge })
    }

    /// Whether the request names the entry at this real path.
    pub(in crate::query) fn names(&self, path: &str) -> bool {
        self.all.binary_search_by(|target| path::compare(&target.path, path)).is_ok()
    }

    /// The directories that the request's globs are relative to.
    pub(super) fn bases(&self) -> impl Iterator<Item = &str> {
        self.all.iter().map(base)
    }

    /// The selected files from the path `from` on, less those that `contents` rules out.
    pub(in crate::query) fn steps(
        &'a self,
        contents: Option<ContentFilter>,
        from: Option<&'a str>,
    ) -> Result<Steps<'a>, Error> {
        if let [only] = &self.all[..] {
            return self.steps_of(only, contents, from, identity);
        }
        let waiting = self.all.iter().peekable();
        let mut union = Union { targets: self, contents, from, waiting, open: Merged::new([]) };
        Ok(Box::new(std::iter::from_fn(move || union.next().transpose())))
    }

    /// As [`Self::steps`], for a grep that pages them in this order. Skips may be [counted](Walk::counting_skips).
    pub(super) fn steps_for_one_page(
        &'a self,
        contents: Option<ContentFilter>,
        from: Option<&'a str>,
    ) -> Result<Steps<'a>, Error> {
        match &self.all[..] {
            [only] => self.steps_of(only, contents, from, Walk::counting_skips),
            _ => self.steps(contents, from),
        }
    }

    fn steps_of(
        &self,
        target: &Resolved,
        contents: Option<ContentFilter>,
        from: Option<&str>,
        adapt: fn(Walk) -> Walk,
    ) -> Result<Steps<'static>, Error> {
        let selection = Selection { contents, ..self.selection(target)? };
        let is_due = from.is_none_or(|from| {
            path::compare(&target.path, from).is_ge() || path::strip_dir(from, &target.path).is_some()
        });
        if is_due && target.kind == Kind::Dir {
            // With few files to search, listing is most of the work.
            let is_narrow = selection.include.is_some() || selection.types.is_some();
            let walk = adapt(Walk::new(self.session.reader(), target.dir()?, selection, from)?);
            return Ok(Box::new(if is_narrow { walk.reading_ahead() } else { walk }));
        }
        let found = || Ok(Step::Found(Found::File(target.file()?.clone())));
        Ok(Box::new((is_due && selection.selects_file(&target.path)).then(found).into_iter()))
    }

    fn selection(&self, target: &Resolved) -> Result<Selection, Error> {
        let request = self.request;
        let negated = request.glob.iter().filter_map(|glob| glob.strip_prefix('!'));
        let exclude = request.exclude.iter().map(String::as_str).chain(negated);
        let include = filters::globs(included(request), base(target), Folding::Composed)?;
        Ok(Selection {
            include: (!include.is_empty()).then_some(include),
            types: filters::types("type", &request.types)?,
            excluded_types: filters::types("type_not", &request.types_not)?,
            exclude: filters::globs(exclude, base(target), Folding::Composed)?,
            dotfiles: request.dotfiles,
            ignore_rules: target.ignore_rules(!request.ignored && target.kind == Kind::Dir)?,
            ..Selection::default()
        })
    }
}

pub(super) fn included(request: &Grep) -> impl Iterator<Item = &str> {
    request.glob.iter().map(String::as_str).filter(|glob| !glob.starts_with('!'))
}

fn base(target: &Resolved) -> &str {
    if target.kind == Kind::Dir { &target.path } else { path::split(&target.path).0 }
}

/// The steps of several targets.
struct Union<'a> {
    targets: &'a Targets<'a>,
    contents: Option<ContentFilter>,
    from: Option<&'a str>,
    waiting: Peekable<slice::Iter<'a, Resolved>>,
    open: Merged<Steps<'static>>,
}

impl Union<'_> {
    fn next(&mut self) -> Result<Option<Step>, Error> {
        loop {
            let next = self.open.peek()?.map(Step::path);
            let starts_first =
                |target: &&Resolved| next.is_none_or(|next| path::compare(&target.path, next).is_le());
            if let Some(target) = self.waiting.next_if(starts_first) {
                self.targets.session.cancel().check()?;
                self.open.add(self.targets.steps_of(target, self.contents.clone(), self.from, identity)?);
                continue;
            }
            match self.open.next().transpose()? {
                // One walk passed over what another is for.
                Some(Step::Skipped(SkipReason::Ignored, path, _)) if self.targets.names(&path) => {}
                step => return Ok(step),
            }
        }
    }
}
