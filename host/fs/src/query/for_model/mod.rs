//! A query answered for a model: as text that fills its room, or as an image.
//!
//! Text cannot simply be cut to fit, since its cursor would then skip rows. So a page is asked for with
//! room to spare. If its text is too long, we find how many of its rows fit, and ask for exactly those.

mod image;
mod marks;

use std::time::Duration;

pub use image::Image;
pub(crate) use marks::Marks;

use super::list::{self, Annotate, EntryNotes};
use super::near_miss::Wanted;
use super::read;
use crate::render::{ForModel, Total};
use crate::{Answer, Error, Grep, Kind, OutputMode, Request, View};

/// A row counts against a page's budget with its path and its overhead, which its text is without.
const BUDGET_PER_BYTE_OF_TEXT: usize = 16;
/// How often a page is asked for. The second fits unless its cursor is longer or the files have changed.
const TRIES: usize = 4;
/// Room for the footer that a page gains by being cut.
const FOOTER_BYTES: usize = 200;
/// A total is given only if it can be counted in this time.
const COUNTING_TIME: Duration = Duration::from_millis(100);
const MOST_COUNTED_ROWS: u64 = 5000;

/// What a model is given for one query.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ModelAnswer {
    /// The rows and their footer, or a line that describes the image.
    pub text: String,
    /// The file, if `read` named a picture.
    pub image: Option<Image>,
}

enum Found {
    Rows(Answer, EntryNotes),
    Image(Image),
}

impl View {
    /// Answers a request in about `most_bytes` of text. The text is longer only if one row of each page is.
    ///
    /// A `grep` of one file gives its lines unless it asks otherwise, and a cursor overrides an offset.
    pub fn answer_for_model(&self, mut request: Request, most_bytes: usize) -> Result<ModelAnswer, Error> {
        let factor = if matches!(request, Request::Read(_)) { 1 } else { BUDGET_PER_BYTE_OF_TEXT };
        // However often it is asked, it is one query, which is logged once.
        let unlogged = self.with_audit(|_| {});
        unlogged.fill_in_what_was_meant(&mut request);
        let [first, again] =
            [self, &unlogged].map(|view| view.with_page_bytes(most_bytes.saturating_mul(factor)));
        let (mut text, mut total, mut marks) = (String::new(), None, Marks::default());
        for tried in 0..TRIES {
            let (answer, notes) = match if tried == 0 { &first } else { &again }.find(&request)? {
                Found::Rows(answer, notes) => (answer, notes),
                Found::Image(image) => return Ok(ModelAnswer { text: image.caption(), image: Some(image) }),
            };
            if tried == 0 {
                (total, marks) = (unlogged.total(&request, &answer), unlogged.marks_for(&answer));
            }
            let write = |most_rows| {
                answer.text_for_model(ForModel { most_rows, total, notes: &notes, marks: &marks })
            };
            text = write(usize::MAX);
            let rows = longest_page(&answer);
            if text.len() <= most_bytes || rows <= 1 {
                break;
            }
            let fewer = Vec::from_iter(2..rows);
            let fitting = 1 + fewer.partition_point(|&rows| write(rows).len() + FOOTER_BYTES <= most_bytes);
            *paging(&mut request).limit = fitting as u64;
        }
        Ok(ModelAnswer { text, image: None })
    }

    fn fill_in_what_was_meant(&self, request: &mut Request) {
        if let Paging { is_resumed: true, offset: Some(offset), .. } = paging(request) {
            *offset = 0;
        }
        if let Request::Grep(grep @ Grep { output_mode: None, .. }) = request
            && let [path] = grep.named_paths()
        {
            let found = self.with_files(|files| files.metadata(path, true));
            grep.output_mode =
                found.is_ok_and(|found| found.kind == Kind::File).then_some(OutputMode::Content);
        }
    }

    fn find(&self, request: &Request) -> Result<Found, Error> {
        let (room, mut notes) = (self.page_bytes(), EntryNotes::default());
        let answer = match request {
            Request::List(asked) => {
                // Hooks and providers are the embedder's code, and may be slow.
                let annotate = Annotate { notes: &mut notes, looks_deeper: !self.has_hooks() };
                let query = |session: &_, started| {
                    list::list(session, asked, Some(annotate), room, started).map(Answer::List)
                };
                self.run(|| Some(request.clone()), self.offering(Wanted::FilesOrDirs, query), Answer::pages)?
            }
            Request::Read(asked) => {
                let query = |session: &_, _| match read::read(session, asked, room) {
                    Err(binary @ Error::NotText { .. }) => {
                        image::read(session, &asked.path)?.map(Found::Image).ok_or(binary)
                    }
                    lines => Ok(Found::Rows(Answer::Read(lines?), notes)),
                };
                return self.run(
                    || Some(request.clone()),
                    self.offering(Wanted::Files, query),
                    |_| Vec::new(),
                );
            }
            other => self.answer(other)?,
        };
        Ok(Found::Rows(answer, notes))
    }

    /// How many rows the whole answer has, if that is known or quick to count.
    fn total(&self, request: &Request, answer: &Answer) -> Option<Total> {
        let quickly = self.with_cancel(self.cancel().clone().with_timeout(COUNTING_TIME));
        let mut request = request.clone();
        if let (Request::Read(read), Answer::Read(result)) = (&mut request, answer) {
            (read.line, read.tail) = (u64::MAX, 0);
            let count = || if self.has_hooks() { None } else { quickly.read(read).ok()?.total_lines };
            return result.total_lines.or_else(count).map(Total::Exactly);
        }
        let of = |answer: &Answer| {
            let [page] = answer.pages()[..] else { return None };
            let rows = page.applied_offset.unwrap_or(0) + longest_page(answer) as u64;
            Some(if page.truncated { Total::Over(rows) } else { Total::Exactly(rows) })
        };
        let Paging { limit, is_resumed: false, .. } = paging(&mut request) else { return None };
        *limit = MOST_COUNTED_ROWS;
        if let Request::Grep(grep) = &mut request {
            (grep.output_mode, grep.max_columns) = (Some(grep.mode()), 1);
            (grep.before, grep.after) = (Some(0), Some(0));
        }
        match of(answer)? {
            Total::Over(_) if self.has_hooks() => None,
            shown @ Total::Over(_) if longest_page(answer) as u64 >= MOST_COUNTED_ROWS => Some(shown),
            Total::Over(_) => match quickly.find(&request).ok()? {
                Found::Rows(counted, _) => of(&counted),
                Found::Image(_) => None,
            },
            exactly => Some(exactly),
        }
    }
}

struct Paging<'a> {
    limit: &'a mut u64,
    offset: Option<&'a mut u64>,
    is_resumed: bool,
}

fn paging(request: &mut Request) -> Paging<'_> {
    let (limit, offset, cursor) = match request {
        Request::Glob(glob) => (&mut glob.limit, Some(&mut glob.offset), glob.cursor.as_ref()),
        Request::Grep(grep) => (&mut grep.limit, Some(&mut grep.offset), grep.cursor.as_ref()),
        Request::List(list) => (&mut list.limit, Some(&mut list.offset), list.cursor.as_ref()),
        Request::Outline(outline) => (&mut outline.limit, Some(&mut outline.offset), outline.cursor.as_ref()),
        Request::Read(read) => (&mut read.limit, None, None),
    };
    Paging { limit, offset, is_resumed: cursor.is_some_and(|cursor| !cursor.is_empty()) }
}

/// The most rows, or lines, that one page of the answer has.
fn longest_page(answer: &Answer) -> usize {
    match answer {
        Answer::Glob(result) => result.filenames.len(),
        Answer::Grep(result) => result.rows.len(),
        Answer::List(result) => {
            result.listings.iter().map(|listing| listing.entries.len()).max().unwrap_or(0)
        }
        Answer::Outline(result) => result.symbols.len(),
        Answer::Read(result) => result.text.lines().count(),
    }
}
