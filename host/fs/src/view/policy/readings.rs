//! What the writer of a loosely typed rule plainly meant.
//!
//! People write `*.csv, *.db` for two rules, put a comment after a rule, or use a backslash for a slash.
//! Taken as a glob, each of those is valid and matches nothing, so the secret stays visible. A rule that
//! hides or denies therefore covers its *readings* too: the rule is rewritten one step at a time, and
//! every text on the way is kept. Readings only add to what the rule covers as it is written.

use crate::Error;
use crate::pattern::Expansion;

/// The readings of one rule, without the rule itself.
#[derive(Default)]
pub(super) struct Readings {
    pub(super) all: Vec<String>,
    /// Those that no step could rewrite further, which is how the rule should have been written.
    pub(super) plain: Vec<String>,
    /// Whether a step did more than drop blanks or open braces, and so may have guessed wrong.
    pub(super) is_guess: bool,
}

/// Rewrites a text into one or more, or gives None to leave it.
type Step = fn(&str) -> Option<Vec<String>>;

/// Each step, with whether it is a guess.
const STEPS: [(Step, bool); 14] = [
    (lines, false),
    (trimmed, false),
    (without_comment, true),
    (unquoted, true),
    (list_items, true),
    (unquoted, true),
    (with_slashes, true),
    (groups_as_braces, true),
    (class_as_braces, true),
    (mistyped_arms, true),
    (trimmed_arms, false),
    (arms_as_rules, false),
    (trimmed, false),
    (deep_stars, false),
];

pub(super) fn readings(rule: &str, budget: &mut Expansion) -> Result<Readings, Error> {
    let mut readings = Readings::default();
    let is_ordinary = |byte: u8| byte.is_ascii_alphanumeric() || b"._/*".contains(&byte);
    if rule.bytes().all(is_ordinary) && !rule.contains("**") {
        return Ok(readings);
    }
    let mut texts = vec![rule.to_owned()];
    for (step, is_guess) in STEPS {
        let mut done = Vec::new();
        // A step is applied to its own results too, as braces nest. The budget ends that.
        while let Some(text) = texts.pop() {
            let Some(mut rewritten) = step(&text) else {
                done.push(text);
                continue;
            };
            // A negation could only uncover something.
            rewritten.retain(|reading| !reading.is_empty() && !reading.starts_with('!'));
            budget.spend(text.len() + rewritten.iter().map(String::len).sum::<usize>())?;
            readings.is_guess |= is_guess;
            readings.all.extend(rewritten.iter().cloned());
            texts.extend(rewritten.into_iter().rev());
        }
        done.reverse();
        texts = done;
    }
    readings.plain = texts.into_iter().rev().collect();
    Ok(readings)
}

/// The rule once for each arm of its first braces.
pub(super) fn arms(text: &str) -> Vec<String> {
    find_group(text, ['{', '}'], |_| true).map(with_each_arm).unwrap_or_default()
}

/// A character beside a wildcard that may be meant to part two rules, as in `secrets *.db`, or may be
/// part of a name, as in `Invoice *.pdf`.
pub(super) fn doubtful_character(text: &str) -> Option<char> {
    let name = text.rsplit('/').next().filter(|name| name.contains('*'))?;
    syntax(name).map(|(_, character, _)| character).find(|character| matches!(character, ' ' | ':'))
}

/// The characters of a glob that no backslash escapes and no class holds, each with its place and the
/// number of braces and parentheses around it. A bracket counts as outside itself.
fn syntax(text: &str) -> impl Iterator<Item = (usize, char, usize)> {
    let (mut depth, mut resume_at) = (0usize, 0);
    text.char_indices().filter_map(move |(at, character)| {
        let rest = &text[at + character.len_utf8()..];
        match character {
            _ if at < resume_at => return None,
            '\\' => resume_at = at + 2,
            '[' => resume_at = rest.find(']').map_or(0, |end| at + end + 2),
            '}' | ')' => depth = depth.saturating_sub(1),
            _ => {}
        }
        let outside = depth;
        depth += usize::from(matches!(character, '{' | '('));
        Some((at, character, outside))
    })
}

/// The pieces of `text` between separators that stand outside all brackets.
fn split_outside(text: &str, is_separator: impl Fn(char) -> bool) -> Vec<&str> {
    let separators = syntax(text).filter(|&(_, character, depth)| depth == 0 && is_separator(character));
    let mut start = 0;
    let ends = separators.map(|(at, character, _)| (at, character.len_utf8())).chain([(text.len(), 0)]);
    ends.map(|(end, width)| &text[std::mem::replace(&mut start, end + width)..end]).collect()
}

/// The first pair of `brackets` that `is_wanted` picks by its inside: what is before, inside and after it.
fn find_group(text: &str, brackets: [char; 2], is_wanted: impl Fn(&str) -> bool) -> Option<[&str; 3]> {
    let mut open = None;
    syntax(text).filter(|&(_, _, depth)| depth == 0).find_map(|(at, character, _)| {
        if character == brackets[0] {
            open = Some(at);
        }
        let start = open.take_if(|_| character == brackets[1])?;
        Some([&text[..start], &text[start + 1..at], &text[at + 1..]])
            .filter(|[_, inside, _]| is_wanted(inside))
    })
}

/// White space, and the invisible characters that come along when text is pasted.
fn is_blank(character: char) -> bool {
    character.is_whitespace() || matches!(character, '\u{feff}' | '\u{200b}'..='\u{200f}' | '\u{2060}')
}

fn changed(text: &str, reading: &str) -> Option<Vec<String>> {
    (reading != text).then(|| vec![reading.into()])
}

fn lines(text: &str) -> Option<Vec<String>> {
    let rules = text.split(['\n', '\r']).filter(|line| !line.trim_start().starts_with('#'));
    text.contains(['\n', '\r']).then(|| rules.map(Into::into).collect())
}

fn trimmed(text: &str) -> Option<Vec<String>> {
    changed(text, crate::pattern::trim_end(text.trim_start_matches(is_blank), is_blank))
}

/// `secrets # keys`, but not `Invoice #12`.
fn without_comment(text: &str) -> Option<Vec<String>> {
    let starts_comment = |rest: &str| {
        rest.starts_with("//")
            || rest.strip_prefix('#').is_some_and(|rest| !rest.starts_with(char::is_numeric))
    };
    let is_gap = |&(at, character, _): &(usize, char, usize)| {
        let rest = &text[at + character.len_utf8()..];
        (is_blank(character) && starts_comment(rest))
            || (character == '#' && at > 0 && rest.starts_with(' ') && text.starts_with('*'))
    };
    changed(text, text[..syntax(text).find(is_gap)?.0].trim_end_matches(is_blank))
}

/// `"secrets"`, an item of a YAML list, or a whole list as JSON writes it.
fn unquoted(text: &str) -> Option<Vec<String>> {
    const QUOTES: [[char; 2]; 5] = [['"', '"'], ['\'', '\''], ['`', '`'], ['“', '”'], ['‘', '’']];
    let between = |[open, close]: [char; 2]| {
        text.strip_prefix(open)?.strip_suffix(close).filter(|inside| !inside.contains(close))
    };
    let list = || {
        let inside = text.strip_prefix('[')?.strip_suffix(']')?.trim_start();
        (inside.len() > 2 && inside.starts_with(['"', '\''])).then_some(inside)
    };
    let inside = QUOTES.into_iter().find_map(between).or_else(list).or_else(|| text.strip_prefix("- "))?;
    changed(text, inside.trim_matches(is_blank))
}

/// `*.csv,*.db`. Names hold blanks and colons, so those part a list only if every item looks like a
/// rule, or the first is an extension.
fn list_items(text: &str) -> Option<Vec<String>> {
    let mut items = split_outside(text, |character| matches!(character, ',' | ';' | '|'));
    if items.len() == 1 {
        items = split_outside(text, |character| is_blank(character) || character == ':');
        items.retain(|item| !item.is_empty());
        let looks_like_a_rule = |item: &&str| {
            item.contains('*') || item.starts_with(['.', '/', '"', '\'']) || item.ends_with('/')
        };
        if items.len() < 2 || !(items[0].starts_with("*.") || items.iter().all(looks_like_a_rule)) {
            return None;
        }
    }
    // `*,v` names the files of RCS, and nobody means "everything" as one item of a list.
    let items = items.into_iter().map(|item| item.trim_matches(is_blank));
    Some(items.filter(|item| !item.trim_matches(['*', '/']).is_empty()).map(Into::into).collect())
}

/// `data\secrets`. A backslash before a bracket, a blank or the like is an escape, and so is one
/// before a wildcard at the start or in a rule that has real slashes.
fn with_slashes(text: &str) -> Option<Vec<String>> {
    let single = text.replace(r"\\", r"\");
    let is_separator = |at: usize| match single[at + 1..].chars().next() {
        Some('*' | '?') => at > 0 && !text.contains('/'),
        Some(next) => !is_blank(next) && !"[]{}(),;|#!\"'".contains(next),
        None => true,
    };
    let mut separators = single.match_indices('\\').filter(|&(at, _)| is_separator(at)).peekable();
    separators.peek()?;
    let mut reading = single.clone();
    separators.for_each(|(at, _)| reading.replace_range(at..=at, "/"));
    Some(vec![reading])
}

/// `*.(csv|db)` and `*.@(csv|db)`, as other dialects write alternatives.
fn groups_as_braces(text: &str) -> Option<Vec<String>> {
    let [before, inside, after] = find_group(text, ['(', ')'], |inside| inside.contains('|'))?;
    let before = before.strip_suffix(['@', '+']).unwrap_or(before);
    Some(vec![format!("{before}{{{}}}{after}", inside.replace('|', ","))])
}

/// `*.[csv,db]` and `[*.csv, *.db]`, but not `[a,b]` or `[a-f,0-9]`.
fn class_as_braces(text: &str) -> Option<Vec<String>> {
    let (at, ..) = syntax(text).find(|&(_, character, _)| character == '[')?;
    let (inside, after) = text[at + 1..].split_once(']')?;
    let is_list = inside.contains(',') && inside.split(',').all(|item| item.len() > 1 && !item.contains('-'));
    is_list.then(|| vec![format!("{}{{{inside}}}{after}", &text[..at])])
}

/// `*.{csv db}`, `*.{csv;db}` and `*.{.csv,.db}`.
fn mistyped_arms(text: &str) -> Option<Vec<String>> {
    let [before, inside, after] = find_group(text, ['{', '}'], |_| true)?;
    let before = before.strip_suffix('.').filter(|_| inside.starts_with('.')).unwrap_or(before);
    let inside = match inside.contains([',', '|']) {
        true => inside.into(),
        false => inside.split([' ', ';']).filter(|arm| !arm.is_empty()).collect::<Vec<_>>().join(","),
    };
    changed(text, &format!("{before}{{{inside}}}{after}"))
}

/// `*.{csv, db}`, and arms that are quoted or parted by `|`.
fn trimmed_arms(text: &str) -> Option<Vec<String>> {
    let mut reading = String::new();
    let marks = syntax(text).filter(|&(_, character, depth)| match character {
        '{' | '}' => true,
        ',' | '|' => depth > 0,
        _ => false,
    });
    let is_padding = |character| is_blank(character) || matches!(character, '"' | '\'');
    let (mut start, mut is_arm_start) = (0, false);
    for (at, mark, _) in marks {
        let piece = &text[start..at];
        let piece = if is_arm_start { piece.trim_start_matches(is_padding) } else { piece };
        reading.push_str(if mark == '{' { piece } else { crate::pattern::trim_end(piece, is_padding) });
        reading.push(if mark == '|' { ',' } else { mark });
        (start, is_arm_start) = (at + 1, mark != '}');
    }
    changed(text, &(reading + &text[start..]))
}

/// `{*.db,secrets/}`, where one arm's slash would anchor the others.
fn arms_as_rules(text: &str) -> Option<Vec<String>> {
    find_group(text, ['{', '}'], |inside| inside.contains('/') || inside.contains("**")).map(with_each_arm)
}

fn with_each_arm([before, inside, after]: [&str; 3]) -> Vec<String> {
    let arms = split_outside(inside, |character| character == ',');
    arms.into_iter().map(|arm| [before, arm, after].concat()).collect()
}

/// `data/**.csv`, where `**` is meant to cross directories though it is not a whole segment.
fn deep_stars(text: &str) -> Option<Vec<String>> {
    let is_partial = |segment: &&str| segment.contains("**") && !segment.trim_matches('*').is_empty();
    let mut segments = split_outside(text.trim_end_matches('/'), |character| character == '/');
    let at = segments.iter().position(is_partial).filter(|_| segments.len() > 1)?;
    let (before, after) = segments[at].split_once("**")?;
    let (before, after) = (format!("{before}*"), format!("*{}", after.trim_start_matches('*')));
    let parts = [&*before, "**", &*after].into_iter().filter(|part| *part != "*");
    segments.splice(at..=at, parts);
    Some(vec![segments.join("/") + if text.ends_with('/') { "/" } else { "" }])
}
