//! The Python package, which `python3` must be able to import.

use std::process::Command;

use transom_tests::{Case, Host, example, project_dir};

fn python(script: &str) -> Command {
    let mut python = Command::new("python3");
    python.arg(project_dir().join("host/python/tests").join(script));
    python
}

#[test]
fn cases_pass_through_the_package() {
    Case::check_all(|root, flags| Host::typed(python("call.py").arg("--root").arg(root).args(flags)));
}

#[test]
fn the_packages_tests_of_mounts_pass() {
    assert!(python("test_mounts.py").status().unwrap().success());
}

#[test]
fn the_packages_tests_of_embedding_pass() {
    assert!(python("test_embedding.py").status().unwrap().success());
}

#[test]
fn the_packages_own_tests_pass() {
    assert!(
        python("test_package.py").env("TRANSOM_TEST_POLICY", example("embargo")).status().unwrap().success()
    );
}

#[test]
fn the_packages_tests_of_documents_pass() {
    let mut tests = python("test_documents.py");
    assert!(tests.env("TRANSOM_TEST_EXTRACTOR", example("strings")).status().unwrap().success());
}
