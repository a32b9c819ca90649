//! Turns a revision, as git's commands take it, into a commit.
//!
//! A revision is a name and then any steps. The name is a full hash, a reference with an optional `@{N}`,
//! what `git describe` prints, or a short hash, tried in that order as git does. The steps are `~N`, `^N`,
//! `^{}` and `^{commit}`. gix's own parser is not used, since it takes a branch such as `2024-fixes` for the
//! short hash `2024` where an object has that.

use gix_hash::{ObjectId, Prefix};
use gix_object::{CommitRefIter, TagRefIter};

use super::objects::{Objects, Type};
use super::repository::Repository;
use super::{corrupt, unreadable};
use crate::Cancel;
use crate::fault::Fault;

/// Tags of tags are rare, and a forged one may lead to itself.
const TAG_HOPS: usize = 32;

pub(super) struct Commit {
    pub(super) tree: ObjectId,
    /// When it was committed, since 1970.
    pub(super) seconds: i64,
    parents: Vec<ObjectId>,
}

pub(super) fn resolve(
    repository: &Repository,
    objects: &Objects,
    revision: &str,
    cancel: &Cancel,
) -> Result<Commit, Fault> {
    // No reference's name may hold these.
    if revision.contains(':') || revision.contains("..") {
        return Err(unsupported());
    }
    let resolver = Resolver { repository, objects, cancel };
    let (name, mut steps) = revision.split_at(revision.find(['~', '^']).unwrap_or(revision.len()));
    let mut commit = resolver.commit(resolver.named(name)?)?;
    while !steps.is_empty() {
        if let Some(rest) = steps.strip_prefix("^{}").or(steps.strip_prefix("^{commit}")) {
            steps = rest;
            continue;
        }
        let after = steps.strip_prefix(['~', '^']).ok_or_else(unsupported)?;
        let (digits, rest) = after.split_at(after.bytes().take_while(u8::is_ascii_digit).count());
        let number = if digits.is_empty() { 1 } else { digits.parse().map_err(|_| unsupported())? };
        // `~3` takes the first parent three times, and `^3` the third parent once.
        let (times, which) = if steps.starts_with('~') { (number, 1) } else { (number.min(1), number) };
        for _ in 0..times {
            let parent = commit.parents.get(which - 1);
            commit =
                resolver.commit(*parent.ok_or_else(|| unreadable("the commit has no such ancestor"))?)?;
        }
        steps = rest;
    }
    Ok(commit)
}

fn unsupported() -> Fault {
    unreadable("a revision is a branch, a tag or a hash, and then any of `@{N}`, `~N` and `^N`")
}

struct Resolver<'a> {
    repository: &'a Repository,
    objects: &'a Objects,
    cancel: &'a Cancel,
}

impl Resolver<'_> {
    fn named(&self, name: &str) -> Result<ObjectId, Fault> {
        let unknown = || unreadable(format!("the repository has no branch, tag or commit {name:?}"));
        if name.is_empty() || name.starts_with("@{") {
            return Err(unsupported());
        }
        if let Some(id) =
            ObjectId::from_hex(name.as_bytes()).ok().filter(|id| id.kind() == self.repository.hash)
        {
            return Ok(id);
        }
        if let Some((name, rest)) = name.split_once("@{") {
            let steps =
                rest.strip_suffix('}').and_then(|steps| steps.parse().ok()).ok_or_else(unsupported)?;
            return self
                .repository
                .earlier_value(&self.repository.find_ref(name)?.ok_or_else(unknown)?.0, steps);
        }
        match self.repository.find_ref(if name == "@" { "HEAD" } else { name })? {
            Some((_, id)) => Ok(id),
            None => {
                self.abbreviated(name.rsplit_once("-g").map_or(name, |(_, hash)| hash))?.ok_or_else(unknown)
            }
        }
    }

    /// Only commits and tags count, since nothing else could be meant.
    fn abbreviated(&self, hex: &str) -> Result<Option<ObjectId>, Fault> {
        let hash = self.repository.hash;
        let padded = ObjectId::from_hex(format!("{hex:0<0$}", hash.len_in_hex()).as_bytes()).ok();
        let prefix = padded.filter(|id| id.kind() == hash).and_then(|id| Prefix::new(&id, hex.len()).ok());
        let Some(prefix) = prefix else { return Ok(None) };
        let mut meant = None;
        for id in self.objects.with_prefix(prefix)? {
            if matches!(self.objects.find(id, self.cancel)?.kind, Type::Commit | Type::Tag)
                && meant.replace(id).is_some()
            {
                return Err(unreadable("the short hash is ambiguous"));
            }
        }
        Ok(meant)
    }

    /// The commit that `id` is, or that it tags.
    fn commit(&self, mut id: ObjectId) -> Result<Commit, Fault> {
        for _ in 0..TAG_HOPS {
            self.cancel.check()?;
            let object = self.objects.find(id, self.cancel)?;
            let read = || self.objects.read(&object, self.cancel);
            id = match object.kind {
                Type::Commit => {
                    return parse_commit(&read()?.bytes, id.kind()).ok_or_else(|| corrupt("commit"));
                }
                Type::Tag => TagRefIter::from_bytes(&read()?.bytes, id.kind())
                    .target_id()
                    .map_err(|_| corrupt("tag"))?,
                kind => return Err(unreadable(format!("the revision is a {kind}, and not a commit"))),
            };
        }
        Err(corrupt("tag, which leads in a loop"))
    }
}

/// As in git, a commit whose time cannot be read is from 1970.
fn parse_commit(bytes: &[u8], hash: gix_hash::Kind) -> Option<Commit> {
    let fields = || CommitRefIter::from_bytes(bytes, hash);
    Some(Commit {
        tree: fields().tree_id().ok()?,
        seconds: fields().committer().map_or(0, |committer| committer.seconds()),
        parents: fields().parent_ids().collect(),
    })
}
