//! A pattern's leading directories are a named path: links in them are followed, and naming something
//! ignored turns the rules off.

use std::collections::BTreeMap;

use crate::pattern::{self, Folding};
use crate::view::{Resolve, Resolved, ViewReader};
use crate::{Error, Glob, limits, path};

/// The directories that the leading names lead to from `from`. There are several where names differ
/// only in normal form or, with `ignore_case`, in case.
pub(super) fn directories(
    reader: &mut ViewReader,
    request: &Glob,
    glob: &pattern::Glob,
    from: &str,
) -> Result<Vec<Resolved>, Error> {
    let has_one_spelling = |name: &String| name == ".." || (name.is_ascii() && !request.ignore_case);
    let (plain, rest) =
        glob.leading.split_at(glob.leading.iter().take_while(|name| has_one_spelling(name)).count());
    let mut reached = Vec::from_iter(directory(reader, request, from, &plain.join("/"))?);
    for name in rest {
        let mut next = BTreeMap::new();
        for dir in &reached {
            let spellings = match has_one_spelling(name) {
                true => vec![name.clone()],
                false => reader.spellings(dir.dir()?, name, Folding::new(request.ignore_case))?,
            };
            for spelling in spellings {
                next.extend(
                    directory(reader, request, &dir.path, &spelling)?.map(|dir| (dir.path.clone(), dir)),
                );
                limits::SPELLINGS.check(next.len())?;
            }
        }
        reached = next.into_values().collect();
    }
    Ok(reached)
}

fn directory(
    reader: &mut ViewReader,
    request: &Glob,
    from: &str,
    below: &str,
) -> Result<Option<Resolved>, Error> {
    match reader.resolve(&format!("{}/", path::join(from, below)), Resolve::start(!request.ignored)) {
        Ok(named) => Ok(Some(named)),
        Err(Error::NotFound { .. } | Error::NotADirectory { .. }) => Ok(None),
        Err(Error::OutsideRoot { .. }) => Err(Error::outside_root(&request.pattern)),
        Err(error) => Err(error),
    }
}
