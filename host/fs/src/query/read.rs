//! `read`: lines of one file.

use std::borrow::Cow;

use super::or_unlimited;
use crate::text::{self, Buffer, Reader, TextError, clip, line_from, skip_lines, split_line_end};
use crate::view::{Resolve, Session};
use crate::{Error, Read, ReadResult, limits};

pub(super) fn read(session: &Session, request: &Read, room: usize) -> Result<ReadResult, Error> {
    if request.line == 0 {
        return Err(Error::invalid_request("line", "lines count from 1"));
    }
    let encoding = text::encoding(request.encoding.as_deref())?;
    let mut view = session.reader();
    let resolved = view.resolve(&request.path, Resolve::ENTRY)?;
    let path = &resolved.path;
    let fail = |error| match error {
        TextError::Binary => Error::NotText { path: path.clone() },
        TextError::TooLarge => limits::LINE_BYTES.exceeded(),
        TextError::Fault(fault) => fault.at(path),
    };
    let file = view.open(resolved.file()?).map_err(|fault| fault.at(path))?;

    let mut buffer = Buffer::charged_to(session.charge());
    let (mut reader, mut number) = match file.span_to_end(request.line).filter(|_| encoding.is_none()) {
        Some(span) => (Reader::part(&file, &mut buffer, span.bytes), span.first_line),
        None => (Reader::whole(&file, &mut buffer, encoding).map_err(fail)?, 1),
    };

    let mut charge = session.charge();
    let mut result = ReadResult { path: path.clone(), ..ReadResult::default() };
    let (mut left, max_columns) = (or_unlimited(request.limit), or_unlimited(request.max_columns));
    while !result.truncated {
        session.cancel().check()?;
        charge.grow_to(result.text.capacity())?;
        let lines = match reader.next() {
            Ok(Some(window)) => window.lines(),
            Ok(None) => break,
            // The lines before it are still an answer, and the next page names the limit.
            Err(TextError::TooLarge) if number > request.line => {
                result.truncated = true;
                break;
            }
            Err(error) => return Err(fail(error)),
        };
        let (mut at, passed) = skip_lines(lines, request.line.saturating_sub(number));
        number += passed + u64::from(at == lines.len() && !lines.ends_with(b"\n"));
        let plain = simdutf8::basic::from_utf8(lines).ok();
        while at < lines.len() {
            let line = line_from(lines, at);
            let (content, line_end) = split_line_end(&lines[line.clone()]);
            let whole =
                plain.map_or_else(|| text::decode(content), |plain| plain[at..at + content.len()].into());
            let shown = clip(&whole, max_columns);
            result.truncated = left == 0
                || (number > request.line && result.text.len() + shown.len() + line_end.len() > room);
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
