//! The lines after a page's rows: where the page stands, and what it left out.

use std::fmt::{self, Formatter};

use super::{Text, Total, shown};
use crate::escape::quoted;
use crate::{Answer, Page, Skip, escaped};

impl Text<'_> {
    pub(super) fn footer(&self, f: &mut Formatter<'_>, page: &Page, is_empty: bool) -> fmt::Result {
        let paging = self.paging(page);
        if !paging.is_empty() {
            writeln!(f, "[Showing results with pagination = {}]", paging.join(", "))?;
        }
        if self.model.is_none() || is_empty {
            page.skipped.iter().try_for_each(|skip| list_skipped(f, skip))?;
        } else if !page.skipped.is_empty() {
            let count = |skip: &Skip| format!("{} {}", skip.count, skip.reason.name());
            writeln!(f, "[Skipped {}]", page.skipped.iter().map(count).collect::<Vec<_>>().join(", "))?;
        }
        page.hint.iter().try_for_each(|hint| writeln!(f, "[Hint: {}]", escaped(hint)))
    }

    fn paging(&self, page: &Page) -> Vec<String> {
        let mut parts = Vec::from_iter(page.applied_limit.map(|limit| format!("limit: {limit}")));
        parts.extend(page.applied_offset.map(|offset| format!("offset: {offset}")));
        if let Some((model, cursor)) = self.model.zip(page.next_cursor.as_ref()) {
            parts.extend(model.total.map(|total| match total {
                Total::Exactly(rows) => format!("total: {rows}"),
                Total::Over(rows) => format!("total: over {rows}"),
            }));
            // A cursor resumes one listing.
            let is_batch = matches!(self.answer, Answer::List(result) if result.listings.len() > 1);
            parts.push(format!("{}cursor: {cursor}", if is_batch { "for this path alone " } else { "" }));
        }
        parts
    }
}

fn list_skipped(f: &mut Formatter<'_>, skip: &Skip) -> fmt::Result {
    let listed =
        |path: &String| if path.contains([',', ']']) { quoted(path) } else { shown(path).into_owned() };
    let paths: Vec<_> = skip.paths.iter().map(listed).collect();
    let more = if skip.count > paths.len() as u64 { ", ..." } else { "" };
    writeln!(f, "[Skipped {} {}: {}{more}]", skip.count, skip.reason.name(), paths.join(", "))
}
