//! One answer, gathered from as many pages as it takes.

use rquickjs::{Array, Ctx, IntoJs, Object, Result, Value};

use crate::bindings::transom::fs::types::{Page, Paging, Skip, SkipReason};

/// How many paths are named for each reason to skip, as on a single page.
const PATHS_KEPT: usize = 5;

pub(super) struct Answer<'js> {
    pub(super) rows: Array<'js>,
    /// The real location of a listed directory.
    pub(super) path: Option<String>,
    /// The most rows that the script wants, if it said.
    limit: Option<u64>,
    skipped: Vec<Skip>,
    truncated: bool,
    hint: Option<String>,
}

impl<'js> Answer<'js> {
    pub(super) fn new(ctx: &Ctx<'js>, first: &Paging) -> Result<Self> {
        let (rows, limit) = (Array::new(ctx.clone())?, first.limit.filter(|&limit| limit > 0));
        Ok(Self { rows, path: None, limit, skipped: Vec::new(), truncated: false, hint: None })
    }

    /// Takes in a page whose rows have been added. Gives the next page's place, if one is wanted.
    pub(super) fn add_page(&mut self, page: Page) -> Option<Paging> {
        for skip in page.skipped {
            match self.skipped.iter_mut().find(|known| known.reason == skip.reason) {
                Some(known) => {
                    known.count += skip.count;
                    known.paths.extend(skip.paths);
                    known.paths.truncate(PATHS_KEPT);
                }
                None => self.skipped.push(skip),
            }
        }
        self.truncated = page.truncated;
        self.hint = self.hint.take().or(page.hint);
        let wanted = self.limit.map(|limit| limit.saturating_sub(self.rows.len() as u64));
        let cursor = page.next_cursor.filter(|_| wanted != Some(0))?;
        Some(Paging { limit: wanted.or(Some(0)), offset: 0, cursor: Some(cursor) })
    }
}

impl<'js> IntoJs<'js> for Answer<'js> {
    fn into_js(mut self, ctx: &Ctx<'js>) -> Result<Value<'js>> {
        self.skipped.sort_by_key(|skip| skip.reason);
        let answer = Object::new(ctx.clone())?;
        answer.set("rows", self.rows)?;
        answer.set("path", self.path)?;
        answer.set("skipped", self.skipped)?;
        answer.set("truncated", self.truncated)?;
        answer.set("hint", self.hint)?;
        Ok(answer.into_value())
    }
}

impl<'js> IntoJs<'js> for Skip {
    fn into_js(self, ctx: &Ctx<'js>) -> Result<Value<'js>> {
        let reason = match self.reason {
            SkipReason::Binary => "binary",
            SkipReason::Denied => "denied",
            SkipReason::Ignored => "ignored",
            SkipReason::Symlink => "symlink",
            SkipReason::TooLarge => "too-large",
            SkipReason::Unreadable => "unreadable",
            SkipReason::BadName => "bad-name",
            SkipReason::NotUtf8 => "not-utf8",
            SkipReason::Other => "other",
        };
        let skip = Object::new(ctx.clone())?;
        skip.set("reason", reason)?;
        skip.set("count", self.count as f64)?;
        skip.set("paths", self.paths)?;
        Ok(skip.into_value())
    }
}
