//! A pattern's leading directories are a named path: links in them are followed, and naming something
//! ignored turns the rules off.

use std::collections::BTreeMap;

use crate::pattern::{self, Folding};
use crate::source::{Explorer, Resolved};
use crate::{Error, Glob, limits, path};

/// The directories that the leading names lead to from `from`. There are several where names differ
/// only in normal form or, with `ignore_case`, in case.
pub(super) fn directories(
    explorer: &mut Explorer,
    request: &Glob,
    glob: &pattern::Glob,
    from: &str,
) -> Result<Vec<Resolved>, Error> {
    let has_one_spelling = |name: &String| name == ".." || (name.is_ascii() && !request.ignore_case);
    let (plain, rest) =
        glob.leading.split_at(glob.leading.iter().take_while(|name| has_one_spelling(name)).count());
    let mut reached = Vec::from_iter(directory(explorer, request, from, &plain.join("/"))?);
    for name in rest {
        let mut next = BTreeMap::new();
        for dir in &reached {
            let spellings = match has_one_spelling(name) {
                true => vec![name.clone()],
                false => spellings(explorer, dir, name, Folding::new(request.ignore_case))?,
            };
            for spelling in spellings {
                next.extend(
                    directory(explorer, request, &dir.path, &spelling)?.map(|dir| (dir.path.clone(), dir)),
                );
                limits::SPELLINGS.check(next.len())?;
            }
        }
        reached = next.into_values().collect();
    }
    Ok(reached)
}

/// The stored names that equal `name`, hidden ones included.
fn spellings(
    explorer: &mut Explorer,
    dir: &Resolved,
    name: &str,
    folding: Folding,
) -> Result<Vec<String>, Error> {
    let listed = explorer.listed(dir.dir()?)?;
    let entries = listed.items.iter().map(|item| &item.entry);
    Ok(entries.filter(|entry| entry.answers_to(name, folding)).map(|entry| entry.name().into()).collect())
}

fn directory(
    explorer: &mut Explorer,
    request: &Glob,
    from: &str,
    below: &str,
) -> Result<Option<Resolved>, Error> {
    match explorer.resolve(&format!("{}/", path::join(from, below)), true, !request.ignored) {
        Ok(named) => Ok(Some(named)),
        Err(Error::NotFound { .. } | Error::NotADirectory { .. }) => Ok(None),
        Err(Error::OutsideRoot { .. }) => Err(Error::OutsideRoot { path: request.pattern.clone() }),
        Err(error) => Err(error),
    }
}
