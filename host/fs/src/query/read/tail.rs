//! Finds where a file's last lines start.
//!
//! An answer numbers its lines, so every line end before them has to be counted. The index knows how many
//! come before a file's last block, which leaves only that block to count. Any other file is counted in one
//! pass, which keeps no line and so is not stopped by an overlong one. The pass only goes forward, since a
//! compressed or remote file is slow to read in any other order, and it notes places to come back to.

use std::collections::VecDeque;

use crate::fault::Fault;
use crate::text::{Reader, Span, count_line_ends};
use crate::view::Session;

/// The number of the first of the file's last `lines` lines, and a span that holds them, if one is known.
/// The span may start inside an earlier line. `reader` reads the span `from`, or else the whole file.
pub(super) fn start(
    session: &Session,
    mut reader: Reader<'_>,
    from: Option<Span>,
    lines: u64,
) -> Result<(u64, Option<Span>), Fault> {
    let mut number = from.as_ref().map_or(1, |span| span.first_line);
    // A place in decoded text is no place in the file.
    let mut offset = from.map(|span| span.bytes.start).or(reader.text_offset());
    // The offsets of pieces that the tail may yet start in or after, each with the line that it is in.
    let mut places = VecDeque::new();
    let mut has_open_line = false;
    while let piece @ [.., last] = reader.next_piece()? {
        session.cancel().check()?;
        places.pop_back_if(|(_, line)| *line == number);
        places.extend(offset.map(|offset| (offset, number)));
        offset = offset.map(|offset| offset + piece.len() as u64);
        (number, has_open_line) = (number + count_line_ends(piece), *last != b'\n');
        while places.get(1).is_some_and(|(_, line)| *line < number.saturating_sub(lines)) {
            places.pop_front();
        }
    }
    let first = (number + u64::from(has_open_line)).saturating_sub(lines).max(1);
    let place = places.into_iter().rfind(|(_, line)| *line < first).zip(offset);
    Ok((first, place.map(|((start, first_line), end)| Span { bytes: start..end, first_line })))
}
