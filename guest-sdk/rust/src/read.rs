//! Reading lines of a file. The host gives a long file in pages, which are joined here.

use crate::Result;
use crate::raw::search;
use crate::raw::types::{ReadRequest, ReadResult};
use crate::rows::options;

/// Reads a text file. A byte-order mark selects its encoding.
pub fn read(path: impl Into<String>) -> Read {
    Read(
        ReadRequest { path: path.into(), line: None, limit: Some(0), max_columns: Some(0), encoding: None },
        None,
    )
}

/// A [`read`] to be run.
#[derive(Clone, Debug)]
#[must_use = "it does nothing until `text` or `result`"]
pub struct Read(ReadRequest, Option<u64>);

impl Read {
    options! {
        /// Starts at this line, from 1.
        line(number: u64) => |request| request.line = Some(number);
        /// Reads at most so many lines; 0 is all.
        limit(lines: u64) => |request| request.limit = Some(lines);
        /// Clips each line to so many characters.
        max_columns(characters: u32) => |request| request.max_columns = Some(characters);
        /// Names the encoding, for a file with no byte-order mark.
        encoding(label: impl Into<String>) => |request| request.encoding = Some(label.into());
    }

    /// Starts so many lines before the end, in place of [`Self::line`].
    pub fn tail(self, lines: u64) -> Self {
        Self(self.0, Some(lines))
    }

    /// The lines, with their own line ends.
    pub fn text(self) -> Result<String> {
        self.result().map(|result| result.text)
    }

    /// The lines, with the file's real path and what was lost, clipped or left.
    pub fn result(self) -> Result<ReadResult> {
        let Self(mut request, tail) = self;
        let (first, mut all) = match tail {
            Some(lines) => search::read_tail(&request, lines)?,
            None => (request.line.unwrap_or(1), search::read(&request)?),
        };
        let end = request.limit.filter(|&limit| limit > 0).map(|limit| limit.saturating_add(first));
        while let Some(next) = all.next_line.filter(|&next| Some(next) != end) {
            (request.line, request.limit) = (Some(next), Some(end.map_or(0, |end| end - next)));
            let more = search::read(&request)?;
            all = ReadResult {
                text: all.text + &more.text,
                lossy: all.lossy || more.lossy,
                clipped: all.clipped || more.clipped,
                ..more
            };
        }
        Ok(all)
    }
}
