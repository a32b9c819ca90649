//! The tools' descriptions, and their request types' schemas in the plain form that every model's
//! API accepts. A client sends them with each request, so every byte counts.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Map, Value};
use transom::{Glob, Grep, List, Read};

use super::Definition;
use crate::run_request::RunRequest;

const GLOB: &str = "Find files by name. `*`, `?`, `**`, `[a-z]` and `{a,b}` work. Paths are relative to the \
workspace root, and .gitignore is obeyed. A cut page gives a `cursor`: repeat the query with it for the next.";

const GREP: &str = "Search the text of files, as ripgrep does. Gives file names, or with `output_mode` \
`content`, `path:line:text`. A cut page gives a `cursor` for the next.";

const LS: &str = "List directories as a tree with sizes. A cut page drops the deepest level first.";

const READ: &str = "Read lines of a text file. A cut answer gives the `line` to continue from.";

const RUN: &str = r#"Run a script in a sandbox that can read the workspace and nothing else: no writes, network or subprocesses. Only what it prints comes back, so filter and count there. Python 3.14 with its standard library, or JavaScript or TypeScript. These need no import, and return every row:
glob(pattern, path=, exclude=, kind=) -> [str]. With no `/`, a glob matches a name at any depth.
grep(regex, path=, glob=, type=, ignore_case=, literal=, multiline=, context=) -> [match with .path .line .text .before .after]
ls(path, depth=) -> [entry with .path .kind .size]
read(path, line=, limit=) -> str
In JavaScript, options go in an object, in camelCase. Example:
from collections import Counter
print(Counter(m.path for m in grep("TODO", glob="*.py")).most_common(5))"#;

pub(super) fn define(name: &'static str, has_repl: bool) -> Definition {
    let (description, mut input_schema) = match name {
        "glob" => (GLOB, schema::<Glob>()),
        "grep" => (GREP, schema::<Grep>()),
        "ls" => (LS, schema::<List>()),
        "read" => (READ, schema::<Read>()),
        _ => (RUN, schema::<RunRequest>()),
    };
    if let Some(fields) = input_schema["properties"].as_object_mut().filter(|_| !has_repl) {
        fields.shift_remove("repl");
    }
    Definition { name, description, input_schema }
}

fn schema<T: JsonSchema>() -> Map<String, Value> {
    let generator = SchemaSettings::draft2020_12().with(|all| all.inline_subschemas = true).into_generator();
    undescribed(generator.into_root_schema_for::<T>().as_value())
}

/// A type's own description is written for a Rust programmer.
fn undescribed(schema: &Value) -> Map<String, Value> {
    let mut schema = plain(schema);
    schema.shift_remove("description");
    schema
}

/// Keeps what a model needs of `schema`. An absent field stands for null, so no type includes it.
fn plain(schema: &Value) -> Map<String, Value> {
    let mut kept = Map::new();
    for (key, value) in schema.as_object().into_iter().flatten() {
        let value = match (key.as_str(), value) {
            ("type", Value::Array(types)) => types[0].clone(),
            ("enum", Value::Array(names)) => names.iter().filter(|name| !name.is_null()).cloned().collect(),
            ("items", _) => plain(value).into(),
            ("properties", Value::Object(fields)) => {
                fields.iter().map(|(name, field)| (name.clone(), plain(field))).collect()
            }
            ("oneOf", Value::Array(variants)) => {
                kept.insert("type".into(), "string".into());
                kept.insert("enum".into(), variants.iter().map(|variant| variant["const"].clone()).collect());
                continue;
            }
            ("anyOf", Value::Array(arms)) if arms[1]["type"] == "null" => {
                kept.extend(undescribed(&arms[0]));
                continue;
            }
            ("anyOf", Value::Array(arms)) => arms.iter().map(undescribed).collect(),
            ("default", _) if is_obvious(value) => continue,
            ("type" | "description" | "required" | "default", _) => value.clone(),
            _ => continue,
        };
        kept.insert(key.clone(), value);
    }
    kept
}

fn is_obvious(default: &Value) -> bool {
    default.is_null() || default == false || default == 0 || default == "" || default.is_array()
}
