//! Cursors. One holds a row's place in its order and nothing else, so any host can resume from it.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;

use crate::{Error, Sort};

/// The order that a place is in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Order {
    Files(Sort),
    Levels,
    /// By path, then by line.
    Symbols,
}

impl Order {
    fn tag(self) -> char {
        match self {
            Self::Files(Sort::Path) => 'p',
            Self::Files(Sort::Modified) => 'm',
            Self::Levels => 'l',
            Self::Symbols => 's',
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct ResumePoint {
    pub(super) path: String,
    /// By time: the file's, in nanoseconds. None sorts last.
    pub(super) modified: Option<i128>,
    /// The line and column of a match, or a definition's line and its place among those of that line.
    pub(super) within: Option<(u64, u32)>,
    /// In a listing, where directories come first.
    pub(super) is_dir: bool,
}

impl ResumePoint {
    pub(super) fn of(path: &str) -> Self {
        Self { path: path.into(), ..Self::default() }
    }

    pub(super) fn encode(&self, order: Order) -> String {
        let modified = self.modified.map(|nanos| nanos.to_string()).unwrap_or_default();
        let within = self.within.map(|(line, column)| format!("{line}:{column}")).unwrap_or_default();
        let kind = if self.is_dir { "d" } else { "" };
        // The closing comma shows up a cursor that was cut short.
        URL_SAFE_NO_PAD.encode(format!("{}{kind},{modified},{within},{},", order.tag(), self.path))
    }

    /// An empty cursor is none.
    pub(super) fn decode(cursor: Option<&str>, offset: u64, order: Order) -> Result<Option<Self>, Error> {
        let Some(cursor) = cursor.filter(|cursor| !cursor.is_empty()) else { return Ok(None) };
        if offset > 0 {
            return Err(Error::invalid_request(
                "cursor",
                "it takes the place of `offset`; give one or the other",
            ));
        }
        let why = "it is not the `next_cursor` of a query of this kind and sort; start again without it";
        Self::parse(cursor, order).map(Some).ok_or_else(|| Error::invalid_request("cursor", why))
    }

    fn parse(cursor: &str, order: Order) -> Option<Self> {
        let text = String::from_utf8(URL_SAFE_NO_PAD.decode(cursor).ok()?).ok()?;
        let mut fields = text.strip_prefix(order.tag())?.strip_suffix(',')?.splitn(4, ',');
        let is_dir = fields.next()? == "d";
        let modified =
            Some(fields.next()?).filter(|nanos| !nanos.is_empty()).map(str::parse).transpose().ok()?;
        let within = match fields.next()?.split_once(':') {
            Some((line, column)) => Some((line.parse().ok()?, column.parse().ok()?)),
            None => None,
        };
        Some(Self { path: fields.next().filter(|path| !path.is_empty())?.into(), modified, within, is_dir })
    }
}
