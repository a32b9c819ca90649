//! The npm package, which must have been built into `host/node/dist`.

use serde_json::Value;
use transom_tests::{Case, Host, Subject, example, node, project_dir};

/// A query has been read into its type first, and a run is passed on as it is written.
struct Package(Host);

impl Subject for Package {
    fn ask(&mut self, request: &Value) -> Value {
        match request["op"] == "run" {
            true => serde_json::from_str(&self.0.ask_raw(request.to_string().as_bytes())).unwrap(),
            false => self.0.ask(request),
        }
    }

    fn knows_host_paths(&self) -> bool {
        true
    }
}

#[test]
fn cases_pass_through_the_package() {
    Case::check_each(&Case::all(), |root, flags| Package(Host::through_node(root, flags)));
}

#[test]
fn the_packages_own_tests_pass() {
    let files = std::fs::read_dir(project_dir().join("host/node/tests")).unwrap();
    let files =
        files.map(|entry| entry.unwrap().path()).filter(|path| path.to_string_lossy().ends_with(".test.mjs"));
    assert!(
        node()
            .arg("--test")
            .args(files)
            .env("TRANSOM_TEST_POLICY", example("embargo"))
            .status()
            .unwrap()
            .success()
    );
}
