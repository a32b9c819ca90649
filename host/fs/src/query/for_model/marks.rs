//! The lines that mark each page, sheet or slide of an extracted document.
//!
//! People cite a document by its page, so a model is shown the mark above each match, and can read by page.

use foldhash::HashMap;

use crate::{Answer, Error, Grep, Match, Read, View};

const ANY_MARK: &str = r"^\[(page \d+|slide \d+|sheet .*)\]$";
const MARK_STARTS: [&str; 3] = ["[page ", "[slide ", "[sheet "];

/// The marks of each document, in order.
pub(crate) type Marks = HashMap<String, Vec<Match>>;

impl View {
    /// The marks of the documents that the answer has lines of. One that cannot be read again has none.
    pub(super) fn marks_for(&self, answer: &Answer) -> Marks {
        let Answer::Grep(found) = answer else { return Marks::default() };
        let shown = found.extracted.iter().filter(|_| !found.matches().is_empty());
        shown.filter_map(|path| Some((path.clone(), self.marks(path).ok()?))).collect()
    }

    fn marks(&self, path: &str) -> Result<Vec<Match>, Error> {
        // A document that has marks starts with one, so a long log is not searched to its end.
        let top = self.read(&Read { limit: 1, max_columns: 16, ..Read::new(path) })?;
        if !top.extracted || !MARK_STARTS.iter().any(|start| top.text.starts_with(start)) {
            return Ok(Vec::new());
        }
        Ok(self.grep(&Grep { path: path.into(), ..Grep::new(ANY_MARK) })?.matches().to_vec())
    }

    /// Narrows `request` to some pages, slides or sheets, counted from 1, as in `"3"` or `"3-5"`.
    pub fn read_of_pages(&self, request: Read, pages: &str) -> Result<Read, Error> {
        let (first, last) = pages.split_once('-').unwrap_or((pages, pages));
        let (first, last) = match (first.trim().parse::<usize>(), last.trim().parse()) {
            (Ok(first), Ok(last)) if (1..=last).contains(&first) => (first, last),
            _ => {
                return Err(Error::invalid_request("pages", "write one page or a range, as in `3` or `3-5`"));
            }
        };
        // If the file cannot be read, the request itself will say why.
        let Ok(marks) = self.with_audit(|_| {}).marks(&request.path) else { return Ok(request) };
        let Some(start) = marks.get(first - 1) else {
            let why = format!("the file has {} pages; leave it out, or use `line`", marks.len());
            return Err(Error::invalid_request("pages", why));
        };
        let limit = marks.get(last).map_or(0, |next| next.line - start.line);
        Ok(Read { line: start.line, tail: 0, limit, ..request })
    }
}
