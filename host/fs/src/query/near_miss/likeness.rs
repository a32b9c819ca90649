//! How like an entry is to a path that named nothing. This module only compares text.

use std::borrow::Cow;
use std::cmp::Reverse;

use unicode_normalization::UnicodeNormalization;

use crate::path;

/// Only so many of a path's last names are compared, which bounds the work for each entry.
const MOST_NAMES: usize = 32;
/// No store has a longer name.
const NAME_BYTES: usize = 1024;

/// How an entry resembles the path, from the most alike to the least.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Likeness {
    /// It is that path, spelled as it is stored.
    SamePath,
    OtherExtension,
    SameNameElsewhere,
    OtherExtensionElsewhere,
    /// It is in the same directory, and its name is a letter or two away.
    Typo,
}

/// A path that named nothing, with what does not belong in a path taken off and each name [folded](fold).
pub(super) struct Sought {
    pub(super) dirs: Vec<String>,
    name: String,
    /// The name with any line number still on it, in case that is part of it, as in `at 12:30`.
    whole_name: String,
}

impl Sought {
    /// None if the path has no name in it.
    pub(super) fn new(asked: &str) -> Option<Self> {
        let is_stray = |found: char| found.is_whitespace() || "\"'`‘’“”<>,;".contains(found);
        let bare = asked.trim_matches(is_stray).trim_start_matches('@');
        // Shells and URLs each have their own way to write a space.
        let spelled = bare.replace("\\ ", " ").replace("%20", " ").replace('\\', "/");
        let mut dirs = Vec::new();
        for name in path::names(&spelled) {
            if name == ".." { _ = dirs.pop() } else { dirs.push(name) }
        }
        let last = dirs.pop().filter(|name| name.len() <= NAME_BYTES)?;
        let name = fold(without_position(last).trim_end_matches(is_stray)).into_owned();
        let dirs = dirs[dirs.len().saturating_sub(MOST_NAMES)..].iter().map(|dir| fold(dir).into()).collect();
        (!name.is_empty()).then(|| Self { dirs, name, whole_name: fold(last).into() })
    }

    /// `is_in_place` says that the entry's directory may be the one that the path meant.
    pub(super) fn likeness(&self, name: &str, is_in_place: bool) -> Option<Likeness> {
        // Most names are ASCII and start with another letter, which spares folding them.
        let starts = name.bytes().zip(self.name.bytes()).next();
        if !is_in_place
            && starts.is_some_and(|(a, b)| a.is_ascii_alphanumeric() && !a.eq_ignore_ascii_case(&b))
        {
            return None;
        }
        let name = fold(name);
        let is_same = name == self.name || name == self.whole_name;
        match (is_same, stem(&name) == stem(&self.name), is_in_place) {
            (true, _, true) => Some(Likeness::SamePath),
            (true, _, false) => Some(Likeness::SameNameElsewhere),
            (_, true, true) => Some(Likeness::OtherExtension),
            (_, true, false) => Some(Likeness::OtherExtensionElsewhere),
            (_, _, true) => is_typo(&name, &self.name).then_some(Likeness::Typo),
            _ => None,
        }
    }

    /// Orders entries that are equally alike. The least has the most of the path's directories in its own,
    /// then the most at its start, then the most at its end, and then the fewest others.
    pub(super) fn distance(&self, dir: &str) -> Distance {
        let own: Vec<_> = path::names(dir).map(fold).collect();
        let shared = self.dirs.iter().filter(|dir| own.iter().any(|own| own == *dir)).count();
        let leading = own.iter().zip(&self.dirs).take_while(|(a, b)| a == b).count();
        let trailing = own.iter().rev().zip(self.dirs.iter().rev()).take_while(|(a, b)| a == b).count();
        (Reverse([shared, leading, trailing]), own.len())
    }
}

pub(super) type Distance = (Reverse<[usize; 3]>, usize);

/// A name less what people cannot see or type: its case, its normal form, the kind of a space, a dash or a
/// quote, characters of no width, and blanks at its ends.
pub(super) fn fold(name: &str) -> Cow<'_, str> {
    if name.is_ascii() && !name.contains(char::is_uppercase) {
        return name.trim().into();
    }
    let plain = name.nfkc().flat_map(char::to_lowercase).filter_map(|found| match found {
        '‘' | '’' => Some('\''),
        '“' | '”' => Some('"'),
        '\u{2010}'..='\u{2015}' => Some('-'),
        '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{feff}' => None,
        other => Some(other),
    });
    plain.collect::<String>().trim().to_owned().into()
}

/// A name less the place in the file that compilers, test runners and links put after it: `:12`, `:12:5`,
/// `:12-20`, `(12,5)`, `#L12` or `::test_name`.
fn without_position(name: &str) -> &str {
    let starts_position = |&(at, mark): &(usize, &str)| {
        let rest = &name[at + 1..];
        let starts_with_digit = |text: &str| text.starts_with(|next: char| next.is_ascii_digit());
        match mark {
            _ if at == 0 => false,
            ":" | "#" => {
                rest.is_empty() || rest.starts_with(':') || starts_with_digit(rest.trim_start_matches('L'))
            }
            _ => starts_with_digit(rest) && rest.ends_with(')'),
        }
    };
    name.match_indices([':', '#', '(']).find(starts_position).map_or(name, |(at, _)| &name[..at])
}

/// A name less its last extension. A leading dot starts none.
fn stem(name: &str) -> &str {
    name.rsplit_once('.').map(|(stem, _)| stem).filter(|stem| !stem.is_empty()).unwrap_or(name)
}

/// Short names are all a letter or two apart, so a longer stem may differ by more.
fn is_typo(name: &str, sought: &str) -> bool {
    let most = match stem(sought).len() {
        ..3 => 0,
        3..8 => 1,
        _ => 2,
    };
    name.len().abs_diff(sought.len()) <= most
        && sought.len() <= 100
        && strsim::osa_distance(name, sought) <= most
}
