//! `grep` against grep-searcher with grep-regex, and globs and file types against globset.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use globset::GlobBuilder;
use grep_matcher::{LineTerminator, Matcher};
use grep_regex::{RegexMatcher, RegexMatcherBuilder};
use grep_searcher::{Searcher, SearcherBuilder, Sink, SinkContext, SinkMatch};
use ignore::types::TypesBuilder;
use serde_json::json;
use transom_fs::{Glob, Grep, GrepRows, Match, OutputMode};

use crate::random::{self, pick};
use crate::support::{Tree, ask, indexed, rounds};

/// What a search shows of one file. Lines are given by number, without their line ends.
#[derive(Debug, Default, PartialEq)]
struct Shown {
    selected: BTreeMap<u64, String>,
    context: BTreeMap<u64, String>,
}

fn content(line: &[u8]) -> String {
    str::from_utf8(line).unwrap().trim_end_matches(['\r', '\n']).into()
}

impl Sink for Shown {
    type Error = std::io::Error;

    fn matched(&mut self, _: &Searcher, found: &SinkMatch<'_>) -> std::io::Result<bool> {
        self.selected.extend((found.line_number().unwrap()..).zip(found.lines().map(content)));
        Ok(true)
    }

    fn context(&mut self, _: &Searcher, line: &SinkContext<'_>) -> std::io::Result<bool> {
        self.context.insert(line.line_number().unwrap(), content(line.bytes()));
        Ok(true)
    }
}

impl Shown {
    fn by_rows(rows: &[Match]) -> Self {
        let mut shown = Self::default();
        for row in rows {
            let after = row.line + row.text.split('\n').count() as u64;
            shown.selected.extend((row.line..).zip(row.text.split('\n').map(String::from)));
            shown.context.extend((row.line - row.before.len() as u64..).zip(row.before.iter().cloned()));
            shown.context.extend((after..).zip(row.after.iter().cloned()));
        }
        shown.context.retain(|number, _| !shown.selected.contains_key(number));
        shown
    }

    fn by_library(grep: &Grep, text: &str) -> Self {
        let is_crlf = text.contains('\r');
        let mut shown = Self::default();
        SearcherBuilder::new()
            .line_terminator(if is_crlf { LineTerminator::crlf() } else { LineTerminator::byte(b'\n') })
            .multi_line(grep.multiline)
            .invert_match(grep.invert)
            .before_context(grep.before.unwrap_or(0) as usize)
            .after_context(grep.after.unwrap_or(0) as usize)
            .build()
            .search_reader(library_matcher(grep, is_crlf), text.as_bytes(), &mut shown)
            .unwrap();
        shown
    }
}

fn library_matcher(grep: &Grep, is_crlf: bool) -> RegexMatcher {
    let mut builder = RegexMatcherBuilder::new();
    builder.multi_line(true).case_insensitive(grep.ignore_case).word(grep.word).fixed_strings(grep.literal);
    match (grep.multiline, is_crlf) {
        (true, _) => builder.dot_matches_new_line(true),
        (false, true) => builder.crlf(true),
        (false, false) => builder.line_terminator(Some(b'\n')),
    };
    builder.build(&grep.pattern).unwrap()
}

/// The line and text of each match that is not empty.
fn library_matches(grep: &Grep, text: &str) -> Vec<(u64, String)> {
    let (matcher, mut all) = (library_matcher(grep, false), Vec::new());
    let pieces = if grep.multiline { vec![text] } else { text.lines().collect() };
    for (first_line, piece) in (1..).zip(pieces) {
        let (mut line, mut counted) = (first_line, 0);
        let mut each = |found: grep_matcher::Match| {
            line += piece[counted..found.start()].matches('\n').count() as u64;
            counted = found.start();
            all.push((line, piece[found].strip_suffix('\n').unwrap_or(&piece[found]).to_owned()));
            true
        };
        // An empty match may fall inside a character.
        matcher.find_iter(piece.as_bytes(), |found| found.is_empty() || each(found)).unwrap();
    }
    all.retain(|(_, text)| !text.is_empty());
    all
}

#[test]
fn random_searches_select_what_grep_searcher_selects() {
    let mut with_rows = BTreeMap::<_, usize>::new();
    for seed in rounds(40) {
        let mut random = Rng::with_seed(seed);
        let unix =
            if seed % 5 == 0 { random::long_text(&mut random) } else { random::lines(&mut random, 30) }
                + "\n";
        let is_crlf = seed % 2 == 1;
        let saved = if is_crlf { unix.replace('\n', "\r\n") } else { unix.clone() };
        let tree = Tree::new(&[("file", &saved)]);
        let workspaces = [tree.scanned(), tree.indexed()];
        for _ in 0..20 {
            let mut grep = Grep::new(random::regex(&mut random, 2));
            let mut sometimes = || random.u8(..4) == 0;
            (grep.ignore_case, grep.multiline) = (sometimes(), sometimes());
            // The library loses a match that starts on the last line of another, if it inverts across lines.
            [grep.word, grep.invert, grep.literal] = [(); 3].map(|()| sometimes() && !grep.multiline);
            (grep.before, grep.after) = (Some(random.u32(..3)), Some(random.u32(..3)));
            if grep.multiline {
                grep.pattern = random::multiline_regex(&mut random);
            }
            // The library sees the `\r` of a line end when it searches across lines, or for an empty word.
            let text = if grep.multiline || grep.word { &unix } else { &saved };
            let expected = Shown::by_library(&grep, text);
            let case = format!("seed {seed}: {grep:?}");
            for workspace in &workspaces {
                assert_eq!(Shown::by_rows(workspace.grep(&grep).unwrap().matches()), expected, "{case}");

                let count = Grep { output_mode: Some(OutputMode::Count), ..grep.clone() };
                let GrepRows::Count(counts) = workspace.grep(&count).unwrap().rows else { panic!("{case}") };
                let count: u64 = counts.iter().map(|file| file.count).sum();
                assert_eq!(count, expected.selected.len() as u64, "{case}");

                if !grep.invert && unix.len() < 10_000 {
                    let rows = workspace.grep(&Grep { only_matching: true, ..grep.clone() }).unwrap();
                    let rows = rows.matches().iter().filter(|row| !row.text.is_empty());
                    let found: Vec<_> = rows.map(|row| (row.line, row.text.clone())).collect();
                    assert_eq!(found, library_matches(&grep, &unix), "{case}");
                }
            }
            *with_rows.entry((grep.multiline, is_crlf)).or_default() +=
                usize::from(!expected.selected.is_empty());
        }
    }
    assert!(with_rows.len() == 4 && with_rows.values().all(|&searches| searches > 15), "{with_rows:?}");
}

/// These are the reasons why rows, their context and the grouping of matches are not the library's.
#[test]
fn our_rows_differ_from_grep_searchers_only_as_the_reference_says() {
    let text = "a\na\nb c\nd\ne\n";
    let tree = Tree::new(&[("file", text)]);
    let workspace = tree.scanned();
    let rows = |grep: &Grep| workspace.grep(grep).unwrap().matches().to_vec();

    let neighbours = Grep { after: Some(1), ..Grep::new("a") };
    assert_eq!(*rows(&neighbours)[0].after, ["a"]);
    assert!(!Shown::by_library(&neighbours, text).context.contains_key(&2));

    let adjacent = Grep { multiline: true, ..Grep::new(r"a\n") };
    assert_eq!(rows(&adjacent).len(), 2);
    let mut blocks = Vec::new();
    let sink = grep_searcher::sinks::UTF8(|_, block| {
        blocks.push(block.to_owned());
        Ok(true)
    });
    let mut searcher = SearcherBuilder::new().multi_line(true).build();
    searcher.search_slice(library_matcher(&adjacent, false), text.as_bytes(), sink).unwrap();
    assert_eq!(blocks, ["a\na\n"]);

    let inverted = Grep { multiline: true, invert: true, ..Grep::new(r"b|c\nd") };
    assert_eq!(rows(&inverted).iter().map(|row| row.line).collect::<Vec<_>>(), [1, 2, 5]);
    assert_eq!(Shown::by_library(&inverted, text).selected.into_keys().collect::<Vec<_>>(), [1, 2, 4, 5]);
}

/// The names are ASCII, since globset's `?` and classes take one byte.
#[test]
fn random_globs_match_what_globset_matches() {
    let mut with_rows = 0;
    for seed in rounds(10) {
        let (mut random, tree) = (Rng::with_seed(seed), Tree::new(&[]));
        let paths: BTreeSet<_> =
            (0..60).map(|_| random::path(&mut random)).filter(|path| path.is_ascii()).collect();
        paths.iter().for_each(|path| tree.write(path, ""));
        let workspaces = [tree.scanned(), tree.indexed()];
        for _ in 0..60 {
            let dirs = ["**/", "**/", "*/", "?/", "[ab]/", "{a,src}/", "{a/b,.d}/", "a.*/", "[!a]*/", "S*/"];
            let stems = ["*", "*", "m", "?", "[m-n]", "[!m]", "{m,x}", "*.", r"a\-", ""];
            let ends = ["*", "*", ".rs", ".{rs,py}", ".?", "[a-s]", ".*", "?"];
            let mut pattern: String = (0..random.u8(..3)).map(|_| pick(&mut random, &dirs)).collect();
            pattern += &[pick(&mut random, &stems), pick(&mut random, &ends)].concat().replace("**", "*");
            let ignore_case = random.u8(..4) == 0;
            // To globset a glob is always anchored, and a negated class matches `/` too.
            let anchored = if pattern.contains('/') { pattern.clone() } else { format!("**/{pattern}") };
            let anchored = anchored.replace("[!", "[!/");
            let library =
                GlobBuilder::new(&anchored).literal_separator(true).case_insensitive(ignore_case).build();
            let library = library.unwrap().compile_matcher();
            let expected: BTreeSet<_> = paths.iter().filter(|path| library.is_match(path)).cloned().collect();
            with_rows += usize::from(!expected.is_empty());
            for workspace in &workspaces {
                let found = workspace.glob(&Glob { ignore_case, ..Glob::new(&pattern) }).unwrap().filenames;
                assert_eq!(BTreeSet::from_iter(found), expected, "seed {seed}: {pattern}, {ignore_case}");
            }
        }
    }
    assert!(with_rows > 150, "only {with_rows} globs matched anything");
}

/// The index skips files by our own reading of a type's globs, which must never skip one that globset takes.
#[test]
fn every_file_type_selects_what_ripgreps_matcher_selects() {
    let (mut random, tree) = (Rng::with_seed(1), Tree::new(&[]));
    let definitions = TypesBuilder::new().add_defaults().definitions();
    let mut paths = BTreeSet::new();
    for known in &definitions {
        for glob in known.globs() {
            // A class becomes its first member, and a star some text.
            let parts = glob.split(['[', ']']).enumerate();
            let name: String = parts.map(|(at, part)| if at % 2 == 1 { &part[..1] } else { part }).collect();
            let name = name.replace('*', pick(&mut random, &["x", "a.b", "é", "X-1"]));
            let near_miss = random.bool().then(|| format!("{}/{name}_", known.name()));
            paths.extend(near_miss.into_iter().chain([format!("{}/{name}", known.name())]));
        }
    }
    paths.iter().for_each(|path| tree.write(path, "text"));
    let builder = || tree.builder("").allow(["*"]);
    let workspaces = [builder().open().unwrap(), indexed(builder())];
    let singly = definitions.iter().map(|known| vec![known.name()]);
    for types in singly.chain([vec!["all"], vec!["c", "make", "c", "license"]]) {
        let mut library = TypesBuilder::new();
        library.add_defaults();
        types.iter().for_each(|name| _ = library.select(name));
        let library = library.build().unwrap();
        let expected: BTreeSet<_> =
            paths.iter().filter(|path| library.matched(path, false).is_whitelist()).cloned().collect();
        assert!(!expected.is_empty(), "no file is of {types:?}");
        let request = json!({ "op": "grep", "pattern": "text", "type": types, "ignored": true, "limit": 0 });
        for workspace in &workspaces {
            let found: BTreeSet<String> =
                serde_json::from_value(ask(workspace, &request)["filenames"].take()).unwrap();
            assert_eq!(found, expected, "{types:?}");
        }
    }
}
