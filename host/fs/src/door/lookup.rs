//! Finding one entry by name, on a disk that may ignore case or normal form.

use super::{Door, Entry, Fault, Scope, Stamp, handle};
use crate::Error;
use crate::pattern::Folding;

fn swap_case(name: &str) -> String {
    let swap = |c: char| if c.is_ascii_lowercase() { c.to_ascii_uppercase() } else { c.to_ascii_lowercase() };
    name.chars().map(swap).collect()
}

impl Door {
    /// The entry that the system opens for `name`, judged under that spelling. Only for a name
    /// that the directory itself gave.
    pub(crate) fn reread(
        &mut self,
        scope: &Scope,
        name: &str,
    ) -> Result<Result<(Entry, Stamp), Fault>, Error> {
        let stamp = self.dir(scope.path(), scope.identity()).and_then(|dir| handle::stat(dir, name));
        let mut found = stamp.map(|stamp| (Entry::unjudged(name.as_bytes(), stamp.kind), stamp));
        self.judge(scope, found.iter_mut().map(|(entry, _)| entry))?;
        Ok(found)
    }

    /// The entries that a caller's `name` may mean, best first, under their stored names.
    ///
    /// The policy must see the stored name, or another spelling would slip past it. The caller
    /// takes the first that it may see, so a hidden one changes nothing.
    pub(crate) fn lookup(&mut self, scope: &Scope, name: &str) -> Result<Result<Vec<Entry>, Fault>, Error> {
        let portable = self.outside.root.portable;
        let mut find = || -> Result<Vec<Entry>, Fault> {
            let dir = self.dir(scope.path(), scope.identity())?;
            let found = match handle::stat(dir, name) {
                Err(Fault::Gone) => None,
                other => Some(other?),
            };
            let swapped = swap_case(name);
            // The entry must not have moved meanwhile, or that is why the other spelling was not found.
            let keeps_case =
                || handle::stat(dir, &swapped) == Err(Fault::Gone) && handle::stat(dir, name).ok() == found;
            if name.is_ascii() && (found.is_none() || swapped == name || keeps_case()) {
                return Ok(Vec::from_iter(found.map(|stamp| Entry::unjudged(name.as_bytes(), stamp.kind))));
            }
            let mut entries = handle::list(self.open_dir(scope.path(), scope.identity())?, portable)?;
            // A spelling that opens and is not stored shows that the disk folds names.
            let folds = found.is_some() && entries.iter().all(|entry| entry.name() != name);
            entries.retain(|entry| entry.answers_to(name, Folding::new(folds)));
            entries.sort_by_key(|entry| entry.name() != name);
            Ok(entries)
        };
        let mut entries = find();
        self.judge(scope, entries.iter_mut().flatten())?;
        Ok(entries)
    }
}
