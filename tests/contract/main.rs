//! The contract's cases, by every route.

mod sdk;
mod stores;

use transom_tests::{Case, Host};

#[test]
fn cases_pass_by_scanning() {
    Case::check_each(&Case::all(), |root, flags| Host::call(root, &[flags, &["--no-index"]].concat()));
}

#[test]
fn cases_pass_with_the_index() {
    Case::check_each(&Case::all(), Host::call);
}

#[test]
fn cases_pass_on_the_portable_path() {
    Case::check_each(&Case::all(), |root, flags| Host::call(root, &[flags, &["--portable"]].concat()));
}

#[test]
fn cases_pass_through_a_guest() {
    let (outlines, others): (Vec<_>, Vec<_>) =
        Case::all().into_iter().partition(|case| case.mentions(r#""op":"outline""#));
    Case::check_each(&others, Host::relay);
    Case::check_each(&outlines, |root, flags| Host::relay_by("outline_relay", root, flags));
}
