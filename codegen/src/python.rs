//! The generated parts of the Python SDK: the queries' keyword parameters, the table that checks
//! their values, the same parameters in the stub for prompts, and what each package exports.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::options::{Kind, Query, QueryOption, quoted};
use crate::{Region, packed};

pub(crate) fn regions(queries: &[Query]) -> Vec<Region> {
    let exports = exports(queries);
    // `ls` also takes a batch of directories, so its signature is its own.
    let queries = || queries.iter().filter(|query| query.op != "ls");
    let signatures = queries().map(|query| Region {
        file: "guest-sdk/python/transom/_queries/__init__.py",
        after: vec![format!("    def {}(\n", query.op), "        *,\n".into()],
        // `read` also takes `offset`, as another name for `line`.
        before: if query.op == "read" { "        offset:" } else { "    ) ->" },
        text: query.named_options().map(|option| format!("        {},\n", parameter(option))).collect(),
    });
    let stubs = queries().map(|query| Region {
        file: "guest-sdk/python/transom.pyi",
        after: vec![format!("def {}(", query.op), " *,".into()],
        before: if query.op == "read" { "    offset:" } else { ") ->" },
        text: format!(
            "\n{}\n",
            packed("    ", query.named_options().map(|option| stub_parameter(option) + ","))
        ),
    });
    let mut checks = BTreeMap::new();
    // Where two queries differ on a name, the later one checks that option itself.
    for option in queries().flat_map(Query::named_options) {
        checks.entry(&option.name).or_insert_with(|| check(option));
    }
    let table = Region {
        file: "guest-sdk/python/transom/_queries/arguments.py",
        after: vec!["    # The rest are generated".into(), "\n".into()],
        before: "}\n",
        text: checks.iter().map(|(name, check)| format!("    {name:?}: {check},\n")).collect(),
    };
    signatures.chain(stubs).chain([table]).chain(exports).collect()
}

/// The queries as functions of the guest's package, and as coroutines of the host's workspace.
fn exports(queries: &[Query]) -> [Region; 2] {
    let each = |line: fn(&str) -> String| queries.iter().map(|query| line(query.op)).collect::<String>();
    let names: Vec<String> = queries.iter().map(|query| query.op.into()).collect();
    let functions = Region {
        file: "guest-sdk/python/transom/__init__.py",
        after: vec!["# These are generated".into(), "\n".into()],
        before: "# The end",
        text: each(|op| format!("{op} = _workspace.{op}\n"))
            + &format!("__all__ += [{}]\n", quoted(&names, ", ")),
    };
    let coroutines = Region {
        file: "host/python/python/transom/_workspace.py",
        after: vec!["# These are generated".into(), "\n".into()],
        before: "    # The end",
        text: each(|op| format!("    a{op} = asynchronous(Queries.{op})\n")),
    };
    [functions, coroutines]
}

fn literal(value: &Value) -> String {
    match value {
        Value::Null => "None".into(),
        Value::Bool(true) => "True".into(),
        Value::Bool(false) => "False".into(),
        _ => value.to_string(),
    }
}

fn annotation(kind: &Kind) -> String {
    match kind {
        Kind::Flag => "bool".into(),
        Kind::Count { .. } | Kind::Line => "int".into(),
        Kind::Text => "str".into(),
        Kind::Paths | Kind::Texts => "Globs".into(),
        Kind::Choice(names) => format!("Literal[{}]", quoted(names, ", ")),
    }
}

/// None stands for a count of 0 too, so that `limit=None` means no limit.
fn takes_none(option: &QueryOption) -> bool {
    option.default.is_null() || option.default == 0
}

fn parameter(option: &QueryOption) -> String {
    let (name, or_none) = (&option.name, if takes_none(option) { " | None" } else { "" });
    let default = if option.default.is_array() { "None".into() } else { literal(&option.default) };
    format!("{name}: {}{or_none} = {default}", annotation(&option.kind))
}

/// The stub is for a prompt, so it shows only the plain way to give each option.
fn stub_parameter(option: &QueryOption) -> String {
    let (name, or_none) = (&option.name, if option.default.is_null() { " | None" } else { "" });
    format!("{name}: {}{or_none} = {}", annotation(&option.kind), literal(&option.default))
}

fn check(option: &QueryOption) -> String {
    let check = match &option.kind {
        Kind::Flag => "_flag".into(),
        Kind::Count { bits } => format!("_count({bits})"),
        Kind::Text => "_text".into(),
        Kind::Line => "_line".into(),
        Kind::Paths | Kind::Texts => "_texts".into(),
        Kind::Choice(names) => format!("_choice({})", quoted(names, ", ")),
    };
    if takes_none(option) { format!("_or({}, {check})", literal(&option.default)) } else { check }
}
