//! A random tree under a random policy, and its twin.
//!
//! The twin has no hide rules and lacks what they hid. It also lacks all that lies under a denied
//! directory, and its denied files hold something else. What a rule covers is worked out here, and
//! never asked of transom.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::ffi::OsStrExt;

use fastrand::Rng;
use rustix::fs::{AtFlags, CWD, Timespec, Timestamps, utimensat};
use serde_json::{Value, json};
use transom::{Kind, Verdict, View, Workspace, WorkspaceBuilder};
use transom_tests::{StoreKind, Stored, Tree};
use transom_tools::{Hooks, OpenOptions, Tenant};

use crate::Mode;

const NAMES: &[&str] = &[
    "a",
    "A",
    "b",
    "src",
    "Src",
    "x.rs",
    "y.rs",
    "n.md",
    ".dot",
    "é",
    "e\u{301}",
    "a.b",
    "node_modules",
    ".env",
    ".pgpass~",
    "x.rs.gz",
    "b.GZ",
    "n.md.gz",
];
/// Stands for a name that is not UTF-8.
const BAD_NAME: &str = "\u{fffd}.rs";
const CONTENTS: &[&str] = &[
    "",
    "one\n",
    "one two\nthree\r\nONE\n",
    "two\0binary",
    "# one\nfn one() {}\nfn three() {}\n",
    "é one\n\n\nthree",
];
/// Denied by what they hold. The twin has the second in place of the first.
const KEYS: [&str; 2] = ["-----BEGIN PRIVATE KEY-----\none two\n", "PuTTY-User-Key-File-3: three\n"];
/// The same for compressed files, whose size and time are shown, so these compress to one size.
const COMPRESSED_KEYS: [&str; 2] =
    ["-----BEGIN PRIVATE KEY-----\none\n", "-----BEGIN PRIVATE KEY-----\ntwo\n"];
const ASSISTANT_FILE: &str = ".cursorignore";
const POLICY_FILE: &str = "transom.toml";

pub(crate) fn pick<T: Clone>(rng: &mut Rng, from: &[T]) -> T {
    from[rng.usize(..from.len())].clone()
}

pub(crate) fn random_path(rng: &mut Rng) -> String {
    let step = |rng: &mut Rng| if rng.u8(..4) == 0 { ".." } else { pick(rng, NAMES) };
    (0..rng.usize(1..4)).map(|_| step(rng)).collect::<Vec<_>>().join("/")
}

fn name_of(path: &str) -> &str {
    path.rsplit('/').next().unwrap()
}

fn kind_of(content: &Value) -> Kind {
    match content {
        Value::Null => Kind::Dir,
        Value::String(_) => Kind::File,
        _ if content["link"].is_string() => Kind::Symlink,
        _ if content["fifo"] == true => Kind::Other,
        _ => Kind::File,
    }
}

/// The path of what a compressed file holds.
fn original(path: &str) -> Option<&str> {
    path.strip_suffix(".gz").or_else(|| path.strip_suffix(".GZ"))
}

fn hash(of: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    of.hash(&mut hasher);
    hasher.finish()
}

fn fold(text: &str) -> String {
    text.to_lowercase().replace("e\u{301}", "é")
}

/// Whether a list of the few forms of rule that are generated covers a path.
fn covers(rules: &[String], path: &str, kind: Kind) -> bool {
    let matches = |rule: &str, path: &str, kind: Kind| {
        let (rule, path) = (fold(rule.trim_start_matches('!')), fold(path));
        match (rule.strip_prefix('/'), rule.strip_prefix('*'), rule.strip_suffix('/')) {
            (Some(anchored), ..) => path == anchored,
            (_, Some(ending), _) => path.ends_with(ending),
            (.., Some(name)) => name_of(&path) == name && matches!(kind, Kind::Dir | Kind::Symlink),
            _ => name_of(&path) == rule,
        }
    };
    let last = |path, kind| rules.iter().rposition(|rule| matches(rule, path, kind));
    let own = last(path, kind);
    let of_original = original(path).filter(|_| kind != Kind::Dir).and_then(|path| last(path, Kind::File));
    [own, own.max(of_original)].into_iter().flatten().any(|at| !rules[at].starts_with('!'))
}

/// The rules of the flags, or of the `transom.toml` in a directory.
#[derive(Debug, Default)]
struct Lists {
    hide: Vec<String>,
    deny: Vec<String>,
}

/// Hides and denies by chance, and leaves configuration alone.
fn hook(seed: u64, path: &str, kind: Kind) -> Verdict {
    match hash((seed, path, kind)) % 12 {
        _ if !NAMES.contains(&name_of(path)) && name_of(path) != BAD_NAME => Verdict::Allow,
        0 | 1 => Verdict::Hide,
        2 => Verdict::deny("by chance"),
        _ => Verdict::Allow,
    }
}

#[derive(Debug)]
pub(crate) struct Scenario {
    seed: u64,
    entries: BTreeMap<String, Value>,
    flags: Lists,
    /// By directory, which is empty or ends in `/`.
    files: BTreeMap<String, Lists>,
    has_hook: bool,
}

/// One of the two trees.
pub(crate) struct Side<'a> {
    pub(crate) tree: Tree,
    /// Without it, the tree is the root.
    stored: Option<Stored>,
    scenario: &'a Scenario,
    is_twin: bool,
}

impl Scenario {
    pub(crate) fn new(seed: u64, rng: &mut Rng, has_hook: bool) -> Self {
        let (entries, files) = Default::default();
        let mut scenario = Self { seed, entries, flags: Lists::default(), files, has_hook };
        scenario.grow(rng, "", 3);
        scenario.flags = scenario.lists(rng, "");
        scenario
    }

    fn grow(&mut self, rng: &mut Rng, dir: &str, levels: usize) {
        for _ in 0..rng.usize(levels..3 * levels + 3) {
            let path = format!("{dir}{}", pick(rng, NAMES));
            let content = match rng.u8(..40) {
                _ if self.entries.contains_key(&path) => continue,
                0..12 if levels > 0 => Value::Null,
                12..16 => json!({ "link": random_path(rng) }),
                16..20 if let Some(to) = rng.choice(self.entries.keys()) => {
                    json!({ "link": "../".repeat(3 - levels) + to })
                }
                20 if rng.u8(..4) == 0 => json!({ "fifo": true }),
                21 => json!({ "link": "/" }),
                22..25 => json!(KEYS[0]),
                25..28 if original(&path).is_some() => json!({ "gzip": COMPRESSED_KEYS[0] }),
                // This one is cut short.
                28 | 29 if original(&path).is_some() => json!({ "hex": "1f8b08000000000000034b" }),
                ..38 if original(&path).is_some() => json!({ "gzip": pick(rng, CONTENTS) }),
                _ => json!(pick(rng, CONTENTS)),
            };
            self.entries.insert(path.clone(), content.clone());
            if content.is_null() {
                self.grow(rng, &format!("{path}/"), levels - 1);
            }
        }
        let (name, content) = match rng.u8(..16) {
            0..3 => (".gitignore", pick(rng, NAMES).to_string()),
            3 => ("CACHEDIR.TAG", String::new()),
            4 => (".git/info/exclude", "*.md".into()),
            5 if cfg!(target_os = "linux") => (BAD_NAME, "one".into()),
            6 if !dir.is_empty() => (POLICY_FILE, "hide = [".into()),
            7..11 => return drop(self.files.insert(dir.into(), self.lists(rng, dir))),
            11 | 12 => (ASSISTANT_FILE, pick(rng, NAMES).to_string()),
            _ => return,
        };
        self.entries.insert(format!("{dir}{name}"), content.into());
    }

    fn lists(&self, rng: &mut Rng, dir: &str) -> Lists {
        let ordinary = self.entries.keys().filter(|path| NAMES.contains(&name_of(path)));
        // A rule is refused if some spelling of one of its directories is a symlink.
        let links = self.entries.iter().filter(|(_, content)| kind_of(content) == Kind::Symlink);
        let links: Vec<_> = links.map(|(path, _)| fold(path) + "/").collect();
        let ordinary = ordinary.filter(|path| !links.iter().any(|link| fold(path).starts_with(link)));
        let below: Vec<_> = ordinary.filter_map(|path| path.strip_prefix(dir)).collect();
        let mut list = |most| {
            let rule = |rng: &mut Rng| match rng.u8(..8) {
                0 => "*.rs".to_string(),
                1 => pick(rng, NAMES).to_uppercase(),
                2 => format!("{}/", pick(rng, NAMES)),
                3 => format!("!{}", pick(rng, NAMES)),
                _ => rng.choice(&below).map_or("b".into(), |path| format!("/{path}")),
            };
            (0..rng.usize(..most)).map(|_| rule(rng)).collect()
        };
        Lists { hide: list(5), deny: list(3) }
    }

    /// The verdict on the entry itself, whatever lies above it.
    fn verdict(&self, path: &str) -> Verdict {
        let kind = self.entries.get(path).map_or(Kind::Dir, kind_of);
        let files = self.files.iter().filter_map(|(dir, lists)| Some((lists, path.strip_prefix(dir)?)));
        let in_force: Vec<_> = files.chain([(&self.flags, path)]).collect();
        let hooked = if self.has_hook { hook(self.seed, path, kind) } else { Verdict::Allow };
        if hooked == Verdict::Hide || in_force.iter().any(|(lists, path)| covers(&lists.hide, path, kind)) {
            Verdict::Hide
        } else if name_of(path) == ".env"
            || (name_of(path) == ".pgpass~" && kind != Kind::Dir)
            || self.entries.get(path).is_some_and(|content| content == KEYS[0])
            || self.is_kept_from_assistants(path, kind)
            || self.entries.contains_key(&format!("{path}/{POLICY_FILE}"))
            || in_force.iter().any(|(lists, path)| covers(&lists.deny, path, kind))
        {
            Verdict::deny("")
        } else {
            hooked
        }
    }

    fn is_kept_from_assistants(&self, path: &str, kind: Kind) -> bool {
        self.entries.iter().any(|(file, rule)| {
            let below = file.strip_suffix(ASSISTANT_FILE).and_then(|dir| path.strip_prefix(dir));
            below.is_some_and(|below| covers(&[rule.as_str().unwrap().into()], below, kind))
        })
    }

    fn is_in_twin(&self, path: &str) -> bool {
        let mut above = path.match_indices('/').map(|(end, _)| &path[..end]);
        // A broken policy file is what denies its directory.
        if let Some(dir) =
            path.strip_suffix(&format!("/{POLICY_FILE}")).filter(|_| self.entries.contains_key(path))
        {
            return self.is_in_twin(dir);
        }
        self.verdict(path) != Verdict::Hide && above.all(|dir| self.verdict(dir) == Verdict::Allow)
    }

    pub(crate) fn secrets(&self) -> usize {
        self.entries.keys().filter(|path| !self.is_in_twin(path)).count()
    }

    pub(crate) fn sides(&self, store: Option<StoreKind>) -> [Side<'_>; 2] {
        [false, true].map(|is_twin| {
            let tree = self.build(is_twin);
            Side { stored: store.map(|kind| Stored::new(kind, tree.path())), tree, scenario: self, is_twin }
        })
    }

    fn build(&self, is_twin: bool) -> Tree {
        let mut entries = self.entries.clone();
        for (dir, Lists { hide, deny }) in &self.files {
            let hide = if is_twin { &[][..] } else { hide };
            entries.insert(
                format!("{dir}{POLICY_FILE}"),
                format!("hide = {}\ndeny = {}", json!(hide), json!(deny)).into(),
            );
        }
        entries.retain(|path, _| !is_twin || self.is_in_twin(path));
        let is_disguised = |path: &str| is_twin && self.verdict(path) != Verdict::Allow;
        for (_, content) in entries.iter_mut().filter(|(path, _)| is_disguised(path)) {
            match kind_of(content) {
                Kind::File if content == KEYS[0] => *content = json!(KEYS[1]),
                Kind::File => *content = json!("two three and more"),
                Kind::Symlink => *content = json!({ "link": "." }),
                Kind::Dir | Kind::Other => {}
            }
        }
        for content in entries.values_mut().filter(|content| is_twin && content["gzip"] == COMPRESSED_KEYS[0])
        {
            content["gzip"] = COMPRESSED_KEYS[1].into();
        }
        let tree = Tree::new(entries.clone().into_iter().collect());
        for (path, content) in &entries {
            let time = Timespec { tv_sec: (hash((path, is_disguised(path))) % 1000) as i64, tv_nsec: 0 };
            // A directory's time is left to differ, since it moves with hidden entries.
            if !content.is_null() {
                let times = Timestamps { last_access: time, last_modification: time };
                utimensat(CWD, tree.join(path), &times, AtFlags::SYMLINK_NOFOLLOW).unwrap();
            }
            // A second name outside the view raises the link count on one side only.
            if !is_twin && kind_of(content) == Kind::File && hash(path).is_multiple_of(8) {
                _ = std::fs::hard_link(tree.join(path), tree.join(format!("{}.link", hash(path))));
            }
            if name_of(path) == BAD_NAME {
                std::fs::rename(
                    tree.join(path),
                    tree.join(path).with_file_name(OsStr::from_bytes(b"\xff.rs")),
                )
                .unwrap();
            }
        }
        tree
    }
}

impl Side<'_> {
    /// Ignore files have their effect though hidden, so the twin has to keep and hide them too.
    fn hidden(&self) -> Vec<&str> {
        let own =
            self.scenario.flags.hide.iter().map(String::as_str).chain(["*.link"]).filter(|_| !self.is_twin);
        own.chain(self.scenario.seed.is_multiple_of(3).then_some(".gitignore")).collect()
    }

    pub(crate) fn flags(&self) -> Vec<&str> {
        let denied = self.scenario.flags.deny.iter().flat_map(|rule| ["--deny", rule]);
        self.hidden().into_iter().flat_map(|rule| ["--hide", rule]).chain(denied).collect()
    }

    /// What comes before the tree's paths in the workspace.
    fn prefix(&self) -> String {
        self.stored.as_ref().map(|_| format!("{}/", Stored::NAME)).unwrap_or_default()
    }

    /// Half of the mounts are seen as the root of a view. The lower bits of a seed choose the [`Mode`].
    fn is_rooted_in_mount(&self) -> bool {
        self.stored.is_some() && self.scenario.seed & 4 != 0
    }

    /// The paths of both trees, as the view spells them.
    pub(crate) fn paths(&self) -> Vec<String> {
        let prefix = if self.is_rooted_in_mount() { String::new() } else { self.prefix() };
        self.scenario.entries.keys().map(|path| format!("{prefix}{path}")).collect()
    }

    fn hook(&self) -> impl Fn(&str, Kind) -> Verdict + use<> {
        let (seed, is_twin, prefix) = (self.scenario.seed, self.is_twin, self.prefix());
        move |path, kind| match hook(seed, path.strip_prefix(&prefix).unwrap_or(path), kind) {
            Verdict::Hide if is_twin => Verdict::Allow,
            verdict => verdict,
        }
    }

    /// It has no index, which it would save in the user's own cache.
    pub(crate) fn tenant(&self) -> Tenant {
        let fs_access = self.scenario.has_hook.then(|| Box::new(self.hook()) as _);
        let options = OpenOptions {
            root: Some(self.tree.path().into()),
            hide: self.hidden().into_iter().map(Into::into).collect(),
            deny: self.scenario.flags.deny.clone(),
            index: false,
            hooks: Hooks { fs_access, ..Hooks::default() },
            ..OpenOptions::default()
        };
        Tenant::open(options).unwrap()
    }

    pub(crate) fn view(&self, mode: Mode) -> View {
        let Scenario { seed, has_hook, flags, .. } = self.scenario;
        let (seed, prefix) = (*seed, self.prefix());
        let builder = match &self.stored {
            Some(stored) => WorkspaceBuilder::default().mount(Stored::NAME, stored.mount()),
            None => Workspace::builder(self.tree.path()),
        };
        let moved =
            |rule: &str| rule.strip_prefix('/').map_or(rule.into(), |path| format!("/{prefix}{path}"));
        let builder = builder.hide(self.hidden().into_iter().map(moved));
        let builder = builder.deny(flags.deny.iter().map(|rule| moved(rule)));
        let hook = self.hook();
        let view = match (has_hook, seed % 5) {
            (false, _) => mode.open(builder),
            (true, 0) => mode.open(builder.fs_access(hook)),
            (true, _) => mode.open(builder).narrow(hook),
        };
        if self.is_rooted_in_mount() { view.with_root(Stored::NAME).unwrap() } else { view }
    }
}
