//! Compiles a request's globs and file types into the filters that a walk applies.
//!
//! A request's globs are relative to its `path`, and a walk's are relative to the root, so each is moved
//! under that directory here. This module also words the hints for a glob that selected nothing.

use crate::escape::quoted;
use crate::pattern::{Expansion, FileTypes, Folding, Glob, PatternSet};
use crate::{Error, limits, path};

/// Compiles globs that are relative to the directory `base`.
pub(super) fn globs<'a>(
    patterns: impl Iterator<Item = &'a str>,
    base: &str,
    folding: Folding,
) -> Result<PatternSet, Error> {
    globs_via(patterns, base, folding, ("", ""), &mut Expansion::default())
}

/// As [`globs`], where the directory `spelled` leads through a link to `real`.
pub(super) fn globs_via<'a>(
    patterns: impl Iterator<Item = &'a str>,
    base: &str,
    folding: Folding,
    (spelled, real): (&str, &str),
    budget: &mut Expansion,
) -> Result<PatternSet, Error> {
    let (mut set, spelled) = (PatternSet::new(folding), folding.fold(spelled));
    for (pattern, count) in patterns.zip(1..) {
        limits::LIST_ITEMS.check(count)?;
        if pattern.starts_with('!') {
            let why = r"nothing is negated here; write `\!` for the character";
            return Err(Error::invalid_pattern(pattern, Some(0), why));
        }
        let glob = Glob::parse(pattern)?;
        let dir = folding.fold(&glob.leading_from(base)?);
        let via_link = path::strip_dir(&dir, &spelled).filter(|_| glob.anchored);
        let dir = via_link.map_or_else(|| dir.to_string(), |rest| path::join(real, rest));
        glob.add_to(&mut set, &dir, false, budget)?;
    }
    Ok(set)
}

/// The file types with these names, which the request has in `field`. None if there are no names.
pub(super) fn types(field: &str, names: &[String]) -> Result<Option<FileTypes>, Error> {
    if names.is_empty() {
        return Ok(None);
    }
    limits::LIST_ITEMS.check(names.len())?;
    if let Some(unknown) = names.iter().find(|name| !FileTypes::exists(name)) {
        let extension = format!("*.{:.40}", unknown.trim_start_matches(['*', '.']));
        let advice = match FileTypes::name_with_glob(&extension) {
            Some(known) => format!("`{known}` covers `{extension}`"),
            None if unknown.contains([',', ' ', '|']) => "give several types as a list".into(),
            None => format!("use the glob `{extension}`"),
        };
        return Err(Error::invalid_request(
            field,
            format!("`{unknown:.40}` is not one of ripgrep's types; {advice}"),
        ));
    }
    FileTypes::new(names).map(Some)
}

/// The hint for a glob that matched nothing, if it looks like a slip or like another dialect.
pub(super) fn likely_slip(pattern: &str) -> Option<String> {
    let mut segments = pattern.split('/');
    let slips = [
        (["!(", "@(", "+(", "|"].iter().any(|mark| pattern.contains(mark)), "write `{a,b}` for alternatives"),
        (pattern.starts_with('!'), "a leading `!` does not negate here; use `exclude`"),
        (pattern.starts_with("[\""), "this is one pattern, not a list; write `{a,b}` for alternatives"),
        (
            pattern.contains(',') && !pattern.contains('{'),
            "`,` parts alternatives only in braces: `*.{js,ts}`",
        ),
        (
            pattern != pattern.trim() || pattern.contains(", ") || pattern.contains(" *"),
            "a space in a glob is part of the name",
        ),
        (pattern.contains('\\') && !pattern.contains('/'), r"`\` escapes a character; `/` parts directories"),
        (
            pattern.contains('/') && segments.any(|name| name.contains("**") && name != "**"),
            "`**` crosses directories only as a whole segment: `src/**/*.rs`",
        ),
    ];
    slips.into_iter().find_map(|(applies, hint)| applies.then(|| hint.into()))
}

/// The hint for a glob that was written from the root though it is relative to `base`.
pub(super) fn repeats_path(pattern: &str, base: &str) -> Option<String> {
    let spelled = pattern.trim_start_matches("./");
    let repeated = [base, path::split(base).1].into_iter().filter(|dir| !dir.is_empty());
    let rest = repeated.filter_map(|dir| path::strip_dir(spelled, dir)).find(|rest| !rest.is_empty())?;
    let rest = if rest.contains('/') { rest.into() } else { format!("./{rest}") };
    Some(format!("the pattern repeats `path`, which it is relative to; try {}", quoted(&rest)))
}
