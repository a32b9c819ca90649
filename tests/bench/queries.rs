//! What the search benchmarks ask.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, RandomState};
use std::path::Path;

use serde_json::{Value, json};
use transom::{Answer, Glob, Grep, Read, Request, View};

use crate::peers::{output, rg};
use crate::routes::typed_pages;

#[derive(Clone)]
pub(crate) struct Query {
    pub(crate) is_glob: bool,
    pub(crate) pattern: String,
    /// 0 for every row.
    pub(crate) limit: u64,
}

impl Query {
    pub(crate) fn grep(pattern: &str) -> Self {
        Self { is_glob: false, pattern: pattern.into(), limit: 0 }
    }

    pub(crate) fn glob(pattern: &str) -> Self {
        Self { is_glob: true, ..Self::grep(pattern) }
    }

    pub(crate) fn label(&self) -> String {
        match self {
            Self { is_glob: true, pattern, .. } => format!("glob `{pattern}`"),
            Self { limit: 0, pattern, .. } => format!("`{pattern}`"),
            Self { limit, pattern, .. } => format!("first {limit} of `{pattern}`"),
        }
    }

    pub(crate) fn json(&self) -> Value {
        let Self { pattern, limit, .. } = self;
        match self.is_glob {
            true => json!({ "op": "glob", "pattern": pattern, "limit": limit }),
            false => json!({ "op": "grep", "pattern": pattern, "output_mode": "content", "limit": limit }),
        }
    }

    pub(crate) fn rg_args(&self) -> Vec<&str> {
        if self.is_glob { vec!["--files"] } else { vec!["--line-number", "--regexp", &self.pattern] }
    }

    /// Each page that the query takes.
    pub(crate) fn pages(&self, view: &View) -> Vec<Answer> {
        let request = match self.is_glob {
            true => Request::Glob(Glob { limit: self.limit, ..Glob::new(&self.pattern) }),
            false => Request::Grep(Grep { limit: self.limit, ..Grep::new(&self.pattern) }),
        };
        typed_pages(view, &request)
    }

    /// The rows that we give, after checking a whole grep's files and lines against ripgrep's.
    pub(crate) fn checked_rows(&self, view: &View, tree: &Path) -> usize {
        // A sum of hashes is the same in any order.
        let hasher = RandomState::new();
        let add = |(count, sum): (usize, u64), place: (&str, u64)| {
            (count + 1, sum.wrapping_add(hasher.hash_one(place)))
        };
        let ours = self.pages(view).iter().fold((0, 0), |so_far, page| match page {
            Answer::Grep(page) => page.matches().iter().map(|row| (&*row.path, row.line)).fold(so_far, add),
            Answer::Glob(page) => (so_far.0 + page.filenames.len(), 0),
            _ => so_far,
        });
        if !self.is_glob && self.limit == 0 {
            let theirs = output(rg(tree).args(["--null", "--crlf"]).args(self.rg_args()));
            let theirs = String::from_utf8_lossy(&theirs);
            let rows = theirs.split('\n').filter_map(|row| row.split_once('\0'));
            let places = rows.filter_map(|(path, rest)| Some((path, rest.split_once(':')?.0.parse().ok()?)));
            assert_eq!(ours, places.fold((0, 0), add), "{} differs from ripgrep", self.pattern);
        }
        ours.0
    }
}

/// The queries whose figures on the Linux tree are the project's targets.
pub(crate) fn fixed() -> Vec<Query> {
    let patterns = [
        "tcp_v4_syn_recv_sock",
        "zqxjk_absent_name",
        "PM_RESUME",
        "(?i)use-after-free",
        "ERR_SYS|PME_TURN_OFF|LINK_REQ_RST",
        r"struct\s+\w+_ops\s+\w+_fops",
        "[A-Z]+_SUSPEND",
        "spin_lock_irqsave",
        "return",
        r"\b[0-9a-f]{40}\b",
    ];
    let others = [Query { limit: 250, ..Query::grep("return") }, Query::glob("**/*.rs")];
    patterns.map(Query::grep).into_iter().chain(others).collect()
}

/// Names without end, drawn from the tree by `BENCH_SEED`.
pub(crate) fn names(view: &View) -> impl Iterator<Item = String> {
    let mut random =
        fastrand::Rng::with_seed(std::env::var("BENCH_SEED").map_or(1, |seed| seed.parse().unwrap()));
    let files = view.glob(&Glob::new("*.*")).unwrap().filenames;
    let draw = move || {
        let text =
            view.read(&Read::new(random.choice(&files).unwrap())).map(|read| read.text).unwrap_or_default();
        let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        let names: BTreeSet<_> =
            words.filter(|word| word.len() >= 7 && word.starts_with(char::is_alphabetic)).collect();
        random.choice(names).map(String::from)
    };
    std::iter::repeat_with(draw).flatten()
}

/// Queries that nobody chose: drawn names, in the shapes that agents ask.
pub(crate) fn drawn(view: &View) -> Vec<Query> {
    let (files, mut names) = (view.glob(&Glob::new("*.*")).unwrap().filenames, names(view));
    let mut name = || names.next().unwrap();
    let greps = [
        name(),
        name(),
        name(),
        format!(r"\b{}\b", name()),
        format!("(?i){}", name()),
        format!("{}|{}", name(), name()),
        format!(r"{}\s*\(", name()),
        format!(r"^\s*\w.*{}", name()),
        format!(r"{}\w*\s*=", &name()[..6]),
    ];
    let globs = [
        format!("*{}*", name()[..4].to_lowercase()),
        format!("{}/**/*.*", files[files.len() / 2].split('/').next().unwrap()),
    ];
    greps
        .iter()
        .map(|pattern| Query::grep(pattern))
        .chain(globs.iter().map(|pattern| Query::glob(pattern)))
        .collect()
}
