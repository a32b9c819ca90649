//! `read`: lines of one file.

mod tail;

use std::borrow::Cow;

use super::or_unlimited;
use crate::fault::Fault;
use crate::text::{self, Buffer, Reader, TextError, clip, line_from, skip_lines, split_line_end};
use crate::view::{Resolve, Session};
use crate::{Error, Read, ReadResult, limits};

const LONE_CRS: &str = "the file's lines end in a lone CR, so it counts as one line; in a Python script, \
                        read(path).splitlines() parts them";

pub(super) fn read(session: &Session, request: &Read, room: usize) -> Result<ReadResult, Error> {
    if request.line == 0 {
        return Err(Error::invalid_request("line", "lines count from 1"));
    }
    if request.line > 1 && request.tail > 0 {
        return Err(Error::invalid_request("tail", "it takes the place of `line`; give one or the other"));
    }
    let encoding = text::encoding(request.encoding.as_deref())?;
    let mut view = session.reader();
    let resolved = view.resolve(&request.path, Resolve::ENTRY)?;
    let path = &resolved.path;
    let file = view.open_text(resolved.file()?).map_err(|fault| fault.at(path))?;
    let fail = |error| match error {
        TextError::Binary => text::not_text(&file, path),
        TextError::TooLarge => limits::LINE_BYTES.exceeded(),
        TextError::Fault(fault) => fault.at(path),
    };
    let known_span = |line| file.span_to_end(line).filter(|_| encoding.is_none());
    let from_top = |buffer| match request.encoding {
        Some(_) => Reader::whole_as_text(&file, buffer, encoding),
        None => Reader::whole(&file, buffer, encoding),
    };

    let (mut buffer, mut counting) =
        (Buffer::charged_to(session.charge()), Buffer::charged_to(session.charge()));
    let (first_line, span) = match request.tail {
        0 => (request.line, known_span(request.line)),
        lines => {
            let (reader, from) = match known_span(u64::MAX) {
                Some(last) => (Reader::part(&file, &mut counting, last.bytes.clone()), Some(last)),
                None => (from_top(&mut counting).map_err(fail)?, None),
            };
            let (line, span) = tail::start(session, reader, from, lines).map_err(|fault| fault.at(path))?;
            (line, span.or_else(|| known_span(line)))
        }
    };
    let (mut reader, mut number) = match span {
        Some(span) => (Reader::part(&file, &mut buffer, span.bytes), span.first_line),
        None => (from_top(&mut buffer).map_err(fail)?, 1),
    };

    let mut charge = session.charge();
    let mut result = ReadResult {
        path: path.clone(),
        first_line,
        extracted: file.is_extracted(),
        ..ReadResult::default()
    };
    let (mut left, max_columns) = (or_unlimited(request.limit), or_unlimited(request.max_columns));
    while !result.truncated {
        session.cancel().check()?;
        charge.grow_to(result.text.capacity())?;
        let lines = match reader.next() {
            Ok(Some(window)) => window.lines(),
            Ok(None) => break,
            // The lines before it are still an answer, and the next page names the limit or the damage.
            Err(TextError::TooLarge | TextError::Fault(Fault::NotExtracted(_))) if number > first_line => {
                result.truncated = true;
                break;
            }
            Err(error) => return Err(fail(error)),
        };
        // A window with no line end is the file's last.
        if number == 1 && memchr::memchr(b'\n', lines).is_none() && lines.trim_ascii_end().contains(&b'\r') {
            result.hint = Some(LONE_CRS.into());
        }
        let (mut at, passed) = skip_lines(lines, first_line.saturating_sub(number));
        number += passed + u64::from(at == lines.len() && !lines.ends_with(b"\n"));
        let plain = simdutf8::basic::from_utf8(lines).ok();
        while at < lines.len() {
            let line = line_from(lines, at);
            let (content, line_end) = split_line_end(&lines[line.clone()]);
            let whole =
                plain.map_or_else(|| text::decode(content), |plain| plain[at..at + content.len()].into());
            let shown = clip(&whole, max_columns);
            result.truncated =
                left == 0 || (number > first_line && result.text.len() + shown.len() + line_end.len() > room);
            if result.truncated {
                break;
            }
            result.clipped |= shown.len() < whole.len();
            result.lossy |= text::is_lossy(matches!(whole, Cow::Owned(_)), shown);
            result.text.extend([shown, line_end]);
            (at, number, left) = (line.end, number + 1, left - 1);
        }
    }
    result.next_line = result.truncated.then_some(number);
    result.total_lines = (!result.truncated).then_some(number - 1);
    Ok(result)
}
