//! References and their logs, in files or in reftables.

use gix_hash::ObjectId;

use super::{Repository, reftable};
use crate::fault::Fault;
use crate::view::store::git::dir::Dir;
use crate::view::store::git::{corrupt, unreadable};

/// Git's own limit.
const SYMBOLIC_HOPS: usize = 5;
/// The most that is read of a file of references, which is about three million of them.
pub(super) const FILE_BYTES: usize = 256 << 20;

/// What a reference holds.
pub(super) enum Target {
    Object(ObjectId),
    Symbolic(String),
}

impl Repository {
    /// The full name of the reference that `name` means, in git's order, and the object that it leads to.
    pub(in crate::view::store::git) fn find_ref(
        &self,
        name: &str,
    ) -> Result<Option<(String, ObjectId)>, Fault> {
        let in_dirs = ["refs", "refs/tags", "refs/heads", "refs/remotes"].map(|dir| format!("{dir}/{name}"));
        for full_name in [name.into()].into_iter().chain(in_dirs).chain([format!("refs/remotes/{name}/HEAD")])
        {
            if let Some(id) = self.follow(&full_name)? {
                return Ok(Some((full_name, id)));
            }
        }
        Ok(None)
    }

    /// What a reference held `steps` changes ago.
    pub(in crate::view::store::git) fn earlier_value(
        &self,
        name: &str,
        steps: usize,
    ) -> Result<ObjectId, Fault> {
        if self.uses_reftable {
            return Err(unreadable("the reflog of a reftable is not read; give the commit's hash"));
        }
        let log = self.dir_of(name).read(&format!("logs/{name}"), FILE_BYTES)?.unwrap_or_default();
        // Each line starts with the old id and the new.
        let line = log.trim_ascii_end().rsplit(|&byte| byte == b'\n').nth(steps);
        let id = line.and_then(|line| self.parse_id(line.split(|&byte| byte == b' ').nth(1)?));
        id.ok_or_else(|| unreadable(format!("the reflog of {name} does not go back so far")))
    }

    fn follow(&self, name: &str) -> Result<Option<ObjectId>, Fault> {
        let mut name = name.to_owned();
        for _ in 0..=SYMBOLIC_HOPS {
            match self.read_ref(&name)? {
                None => return Ok(None),
                Some(Target::Object(id)) => return Ok(Some(id)),
                Some(Target::Symbolic(next)) => name = next,
            }
        }
        Err(corrupt("reference, which leads in a loop"))
    }

    fn read_ref(&self, name: &str) -> Result<Option<Target>, Fault> {
        // Outside `refs`, only a name in capitals is a reference. The rest are git's other files.
        let is_top_level = !name.contains(|c: char| !c.is_ascii_uppercase() && c != '_');
        if !(is_top_level || name.starts_with("refs/")) || gix_validate::reference::name(name.into()).is_err()
        {
            return Ok(None);
        }
        if self.uses_reftable && !matches!(name, "FETCH_HEAD" | "MERGE_HEAD") {
            return reftable::find(self.dir_of(name), name, self.hash);
        }
        let Some(text) = self.dir_of(name).read(name, FILE_BYTES)? else { return self.packed_ref(name) };
        let target = match text.strip_prefix(b"ref:") {
            Some(next) => str::from_utf8(next.trim_ascii()).ok().map(|next| Target::Symbolic(next.into())),
            None => text
                .split(u8::is_ascii_whitespace)
                .next()
                .and_then(|id| self.parse_id(id))
                .map(Target::Object),
        };
        target.map(Some).ok_or_else(|| corrupt(&format!("reference {name}")))
    }

    /// Each line holds an id, a space and a name.
    fn packed_ref(&self, name: &str) -> Result<Option<Target>, Fault> {
        let text = self.common.read("packed-refs", FILE_BYTES)?.unwrap_or_default();
        let Some(end) = memchr::memmem::find(&text, format!(" {name}\n").as_bytes()) else { return Ok(None) };
        let id = text[..end].rsplit(|&byte| byte == b'\n').next().and_then(|id| self.parse_id(id));
        Ok(Some(Target::Object(id.ok_or_else(|| corrupt("list of packed references"))?)))
    }

    /// Each worktree has a few references to itself.
    fn dir_of(&self, name: &str) -> &Dir {
        let is_own =
            ["refs/bisect/", "refs/worktree/", "refs/rewritten/"].iter().any(|dir| name.starts_with(dir));
        if is_own || !name.contains('/') { &self.own } else { &self.common }
    }

    fn parse_id(&self, hex: &[u8]) -> Option<ObjectId> {
        ObjectId::from_hex(hex).ok().filter(|id| id.kind() == self.hash)
    }
}
