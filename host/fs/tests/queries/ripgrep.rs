//! `grep`, against ripgrep.

use std::collections::BTreeMap;

use fastrand::Rng;
use serde_json::json;
use transom_fs::{Grep, OutputMode, Request};

use crate::random::{self, pick};
use crate::support::{Tree, ask, indexed, rounds};

#[test]
fn random_searches_print_what_ripgrep_prints() {
    let mut with_rows = 0;
    for seed in rounds(30) {
        let (mut random, tree) = (Rng::with_seed(seed), Tree::new(&[]));
        for file in ["a.txt", "b/c.rs", "b/d.py", "e.rs"] {
            let text = if random.u8(..5) == 0 {
                random::long_text(&mut random)
            } else {
                random::lines(&mut random, 12)
            };
            // ripgrep's versions differ on an empty match at the end of an unfinished line.
            tree.write(file, text + "\n");
        }
        let workspaces = [tree.scanned(), tree.indexed()];
        for _ in 0..30 {
            let mut grep = Grep::new(random::regex(&mut random, 3));
            let mut args = vec!["--no-config", "--sort=path", "--line-number", "--with-filename"];
            for _ in 0..random.u8(..3) {
                args.push(pick(&mut random, &["-i", "-w", "-v", "-F", "-A2", "-B1", "-trust", "-g*.txt"]));
            }
            args.extend([pick(&mut random, &["-n", "-n", "-c", "-l", "--files-without-match"])]);
            if args.contains(&"-trust") {
                args.retain(|&arg| arg != "-g*.txt");
            }
            for &arg in &args {
                match arg {
                    "-i" => grep.ignore_case = true,
                    "-w" => grep.word = true,
                    "-v" => grep.invert = true,
                    "-F" => grep.literal = true,
                    "-A2" => grep.after = Some(2),
                    "-B1" => grep.before = Some(1),
                    "-trust" => grep.types.push("rust".into()),
                    "-g*.txt" => grep.glob.push("*.txt".into()),
                    "-c" => grep.output_mode = Some(OutputMode::Count),
                    "-l" => grep.output_mode = Some(OutputMode::FilesWithMatches),
                    "--files-without-match" => grep.output_mode = Some(OutputMode::FilesWithoutMatch),
                    _ => {}
                }
            }
            let expected = tree.run("", "rg", &[&args[..], &["-e", &grep.pattern, "."]].concat());
            let expected: Vec<_> = expected.lines().map(|line| line.trim_start_matches("./")).collect();
            with_rows += usize::from(!expected.is_empty());
            for workspace in &workspaces {
                let text = workspace.answer(&Request::Grep(grep.clone())).unwrap().to_string();
                let rows: Vec<_> = text.lines().filter(|line| !line.starts_with(['[', 'N'])).collect();
                assert!(
                    rows == expected,
                    "seed {seed}: {args:?} {}\n{:.600}\nripgrep:\n{:.600}",
                    grep.pattern,
                    text,
                    expected.join("\n")
                );
            }
        }
    }
    assert!(with_rows > 300, "only {with_rows} searches found anything");
}

#[test]
fn only_matching_multiline_and_crlf_print_what_ripgrep_prints() {
    let mut with_rows = BTreeMap::<_, usize>::new();
    for seed in rounds(20) {
        let (mut random, tree) = (Rng::with_seed(seed), Tree::new(&[]));
        for file in ["a.txt", "b/c.rs"] {
            let text = random::lines(&mut random, 20) + "\n";
            tree.write(format!("crlf/{file}"), text.replace('\n', "\r\n"));
            tree.write(format!("lf/{file}"), text);
        }
        let workspaces =
            ["lf", "crlf"].map(|root| [tree.builder(root).open().unwrap(), indexed(tree.builder(root))]);
        for flags in [
            "-o",
            "-o -i",
            "-U",
            "-U -o",
            "-U -C1",
            "-U -l",
            "--crlf",
            "--crlf -o",
            "--crlf -v -C1",
            "--crlf -c",
        ] {
            let args: Vec<_> = flags.split(' ').collect();
            let has = |flag| args.contains(&flag);
            let pattern =
                if has("-U") { random::multiline_regex(&mut random) } else { random::regex(&mut random, 2) };
            let grep = Grep {
                only_matching: has("-o"),
                ignore_case: has("-i"),
                multiline: has("-U"),
                invert: has("-v"),
                context: has("-C1").into(),
                output_mode: Some(match (has("-l"), has("-c")) {
                    (true, _) => OutputMode::FilesWithMatches,
                    (_, true) => OutputMode::Count,
                    _ => OutputMode::Content,
                }),
                ..Grep::new(&pattern)
            };
            // With `-o`, ripgrep has empty matches inside characters, and drops those parts of a match that
            // are empty.
            let rows = |text: &str| -> Vec<String> {
                let rows = text
                    .lines()
                    .filter(|row| !(row.starts_with(['[', 'N']) || has("-o") && row.ends_with(':')));
                rows.map(|row| row.trim_start_matches("./").trim_end_matches('\r').into()).collect()
            };
            let common = ["--no-config", "--sort=path", "-n", "--multiline-dotall", "-e", &pattern, "."];
            let dir = if has("--crlf") { "crlf" } else { "lf" };
            let expected = rows(&tree.run(dir, "rg", &[&args[..], &common].concat()));
            *with_rows.entry(flags).or_default() += usize::from(!expected.is_empty());
            // Whichever line ends ripgrep was given, we must print the same for both.
            for workspace in workspaces.as_flattened() {
                let text = workspace.answer(&Request::Grep(grep.clone())).unwrap().to_string();
                assert_eq!(rows(&text), expected, "seed {seed}: {flags} {pattern}");
            }
        }
    }
    assert!(with_rows.values().all(|&searches| searches > 3), "{with_rows:?}");
}

/// Texts this long go to the engine that can be interrupted, which must agree with the library's.
#[test]
fn matches_in_long_texts_are_those_of_the_regex_library() {
    let mut with_rows = 0;
    for seed in rounds(40) {
        let mut random = Rng::with_seed(seed);
        let text = (0..1500).map(|_| random::lines(&mut random, 3)).collect::<String>() + "end";
        let text = if random.bool() { text.replace(|c: char| !c.is_ascii(), "") } else { text };
        // The second arm never matches, and only makes the pattern large.
        let pattern = format!(
            "(?:{}{}{})|q{{300}}",
            random::regex(&mut random, 2),
            pick(&mut random, &[".{0,9}?i", r"\S*\s+\w+\b", r"\w*.{2}"]),
            random::regex(&mut random, 1)
        );
        let library = regex_automata::meta::Regex::new(&format!("(?ms){pattern}")).unwrap();
        let expected: Vec<_> = library
            .find_iter(&text)
            .map(|found| &text[found.range()])
            .map(|found| found.strip_suffix('\n').unwrap_or(found))
            .collect();
        let tree = Tree::new(&[("long.txt", &text)]);
        let request = json!({ "op": "grep", "pattern": pattern, "multiline": true, "only_matching": true, "limit": 0, "max_columns": 0 });
        let answer = ask(&tree.scanned(), &request);
        let found: Vec<_> =
            answer["matches"].as_array().unwrap().iter().map(|row| row["text"].as_str().unwrap()).collect();
        assert!(
            found == expected,
            "seed {seed}: {pattern} gave {} matches, not {}",
            found.len(),
            expected.len()
        );
        with_rows += usize::from(!found.is_empty());
    }
    assert!(with_rows > 8, "only {with_rows} searches found anything");
}

/// This much text with nothing to look for first is searched by the interleaved DFA.
#[test]
fn patterns_with_no_literal_find_ripgreps_lines_in_a_large_file() {
    let mut random = Rng::with_seed(7);
    let text = (0..20_000).map(|_| random::lines(&mut random, 4)).collect::<String>() + "\n";
    let tree = Tree::new(&[("ascii", &text.replace(|c: char| !c.is_ascii(), "")), ("mixed", &text)]);
    for pattern in
        [r"^\w+\s\w+$", r"^$", r"\w\s\d", r"[^\w\s]\s*$", r"\b\w{3}\b \w{5}", r"^\s*\S?", r"\d\D+\d\D+\d"]
    {
        let expected = tree.run(
            "",
            "rg",
            &["--no-config", "--sort=path", "--line-number", "-e", pattern, "ascii", "mixed"],
        );
        let found = tree.scanned().answer(&Request::Grep(Grep::new(pattern))).unwrap().to_string();
        assert!(
            found == expected,
            "{pattern}: {} lines, not {}",
            found.lines().count(),
            expected.lines().count()
        );
    }
}
