//! Collects one page of rows, with the skips that come before its last.

use std::cmp::Ordering;
use std::ops::ControlFlow;
use std::time::Instant;

use super::cursor::{Order, ResumePoint};
use super::or_unlimited;
use crate::answer::SKIP_PATHS;
use crate::escape::quoted;
use crate::view::Session;
use crate::{Error, ExtractError, Page, QueryCharge, Skip, SkipReason, path};

/// What a row costs against the byte budget besides its text.
pub(super) const ROW_BYTES: usize = 64;
/// What the allocator adds to a row's text.
const ALLOCATION_BYTES: usize = 24;
/// The query is charged in steps, so that most rows touch nothing that its threads share.
const CHARGE_STEP: usize = 16 << 10;

#[derive(Default)]
struct Skips(Vec<Skip>);

impl Skips {
    fn add(&mut self, reason: SkipReason, count: u64, paths: impl IntoIterator<Item = String>) {
        let at = self.0.binary_search_by_key(&reason, |skip| skip.reason).unwrap_or_else(|at| {
            self.0.insert(at, Skip { reason, count: 0, paths: Vec::new() });
            at
        });
        let skip = &mut self.0[at];
        skip.count += count;
        for path in paths {
            let place = skip.paths.iter().rposition(|kept| path::compare(kept, &path) != Ordering::Greater);
            let place = place.map_or(0, |before| before + 1);
            if place < SKIP_PATHS {
                skip.paths.truncate(SKIP_PATHS - 1);
                skip.paths.insert(place, path);
            }
        }
    }
}

pub(super) struct Pager<R> {
    pub(super) rows: Vec<R>,
    /// The bytes that the page may still take.
    pub(super) room: usize,
    limit: usize,
    offset: u64,
    passed: u64,
    is_resumed: bool,
    truncated: bool,
    skips: Skips,
    /// Skips since the last row. If the page is cut there, they belong to the next.
    pending: Skips,
    /// Why documents were skipped, for the first few. Those from `kept_causes` on are pending.
    causes: Vec<(String, ExtractError)>,
    kept_causes: usize,
    charge: QueryCharge,
    rows_bytes: usize,
}

impl<R> Pager<R> {
    pub(super) fn new(session: &Session, limit: u64, offset: u64, is_resumed: bool, room: usize) -> Self {
        let (skips, pending) = Default::default();
        Self {
            rows: Vec::new(),
            room,
            limit: or_unlimited(limit),
            offset,
            passed: 0,
            is_resumed,
            truncated: false,
            skips,
            pending,
            causes: Vec::new(),
            kept_causes: 0,
            charge: session.charge(),
            rows_bytes: 0,
        }
    }

    /// Breaks at the first row that does not fit. A page always takes one, so that paging advances.
    #[inline]
    pub(super) fn push(&mut self, row: R, text_bytes: usize) -> Result<ControlFlow<()>, Error> {
        let bytes = text_bytes + ROW_BYTES;
        if self.passed < self.offset {
            self.passed += 1;
        } else if self.rows.len() == self.limit || (bytes > self.room && !self.rows.is_empty()) {
            self.truncated = true;
            return Ok(ControlFlow::Break(()));
        } else {
            self.room = self.room.saturating_sub(bytes);
            self.rows_bytes += text_bytes + size_of::<R>() + ALLOCATION_BYTES;
            self.charge.grow_to(self.rows_bytes.next_multiple_of(CHARGE_STEP))?;
            self.rows.push(row);
        }
        if !self.pending.0.is_empty() {
            self.keep_pending();
        }
        Ok(ControlFlow::Continue(()))
    }

    /// About what the rows so far take in memory.
    pub(super) fn rows_bytes(&self) -> usize {
        self.rows_bytes
    }

    pub(super) fn skip(&mut self, reason: SkipReason, path: String) -> ControlFlow<()> {
        self.skip_many(reason, path, 1)
    }

    /// `path` may be that of a directory which holds them, once the page has all the paths that it can name.
    pub(super) fn skip_many(&mut self, reason: SkipReason, path: String, count: u64) -> ControlFlow<()> {
        self.pending.add(reason, count, [path]);
        ControlFlow::Continue(())
    }

    /// Notes why the document that was just [skipped](Self::skip) gave no text, which its reason is too coarse to say.
    pub(super) fn explain_skip(&mut self, path: String, cause: ExtractError) -> ControlFlow<()> {
        // One more than is shown tells that there were more.
        if self.causes.len() <= SKIP_PATHS {
            self.causes.push((path, cause.without_detail()));
        }
        ControlFlow::Continue(())
    }

    fn causes_hint(&self) -> Option<String> {
        let named = self.causes[..self.kept_causes.min(SKIP_PATHS)].iter();
        let mut parts: Vec<_> =
            named.map(|(path, cause)| format!("{} was skipped, as {cause}", quoted(path))).collect();
        parts.extend(
            (self.kept_causes > SKIP_PATHS).then(|| "`read` gives the cause for other documents".into()),
        );
        (!parts.is_empty()).then(|| parts.join("; "))
    }

    fn keep_pending(&mut self) {
        self.kept_causes = self.causes.len();
        self.pending.0.drain(..).for_each(|skip| self.skips.add(skip.reason, skip.count, skip.paths));
    }

    /// Whether the whole answer has no row, not merely this page.
    pub(super) fn found_nothing(&self) -> bool {
        self.rows.is_empty() && self.passed == 0 && !self.is_resumed
    }

    pub(super) fn finish(
        mut self,
        started: Instant,
        order: Order,
        place: impl FnOnce(&R) -> ResumePoint,
    ) -> (Vec<R>, Page) {
        if !self.truncated {
            self.keep_pending();
        }
        let count = self.truncated.then_some(self.rows.len() as u64);
        let page = Page {
            truncated: self.truncated,
            applied_limit: count,
            applied_offset: Some(self.offset).filter(|&offset| offset > 0),
            next_cursor: self.rows.last().filter(|_| self.truncated).map(|last| place(last).encode(order)),
            next_offset: count.filter(|_| !self.is_resumed).map(|count| self.offset + count),
            duration_ms: started.elapsed().as_nanos() as f64 / 1e6,
            hint: self.causes_hint(),
            skipped: self.skips.0,
        };
        (self.rows, page)
    }
}
