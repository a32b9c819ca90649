//! Random questions, most of them about paths that exist on at least one side.

use fastrand::Rng;
use serde_json::{Value, json};
use transom::View;

use crate::ask_directly;
use crate::scenario::{pick, random_path};

fn path(rng: &mut Rng, known: &[&str]) -> String {
    let path = pick(rng, known);
    match rng.u8(..14) {
        0 => random_path(rng),
        1 => format!("{path}/{}", random_path(rng)),
        2 => format!("{path}/.."),
        3 => format!("{path}/"),
        4 => path.to_uppercase(),
        5 => path.replace('é', "e\u{301}"),
        6..9 => path.rsplit_once('/').map_or(".", |(dir, _)| dir).into(),
        9 | 10 => near_miss(rng, path),
        _ => path.into(),
    }
}

/// A slip whose error offers similar entries, among which hidden ones would often be.
fn near_miss(rng: &mut Rng, path: &str) -> String {
    let other = random_path(rng);
    let path = if rng.bool() { path } else { &other };
    match rng.u8(..6) {
        0 => path.rsplit('/').next().unwrap().into(),
        1 => format!("{}.bak", path.trim_end_matches(".rs")),
        2 => format!("{path}:12"),
        3 => format!("C:\\work\\{}", path.replace('/', "\\")),
        4 => format!("/another/machine/{path}"),
        _ => format!("../sibling/{path}"),
    }
}

fn glob(rng: &mut Rng, known: &[&str]) -> String {
    match rng.u8(..6) {
        0 => path(rng, known),
        1 => format!("{}/{}", path(rng, known), pick(rng, &["*", "**", "**/*.rs"])),
        _ => pick(rng, &["*", "*", "*.rs", "*/", "*/*", "{a,b,src}", "?", "*.toml", "src", "**/a/*"]).into(),
    }
}

fn request(rng: &mut Rng, known: &[&str]) -> Value {
    let (mut request, options) = match rng.u8(..8) {
        0 => return json!({ "op": "read", "path": path(rng, known), "line": pick(rng, &["1", "-1"]) }),
        1 | 2 => (json!({ "op": "ls" }), json!({ "depth": rng.u8(2..5) })),
        3 | 4 => (
            json!({ "op": "glob", "pattern": glob(rng, known) }),
            json!({ "kind": pick(rng, &["dir", "any"]), "sort": "modified", "ignore_case": true,
                "exclude": glob(rng, known) }),
        ),
        5 => (
            json!({ "op": "outline" }),
            json!({ "name": pick(rng, &["one", "THREE", "nowhere"]), "kind": "function", "ignore_case": true,
                "glob": glob(rng, known), "type": "rust" }),
        ),
        _ => (
            json!({ "op": "grep", "pattern": pick(rng, &["one", "three", "é", "^", "hide", "nowhere"]) }),
            json!({ "output_mode": pick(rng, &["content", "count", "files_without_match"]), "sort": "modified",
                "glob": glob(rng, known), "type": "rust", "invert": true, "ignore_case": true }),
        ),
    };
    let common = json!({ "path": path(rng, known), "ignored": true, "dotfiles": false,
        "limit": rng.u8(..4), "offset": rng.u8(..3) });
    let options = [options, common].into_iter().flat_map(|some| some.as_object().unwrap().clone());
    request.as_object_mut().unwrap().extend(options.filter(|_| rng.u8(..3) == 0));
    if request["op"] == "grep" && rng.u8(..4) == 0 {
        request["path"] = json!([path(rng, known), pick(rng, known), pick(rng, &[".", "src"])]);
    }
    request
}

/// A page that `view` cuts is followed by the request for the next.
pub(crate) fn queries(rng: &mut Rng, known: &[&str], view: &View, count: usize) -> Vec<Value> {
    let mut next = None;
    let one = |_| {
        let mut request = next.take().unwrap_or_else(|| request(rng, known));
        let (asked, answer) = (request.clone(), ask_directly(view, &request));
        let cursor = &answer[1]["listings"].get(0).unwrap_or(&answer[1])["next_cursor"];
        if cursor.is_string() && rng.bool() {
            (request["cursor"], request["offset"]) = (cursor.clone(), json!(0));
            next = Some(request);
        }
        asked
    };
    (0..count).map(one).collect()
}

/// Lines for the guest `files`.
pub(crate) fn commands(rng: &mut Rng, known: &[&str], count: usize) -> Vec<String> {
    let names = ["read", "read", "list", "link", "real", "raw-stat", "raw-lstat", "writes"];
    let random = (1..count).map(|_| format!("{} {}", pick(rng, &names), path(rng, known)));
    ["tree".into()].into_iter().chain(random).collect()
}

/// The twins can agree on near misses only if they are asked for some.
#[test]
fn the_questions_draw_offers_of_both_kinds() {
    let mut kinds = Vec::new();
    for seed in 0..6 {
        let rng = &mut Rng::with_seed(seed);
        let scenario = crate::scenario::Scenario::new(seed, rng, false);
        let [_, twin] = scenario.sides(None);
        let (paths, view) = (twin.paths(), twin.view(crate::Mode::of(0)));
        let known: Vec<_> = paths.iter().map(String::as_str).collect();
        let questions = (0..100).map(|_| request(rng, &known)).filter(|request| request["op"] != "outline");
        let answers = questions.map(|request| ask_directly(&view, &request));
        let offers =
            answers.filter(|answer| answer[1].as_str().is_some_and(|text| text.contains("did you mean")));
        kinds.extend(offers.map(|answer| answer[2].clone()));
    }
    assert!(kinds.len() > 20 && kinds.contains(&json!("outside-root")), "{kinds:?}");
}
