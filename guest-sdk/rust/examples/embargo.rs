//! A policy that needs logic: a name that starts with a future date is hidden until that day.
//!
//!     transom grep --policy embargo.wasm launch

use std::time::{SystemTime, UNIX_EPOCH};

use transom_guest::EntryKind;
use transom_guest::policy::Verdict;

/// The days from 1970 to a leading `YYYY-MM-DD`.
fn leading_date(name: &str) -> Option<u64> {
    let numbers: Vec<u64> =
        name.get(..10)?.split('-').map(|number| number.parse().ok()).collect::<Option<_>>()?;
    let [year @ 1970..=9999, month @ 1..=12, day @ 1..=31] = numbers[..] else { return None };
    // A year that starts in March ends with its leap day.
    let (year, month) = if month < 3 { (year - 1, month + 9) } else { (year, month - 3) };
    Some(year * 365 + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 + day - 719_469)
}

fn embargo(path: &str, kind: EntryKind) -> Verdict {
    let name = path.rsplit('/').next().unwrap_or(path);
    let today = || SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs() / 86_400;
    if leading_date(name).is_some_and(|date| date > today()) {
        Verdict::Hide
    } else if kind == EntryKind::File && name.contains(".draft.") {
        Verdict::Deny("drafts are not ready to be read".into())
    } else {
        Verdict::Allow
    }
}

transom_guest::export_policy!(embargo);
