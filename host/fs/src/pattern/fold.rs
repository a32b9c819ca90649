//! The form in which names and patterns are compared.

use compact_str::CompactString;
use unicode_normalization::UnicodeNormalization;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Folding {
    /// Git's: bytes as stored, and `?` is one byte.
    Bytes,
    /// Git's with `core.ignoreCase`: bytes, with ASCII letters in one case.
    AsciiCaseless,
    /// NFC.
    Composed,
    /// NFC, in one case.
    Caseless,
}

impl Folding {
    pub(crate) fn new(ignore_case: bool) -> Self {
        if ignore_case { Self::Caseless } else { Self::Composed }
    }

    /// Whether a pattern's units are bytes, rather than characters.
    pub(super) fn is_bytewise(self) -> bool {
        matches!(self, Self::Bytes | Self::AsciiCaseless)
    }

    /// Calls `with` on the folded name, which seldom needs a copy.
    #[inline]
    pub(crate) fn with<T>(self, name: &str, with: impl FnOnce(&str) -> T) -> T {
        let unchanged = match self {
            Self::Bytes => true,
            Self::AsciiCaseless => !name.bytes().any(|b| b.is_ascii_uppercase()),
            Self::Composed => name.is_ascii(),
            Self::Caseless => name.bytes().all(|b| b.is_ascii() && !b.is_ascii_uppercase()),
        };
        if unchanged { with(name) } else { with(&self.fold(name)) }
    }

    pub(crate) fn fold(self, name: &str) -> CompactString {
        match self {
            Self::Bytes => name.into(),
            Self::AsciiCaseless => name.to_ascii_lowercase().into(),
            Self::Composed => name.nfc().collect(),
            Self::Caseless if name.is_ascii() => CompactString::from_str_to_lowercase(name),
            Self::Caseless => name.nfc().map(|c| lower(upper(c))).collect(),
        }
    }
}

// A mapping to several characters is left alone, so that `?` counts the same in any case.
fn only(mut mapped: impl ExactSizeIterator<Item = char>, original: char) -> char {
    if mapped.len() == 1 { mapped.next().unwrap_or(original) } else { original }
}

pub(super) fn upper(c: char) -> char {
    only(c.to_uppercase(), c)
}

fn lower(c: char) -> char {
    only(c.to_lowercase(), c)
}
