//! Tests of the contract as data, in `tests/contract/*.json`.
//!
//! A case has a `name`, `files`, optional `flags` and `root` (a subdirectory to serve, or null for none), and `steps`:
//!
//! - `{"ask": REQUEST, "want": RESULT}`. Fields left out of `want` are not compared, null means
//!   absent, and `{"has": TEXT}` is any string that holds the text.
//! - `{"ask": REQUEST, "error": KIND}`, with an optional `"says": TEXT`.
//! - `{"write": FILES}`, `{"remove": PATH}` or `{"rename": [FROM, TO]}`.
//!
//! A case with `needs_case` has names that differ only in case, and is passed over on a disk that cannot hold them.
//!
//! `$ROOT` is the root's host path, `$TOP` is that of `files`, and a `cursor` of `$NEXT` is the last answer's.
//! A step that runs a script or names `$TOP` is only for a subject on the host's side.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::{Host, Tree, project_dir};

/// One tree, and what is asked of it.
pub struct Case(Value);

/// What a case's questions are put to.
pub trait Subject {
    /// The envelope that answers `request`.
    fn ask(&mut self, request: &Value) -> Value;

    /// Whether `/` is the host's, and not the root.
    fn knows_host_paths(&self) -> bool;

    /// Called after each step that changes the files.
    fn tree_changed(&mut self) {}
}

/// Whether `got` has all that `want` describes.
pub fn fits(want: &Value, got: &Value) -> bool {
    match (want, got) {
        // A field that the interface under test does not have.
        _ if got == "$UNKNOWN" => true,
        (_, Value::String(text)) if let Some(part) = want["has"].as_str() => text.contains(part),
        (Value::Object(want), Value::Object(_)) => want.iter().all(|(name, want)| fits(want, &got[name])),
        (Value::Array(want), Value::Array(got)) => {
            want.len() == got.len() && want.iter().zip(got).all(|(want, got)| fits(want, got))
        }
        _ => want == got,
    }
}

impl Case {
    /// Every case.
    pub fn all() -> Vec<Self> {
        let files = std::fs::read_dir(project_dir().join("tests/contract"))
            .unwrap()
            .map(|entry| entry.unwrap().path());
        let files = files.filter(|path| path.extension().is_some_and(|extension| extension == "json"));
        files
            .flat_map(|file| serde_json::from_slice::<Vec<Value>>(&std::fs::read(file).unwrap()).unwrap())
            .map(Self)
            .collect()
    }

    /// Whether its flags mount anything.
    pub fn has_mounts(&self) -> bool {
        self.flags().any(|flag| flag.starts_with("--mount"))
    }

    /// Whether its compact JSON holds `text`, in a file, a flag or a step.
    pub fn mentions(&self, text: &str) -> bool {
        self.0.to_string().contains(text)
    }

    /// Whether it starts with an entry at `path`.
    pub fn has_file(&self, path: &str) -> bool {
        self.0["files"].get(path).is_some()
    }

    /// Whether it has files outside its root.
    pub fn has_surroundings(&self) -> bool {
        self.0.get("root").is_some()
    }

    /// The command's flags, as they are written.
    pub fn flags(&self) -> impl Iterator<Item = &str> {
        self.0["flags"].as_array().into_iter().flatten().map(|flag| flag.as_str().unwrap())
    }

    /// Runs every case that has no mounts against the hosts that `start` makes from a root and flags.
    pub fn check_all(start: impl Fn(&Path, &[&str]) -> Host) {
        Self::check_each(&Vec::from_iter(Self::all().into_iter().filter(|case| !case.has_mounts())), start);
    }

    /// Runs `cases` against what `start` makes from a root, which is empty for none, and flags.
    pub fn check_each<S: Subject>(cases: &[Self], start: impl Fn(&Path, &[&str]) -> S) {
        assert!(!cases.is_empty());
        let faults: Vec<_> = cases.iter().filter_map(|case| case.check(&start).err()).collect();
        assert!(faults.is_empty(), "{} cases failed:\n{}", faults.len(), faults.join("\n"));
    }

    fn check<S: Subject>(&self, start: impl Fn(&Path, &[&str]) -> S) -> Result<(), String> {
        if self.0["needs_case"] == true && Tree::new(json!({ "a": "" })).join("A").exists() {
            return Ok(());
        }
        let tree = Tree::new(self.0["files"].clone());
        let root = match self.0.get("root") {
            None => tree.path().into(),
            Some(root) => root.as_str().map_or_else(PathBuf::new, |root| tree.join(root)),
        };
        let on_host = |text: &str| {
            text.replace("$ROOT", root.to_str().unwrap()).replace("$TOP", tree.path().to_str().unwrap())
        };
        let flags: Vec<_> = self.flags().map(on_host).collect();
        let mut host = start(&root, &flags.iter().map(String::as_str).collect::<Vec<_>>());
        let mut cursor = Value::Null;
        for step in self.0["steps"].as_array().unwrap() {
            match step {
                _ if step["write"].is_object() => tree.write(&step["write"]),
                _ if let Some(path) = step["remove"].as_str() => tree.remove(path),
                _ if let Some((from, to)) = step["rename"][0].as_str().zip(step["rename"][1].as_str()) => {
                    std::fs::rename(tree.join(from), tree.join(to)).unwrap();
                }
                _ => {
                    let asked = step["ask"].to_string().replace("\"$NEXT\"", &cursor.to_string());
                    let spelled = match host.knows_host_paths() {
                        true => on_host(&asked),
                        false if step["ask"]["op"] == "run" || asked.contains("$TOP") => continue,
                        // A guest's way to the root's sibling is through `..`.
                        false => asked.replace("$ROOT2", "/../sibling").replace("$ROOT", "/"),
                    };
                    let got = host.ask(&serde_json::from_str(&spelled).unwrap());
                    let want = match step["error"].is_null() {
                        true => json!([true, step["want"], null]),
                        false => {
                            json!([false, { "has": step["says"].as_str().unwrap_or_default() }, step["error"]])
                        }
                    };
                    let leaks =
                        got.to_string().contains(tree.path().to_str().unwrap()) && !asked.contains("$ROOT");
                    if leaks || !fits(&want, &got) {
                        return Err(format!(
                            "{}: {asked}\n  want {want}\n  got  {:.900}",
                            self.0["name"],
                            got.to_string()
                        ));
                    }
                    cursor = got[1]["listings"].get(0).unwrap_or(&got[1])["next_cursor"].clone();
                    continue;
                }
            }
            host.tree_changed();
        }
        Ok(())
    }
}
