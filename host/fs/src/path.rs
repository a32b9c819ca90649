//! Paths relative to the root. Inside the crate the root is the empty string.

use std::cmp::Ordering;

/// Path order: component by component, in bytes.
pub(crate) fn compare(a: &str, b: &str) -> Ordering {
    // A separator sorts before every byte that a name can hold.
    let key = |byte: u8| if byte == b'/' { 0 } else { byte };
    a.bytes().map(key).cmp(b.bytes().map(key))
}

pub(crate) fn join(dir: &str, name: &str) -> String {
    let mut path = String::with_capacity(dir.len() + 1 + name.len());
    set_joined(&mut path, dir, name);
    path
}

/// [`join`] into a buffer that is reused.
pub(crate) fn set_joined(buffer: &mut String, dir: &str, name: &str) {
    buffer.clear();
    buffer.push_str(dir);
    if !dir.is_empty() {
        buffer.push('/');
    }
    buffer.push_str(name);
}

/// The directory and the name.
pub(crate) fn split(path: &str) -> (&str, &str) {
    match memchr::memrchr(b'/', path.as_bytes()) {
        Some(slash) => (&path[..slash], &path[slash + 1..]),
        None => ("", path),
    }
}

/// The names in a path, without empty ones and `.`.
pub(crate) fn names(path: &str) -> impl DoubleEndedIterator<Item = &str> + Clone {
    path.split('/').filter(|name| !matches!(*name, "" | "."))
}

/// Each directory on the way down to `path`, and then the path itself.
pub(crate) fn ancestry(path: &str) -> impl Iterator<Item = &str> {
    let ends = path.match_indices('/').map(|(end, _)| end).chain([path.len()]);
    ends.filter(|&end| end > 0).map(|end| &path[..end])
}

/// What follows the directory `dir` in `path`, if `path` is it or lies under it.
pub(crate) fn strip_dir<'a>(path: &'a str, dir: &str) -> Option<&'a str> {
    if dir.is_empty() {
        return Some(path);
    }
    let rest = path.strip_prefix(dir)?;
    if rest.is_empty() { Some(rest) } else { rest.strip_prefix('/') }
}

/// A path as answers spell it.
pub(crate) fn shown(path: &str) -> String {
    if path.is_empty() { ".".into() } else { path.into() }
}
