//! The rows of `ls`, as a tree.

use std::fmt::{self, Display, Formatter, Write};

use foldhash::HashMap;

use super::{DIRECTORY, NO_FILES, Text, shown};
use crate::escape::quoted;
use crate::query::EntryNote;
use crate::{Entry, Kind, Listing, path};

impl Text<'_> {
    /// A row whose directory is on another page is put under that directory's whole path.
    pub(super) fn listing(&self, f: &mut Formatter<'_>, listing: &Listing) -> fmt::Result {
        let mut children: HashMap<&str, Vec<&Entry>> = HashMap::default();
        let entries = self.rows(&listing.entries);
        entries.iter().for_each(|entry| children.entry(path::split(&entry.path).0).or_default().push(entry));
        if entries.is_empty() {
            self.paint(f, DIRECTORY, format_args!("{}/", shown(&listing.path)))?;
            writeln!(f, "\n{NO_FILES}")?;
        }
        for dir in entries.iter().map(|entry| path::split(&entry.path).0) {
            let Some(top) = children.remove(dir) else { continue };
            self.paint(f, DIRECTORY, format_args!("{}/", shown(&path::shown(dir))))?;
            f.write_char('\n')?;
            let mut levels = vec![top.into_iter()];
            while let Some(level) = levels.last_mut() {
                match level.next() {
                    Some(entry) => {
                        self.entry(f, entry, levels.len())?;
                        levels.extend(children.remove(&*entry.path).map(Vec::into_iter));
                    }
                    None => _ = levels.pop(),
                }
            }
        }
        self.footer(f, &listing.page, entries.is_empty())
    }

    fn entry(&self, f: &mut Formatter<'_>, entry: &Entry, depth: usize) -> fmt::Result {
        // Two spaces part a name from its details, so a name that holds two is quoted.
        let apart = |name| if str::contains(name, "  ") { quoted(name).into() } else { shown(name) };
        let name = apart(path::split(&entry.path).1);
        write!(f, "{:1$}", "", 2 * depth)?;
        match entry.kind {
            Kind::Dir => self.paint(f, DIRECTORY, format_args!("{name}/"))?,
            _ => f.write_str(&name)?,
        }
        let note = self.model.and_then(|model| model.notes.get(&entry.path));
        match entry {
            Entry { denied: Some(_), .. } => f.write_str("  (denied)")?,
            _ if note == Some(&EntryNote::Ignored) => f.write_str("  (ignored)")?,
            _ if note == Some(&EntryNote::Empty) => f.write_str("  (empty)")?,
            Entry { size: Some(size), .. } => write!(f, "  {}", Size(*size))?,
            Entry { target: Some(target), .. } => write!(f, "  -> {}", apart(target))?,
            Entry { kind: Kind::Symlink, .. } => f.write_str("  (symlink)")?,
            Entry { kind: Kind::Other, .. } => f.write_str("  (special)")?,
            _ => {}
        }
        f.write_char('\n')
    }
}

struct Size(u64);

impl Display for Size {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match (self.0.max(1).ilog2() / 10).min(4) {
            0 => write!(f, "{} B", self.0),
            power => {
                let unit = ["KiB", "MiB", "GiB", "TiB"][power as usize - 1];
                write!(f, "{:.1} {unit}", self.0 as f64 / (1u64 << (10 * power)) as f64)
            }
        }
    }
}
