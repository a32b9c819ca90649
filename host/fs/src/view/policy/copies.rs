//! The names that editors, file managers and people give to a copy of a file.
//!
//! A copy of a secret is as secret as the original, so the defaults undo these marks and look at the
//! name again. Every entry of a walk comes through here, so a plain name costs only a few comparisons.

/// A copy of a copy has several marks, as in `.pgpass.old.1~`.
const MOST_MARKS: usize = 4;
const SEPARATORS: [char; 5] = ['.', '-', '_', ' ', '~'];

/// Whether `is_secret` holds for a name, or for one that it may be a copy of. The name is in lower case.
pub(super) fn find_original<T>(name: &str, is_secret: &impl Fn(&str) -> Option<T>) -> Option<T> {
    search(name, is_secret, MOST_MARKS)
}

fn search<T>(name: &str, is_secret: &impl Fn(&str) -> Option<T>, marks_left: usize) -> Option<T> {
    if let found @ Some(_) = is_secret(name) {
        return found;
    }
    let marks_left = marks_left.checked_sub(1)?;
    let again = |original: &str| search(original, is_secret, marks_left);
    if let Some(original) = without_mark(name) {
        // Vim and Kate also put a dot before the name of a file that has none.
        return again(original).or_else(|| again(original.strip_prefix('.')?));
    }
    // File managers put their mark before the extension, as in `kaggle (1).json`.
    let (stem, extension) = name.split_at(name.bytes().rposition(|byte| byte == b'.')?);
    again(&[without_mark(stem)?, extension].concat())
}

/// The name without its last mark, if it has one.
fn without_mark(name: &str) -> Option<&str> {
    let unmarked = match name.as_bytes() {
        [b'#', _, .., b'#'] => &name[1..name.len() - 1],
        [b'.', b'#', ..] => &name[2..],
        [.., b'~'] => &name[..name.len() - 1],
        [.., b')'] => name[..name.rfind('(')?].trim_end(),
        [.., b'_'] => &name[..name.rfind("___jb_")?],
        [b'c', b'o', b'p', b'y', b' ', b'o', b'f', b' ', ..] => &name[8..],
        bytes => {
            let is_separator = |byte: &u8| matches!(byte, b'.' | b'-' | b'_' | b' ' | b'~');
            let (rest, word) = name.split_at(bytes.iter().rposition(is_separator)? + 1);
            let is_mark =
                is_number(word) || is_copy_word(word.trim_end_matches(|c: char| c.is_ascii_digit()));
            let unmarked = is_mark.then(|| rest.trim_end_matches(SEPARATORS))?;
            if is_number(word) { without_numbers(unmarked) } else { unmarked }
        }
    };
    Some(unmarked).filter(|unmarked| !unmarked.is_empty())
}

/// A date and a time are one mark, however many numbers they have.
fn without_numbers(mut name: &str) -> &str {
    while let Some((rest, _)) = name.rsplit_once(SEPARATORS).filter(|(_, word)| is_number(word)) {
        name = rest.trim_end_matches(SEPARATORS);
    }
    name
}

/// Digits, with the letters and colons that a time may have.
fn is_number(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_digit())
        && word.bytes().all(|byte| matches!(byte, b'0'..=b':' | b't' | b'z'))
}

/// A number or a date alone is a mark too, and comes here as the empty word.
fn is_copy_word(word: &str) -> bool {
    matches!(
        word,
        "" | "bak" | "backup" | "bk" | "bkp" | "copy" | "old" | "new" | "orig" | "original" | "prev" | "previous"
            | "save" | "saved" | "tmp" | "temp" | "disabled" | "rej" | "rpmsave"
            // The swap and undo files of Vim and Kate.
            | "swp" | "swo" | "swn" | "un" | "kate"
            // Compressed copies.
            | "gz" | "bz" | "xz" | "zst" | "tar" | "tgz" | "zip"
    )
}
