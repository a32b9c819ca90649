//! A small Bloom filter of names, by which a walk of the index skips entries and whole subtrees unread.
//!
//! It costs 16 bytes for each entry. A glob such as `*.rs` then looks at only a few hundredths of a tree.

use super::wildcard::Wildcard;

/// Patterns past this many are told apart by their endings alone.
const MOST_PATTERNS: usize = 8;

/// The pairs of bytes in some names, in any case, hashed to bits.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct NameFilter {
    /// The last pair of each.
    endings: u64,
    pairs: u64,
}

fn bit([a, b]: [u8; 2]) -> u64 {
    1 << (u32::from_le_bytes([a | 0x20, b | 0x20, 0, 0]).wrapping_mul(0x9e37_79b1) >> 26)
}

fn pairs(text: &[u8]) -> u64 {
    text.array_windows().fold(0, |bits, &pair| bits | bit(pair))
}

impl NameFilter {
    pub(crate) const ANY: Self = Self { endings: u64::MAX, pairs: u64::MAX };

    /// Folding can change the bytes of a name that is not ASCII, so it may hold anything.
    pub(crate) fn of(name: &str) -> Self {
        match name.as_bytes().last_chunk() {
            Some(&last) if name.is_ascii() => Self { endings: bit(last), pairs: pairs(name.as_bytes()) },
            _ => Self::ANY,
        }
    }

    /// A coarser filter of the last name in `path`, which takes only a look at its last two bytes.
    #[inline]
    pub(crate) fn of_ending(path: &str) -> Self {
        match path.as_bytes().last_chunk() {
            Some(&last) if last.is_ascii() => Self { endings: bit(last), ..Self::ANY },
            _ => Self::ANY,
        }
    }

    pub(crate) fn add(&mut self, other: Self) {
        self.endings |= other.endings;
        self.pairs |= other.pairs;
    }
}

/// The bits that a filter must have if some pattern matches one of its names.
#[derive(Clone, Debug, Default)]
pub(crate) struct RequiredPairs {
    /// One of these.
    endings: u64,
    /// All the bits of one of these.
    pairs: Vec<u64>,
}

impl RequiredPairs {
    /// Lets in the names that a pattern's last segment matches.
    pub(super) fn admit(&mut self, last: &Wildcard) {
        self.endings |= last.suffix.last_chunk().map_or(u64::MAX, |&ending| bit(ending));
        let required = last.texts().map(pairs).fold(0, |all, bits| all | bits);
        if self.pairs.len() < MOST_PATTERNS {
            self.pairs.push(required);
        } else {
            self.pairs[0] = 0;
        }
    }

    #[inline]
    pub(crate) fn may_be_in(&self, filter: NameFilter) -> bool {
        self.endings & filter.endings != 0 && self.pairs.iter().any(|required| required & !filter.pairs == 0)
    }
}
