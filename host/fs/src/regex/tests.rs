//! Each shortcut gives the same answers as the plain way, so only a look inside can show that it was taken.

use grep_matcher::LineMatchKind;

use super::lines::INTERLEAVE_AFTER;
use super::*;
use crate::text::line_around;

fn matcher(pattern: &str) -> Matcher {
    Matcher::new(pattern, Syntax::default()).unwrap()
}

/// What a search of some lines did.
struct Searched<'a> {
    matching: Vec<&'a str>,
    /// The lines that an engine had to check one by one.
    checked: usize,
    interleaved_to: usize,
    interleaving_failed: bool,
}

fn search<'a>(matcher: &Matcher, text: &'a str) -> Searched<'a> {
    let (mut scratch, mut candidates) =
        (matcher.scratch(&Cancel::new()), matcher.candidates(text.as_bytes()));
    let (mut matching, mut checked, mut from) = (Vec::new(), 0, 0);
    while from < text.len()
        && let Some(found) = candidates.next(&mut scratch, from).unwrap()
    {
        let (LineMatchKind::Confirmed(place) | LineMatchKind::Candidate(place)) = found;
        let line = &text[line_around(text.as_bytes(), from, from + place)];
        from = line_around(text.as_bytes(), from, from + place).end;
        let is_confirmed = matches!(found, LineMatchKind::Confirmed(_));
        checked += usize::from(!is_confirmed);
        if !line.is_empty() && (is_confirmed || matcher.matches_line(&mut scratch, line.as_bytes()).unwrap())
        {
            matching.push(line.trim_end_matches('\n'));
        }
    }
    let interleaving_failed = scratch.interleaving_failed;
    Searched { matching, checked, interleaved_to: candidates.batch_end(), interleaving_failed }
}

fn plainly<'a>(pattern: &str, text: &'a str) -> Vec<&'a str> {
    let regex = regex_automata::meta::Regex::new(pattern).unwrap();
    text.lines().filter(|line| regex.is_match(line)).collect()
}

fn random_lines(alphabet: &str, longest: usize, bytes: usize) -> String {
    let (mut random, mut text) = (fastrand::Rng::with_seed(1), String::new());
    let alphabet: Vec<_> = alphabet.chars().collect();
    while text.len() < bytes {
        text.extend((0..random.usize(..longest)).map(|_| alphabet[random.usize(..alphabet.len())]));
        text.push('\n');
    }
    text
}

#[test]
fn the_interleaved_dfa_takes_over_a_long_search_with_no_literal() {
    let text = random_lines("abé 12-", 20, 2 * INTERLEAVE_AFTER);
    for pattern in [r"\d\s\w\d", r"^$", r"^\w+\s$"] {
        let (searched, expected) = (search(&matcher(pattern), &text), plainly(pattern, &text));
        assert!(searched.matching == expected && expected.len() > 100, "{pattern}");
        assert_eq!((searched.interleaved_to, searched.interleaving_failed), (text.len(), false), "{pattern}");
    }
}

#[test]
fn a_short_search_builds_no_interleaved_dfa() {
    let (matcher, text) = (matcher(r"\d\s\w\d"), random_lines("abé 12-", 20, INTERLEAVE_AFTER / 100));
    let searched = search(&matcher, &text);
    assert!(!searched.matching.is_empty());
    assert_eq!((searched.interleaved_to, matcher.engine.built()), (0, (true, false)));
}

#[test]
fn the_interleaved_dfa_gives_way_when_its_cache_fills() {
    // The DFA needs a state for each arrangement of the last 21 letters.
    let (pattern, text) = (r"[a-m].{20}[n-z]$", random_lines("az", 200, 3 * INTERLEAVE_AFTER));
    let searched = search(&matcher(pattern), &text);
    assert!(searched.interleaved_to > 0 && searched.interleaving_failed);
    assert!(searched.matching == plainly(pattern, &text));
}

#[test]
fn a_byte_run_spares_the_engine_all_lines_without_one() {
    let (pattern, text) = (r"\b[0-9a-f]{8}\b", random_lines("0123abcdefxé ", 30, 50_000));
    let matcher = matcher(pattern);
    assert!(matches!(matcher.finders[..], [Finder::ByteRun(_)]));
    let searched = search(&matcher, &text);
    assert_eq!(searched.matching, plainly(pattern, &text));
    assert_eq!(searched.checked, plainly("[0-9a-f]{8}", &text).len());
    assert!(!searched.matching.is_empty() && searched.checked < text.lines().count() / 2);
}

#[test]
fn a_byte_run_is_not_used_if_it_is_common_or_a_literal_is_rare() {
    for pattern in [r"\w{4}", r"commit [0-9a-f]{40}"] {
        assert!(
            !matcher(pattern).finders.iter().any(|finder| matches!(finder, Finder::ByteRun(_))),
            "{pattern}"
        );
    }
}

#[test]
fn the_unicode_engine_is_built_only_for_a_line_that_is_not_ascii() {
    let matcher = matcher(r"struct \w+\b");
    let OnAscii::Simpler(simpler) = &matcher.on_ascii else { panic!("there is no ASCII engine") };
    assert_eq!(search(&matcher, "struct a\né\nstruct -\n").matching, ["struct a"]);
    assert_eq!((simpler.built().0, matcher.engine.built().0), (true, false));
    assert_eq!(search(&matcher, "struct é\n").matching, ["struct é"]);
    assert!(matcher.engine.built().0);
}

#[test]
fn a_pattern_that_ascii_cannot_match_runs_no_engine_on_it() {
    let matcher = matcher(r"\p{Greek}+");
    assert!(search(&matcher, "alpha\n").matching.is_empty());
    assert_eq!(matcher.engine.built(), (false, false));
    assert_eq!(search(&matcher, "alpha\nα\n").matching, ["α"]);
}
