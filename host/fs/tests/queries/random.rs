//! Random trees, text and requests, from few enough parts that they often meet.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::support::Tree;

pub(crate) fn pick<'a>(random: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[random.usize(..choices.len())]
}

pub(crate) fn dir(random: &mut Rng) -> String {
    (0..random.usize(..3)).map(|_| pick(random, &["a/", "b/", "a.b/", "src/", ".d/", "é/"])).collect()
}

pub(crate) fn path(random: &mut Rng) -> String {
    dir(random) + pick(random, &["m.rs", "n.rs", "M.py", "x.txt", "y.o", "z", ".h", "ü.md", "a-c", "k.pem"])
}

const WORDS: [&str; 16] = [
    "kiwi",
    "Kiwi",
    "KIWIS",
    "plum",
    "fig",
    "fig_tree",
    "straße",
    "\u{212a}iwi",
    "naïve",
    "日本語",
    "12345",
    "0xbeef",
    "a.c",
    "(x)",
    "",
    "\t",
];

pub(crate) fn lines(random: &mut Rng, most: usize) -> String {
    let line =
        |random: &mut Rng| (0..random.usize(..5)).map(|_| pick(random, &WORDS)).collect::<Vec<_>>().join(" ");
    let text = (0..random.usize(..=most)).map(|_| line(random)).collect::<Vec<_>>().join("\n");
    if random.bool() { text + "\n" } else { text }
}

/// Text with its matches far apart, so that it spans blocks of the index and windows of the reader.
pub(crate) fn long_text(random: &mut Rng) -> String {
    // Varied text makes shorter blocks.
    let marks = pick(random, &["-", "-", "!#%&*+,-/:;<=>?@^`|~"]).as_bytes();
    let filler = |random: &mut Rng| {
        let length = random.usize(300..3000);
        let line = |random: &mut Rng| -> String {
            (0..length).map(|_| marks[random.usize(..marks.len())] as char).chain(['\n']).collect()
        };
        (0..random.usize(..4)).map(|_| line(random)).collect::<String>().repeat(random.usize(..14))
    };
    (0..random.usize(2..6)).map(|_| lines(random, 3) + &filler(random)).collect()
}

/// A file as people save them: any line end, any encoding, sometimes binary.
pub(crate) fn content(random: &mut Rng) -> Vec<u8> {
    let text = if random.u8(..6) == 0 { long_text(random) } else { lines(random, 8) };
    let text = if random.u8(..5) == 0 { text.replace('\n', "\r\n") } else { text };
    match random.u8(..14) {
        0 => format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        1 => format!("\u{feff}{text}").into(),
        2 => text.chars().map(|c| c as u8 | u8::from(c as u8 == 0)).collect(),
        3 => format!("\0{text}").into(),
        _ => text.into(),
    }
}

pub(crate) fn regex(random: &mut Rng, depth: u8) -> String {
    let atoms = [
        "kiwi",
        "iwi",
        "Kiwi",
        "plum",
        "fig",
        "_tree",
        "straße",
        "ï",
        "日本",
        "234",
        "beef",
        " ",
        ".",
        r"\w",
        r"\d",
        r"\s",
        r"\b",
        "^",
        "$",
        "[a-f]",
        "[^k]",
        "[kK]",
        r"a\.c",
        r"\(x\)",
        "[0-9a-f]{4}",
        r"\w+",
        ".*",
        r"\x{fffd}",
        r"[^\x00-\x7f]",
        r"\p{Han}",
        "[ïi]",
    ];
    match if depth == 0 { 0 } else { random.u8(..7) } {
        0 | 1 => pick(random, &atoms).into(),
        2 | 3 => (0..random.usize(2..4)).map(|_| regex(random, depth - 1)).collect(),
        4 => format!("(?:{}|{})", regex(random, depth - 1), regex(random, depth - 1)),
        5 => format!(
            "(?:{}){}",
            regex(random, depth - 1),
            pick(random, &["?", "+", "*", "{2}", "{1,2}", "+?"])
        ),
        _ => format!("(?i:{})", regex(random, depth - 1)),
    }
}

/// A pattern that can span lines, in the dialect that we share with ripgrep. It has no `^` or `\b`, since
/// ripgrep's searcher starts afresh after each match, with no sight of the text before.
pub(crate) fn multiline_regex(random: &mut Rng) -> String {
    let bridge = pick(random, &[r"\n", r"\s+", r".{1,12}?", r"[^\n]*\n[^\n]*", r"\W+"]);
    loop {
        let pattern = regex(random, 1) + bridge + &regex(random, 1);
        if !pattern.replace("[^", "").contains('^') && !pattern.contains(r"\b") {
            return pattern;
        }
    }
}

pub(crate) fn glob(random: &mut Rng) -> &'static str {
    pick(
        random,
        &[
            "*",
            "*.rs",
            "**/*.{rs,py}",
            "a/**",
            "src/*",
            "*/",
            "?",
            "m.*",
            "a/b/*.txt",
            "[a-m]*",
            "./z",
            "é/*",
            "*.md",
        ],
    )
}

pub(crate) fn request(random: &mut Rng) -> Value {
    let mut request = match random.u8(..8) {
        0 => json!({ "op": "glob", "pattern": glob(random), "kind": pick(random, &["file", "dir", "any"]) }),
        1 => json!({ "op": "ls", "depth": random.u8(1..4) }),
        2 => {
            return json!({ "op": "read", "path": path(random), "line": random.u8(1..60), "limit": random.u8(..4), "max_columns": 20 });
        }
        _ => {
            let mode =
                pick(random, &["content", "content", "count", "files_with_matches", "files_without_match"]);
            json!({ "op": "grep", "pattern": regex(random, 2), "output_mode": mode, "max_columns": 30 })
        }
    };
    let mut options =
        vec![("ignored", json!(true)), ("dotfiles", json!(false)), ("path", json!(dir(random)))];
    if request["op"] != "ls" {
        options.extend([
            ("ignore_case", json!(true)),
            ("exclude", json!(glob(random))),
            ("sort", json!("modified")),
        ]);
    }
    if request["op"] == "grep" {
        options.extend(["word", "invert", "multiline", "only_matching"].map(|flag| (flag, json!(true))));
        options.extend([
            ("glob", json!(glob(random))),
            ("before", json!(random.u8(..30))),
            ("after", json!(random.u8(..30))),
        ]);
    }
    request["limit"] = json!([0, 0, 1, 3, 50][random.usize(..5)]);
    options.into_iter().filter(|_| random.u8(..7) == 0).for_each(|(name, value)| request[name] = value);
    request
}

/// One change of any kind. Some cannot be made, as when a name is taken, and then do nothing.
pub(crate) fn edit(random: &mut Rng, tree: &Tree) {
    use std::fs;
    use std::io::Write;
    let [file, other] = [path(random), path(random)].map(|path| tree.join(path));
    let [a, b] = [dir(random), dir(random)].map(|dir| dir + pick(random, &["a", "b", "src"]));
    let config = |random: &mut Rng, name: &str| tree.join(dir(random) + name);
    _ = match random.u8(..22) {
        0..6 => tree.try_write(file, content(random)),
        6 | 7 => {
            fs::OpenOptions::new().append(true).open(file).and_then(|mut file| file.write_all(b"kiwi plum\n"))
        }
        8 => fs::remove_file(file),
        9 => fs::rename(file, other),
        10 | 11 => fs::rename(tree.join(a), tree.join(b)),
        12 => fs::remove_dir_all(tree.join(a)),
        13 => std::os::unix::fs::symlink(pick(random, &["m.rs", "a", "../b", "/x"]), file),
        14 | 15 => {
            let name = pick(random, &[".gitignore", ".ignore", ".git/info/exclude"]);
            tree.try_write(
                config(random, name),
                pick(random, &["*.o\n", "b/\n", "*.rs\n!m.rs\n", "/src\n", ""]),
            )
        }
        16 => {
            let rules =
                ["hide = ['*.py']", "deny = ['b']", "ignore = ['z', '!*.o']", "hide = ['/a']", "# none"];
            tree.try_write(config(random, "transom.toml"), pick(random, &rules))
        }
        17 => tree.try_write(format!("{a}/{}", pick(random, &["CACHEDIR.TAG", "transom.toml"])), ""),
        18 | 19 => {
            let name = pick(random, &[".gitignore", ".ignore", "transom.toml", "CACHEDIR.TAG"]);
            fs::remove_file(config(random, name))
        }
        20 => fs::create_dir_all(tree.join(a)),
        _ => fs::File::open(file).and_then(|file| {
            file.set_modified(std::time::UNIX_EPOCH + std::time::Duration::from_secs(random.u64(..9)))
        }),
    };
}

pub(crate) fn tree(random: &mut Rng) -> Tree {
    let tree = Tree::new(&[]);
    (0..random.usize(5..30)).for_each(|_| tree.write(path(random), content(random)));
    (0..10).for_each(|_| edit(random, &tree));
    tree
}
