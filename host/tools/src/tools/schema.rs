//! What a model is told of each tool.
//!
//! A tool's schema is that of its request type, cut down to the plain form that every model's API
//! accepts. A client sends the schemas with each request, so every byte counts.

use schemars::generate::SchemaSettings;
use serde_json::{Map, Value};
use transom::Request;

use super::Definition;
use crate::run_request::RunRequest;

const RUN: &str = r#"Run a script in a sandbox that can read the workspace and nothing else: no writes, network or subprocesses. Only what it prints comes back, so filter and count there. Python 3.14 with its standard library, or JavaScript or TypeScript. These need no import, and return every row:
glob(pattern, path=, exclude=, kind=) -> [str]. With no `/`, a glob matches a name at any depth.
grep(regex, path=, glob=, type=, ignore_case=, literal=, multiline=, context=) -> [match with .path .line .text .before .after]
ls(path, depth=) -> [entry with .path .kind .size]
read(path, line=, limit=) -> str
In JavaScript, options go in an object, in camelCase. Example:
from collections import Counter
print(Counter(m.path for m in grep("TODO", glob="*.py")).most_common(5))"#;

pub(super) fn define(name: &'static str, has_repl: bool) -> Definition {
    let generator = SchemaSettings::draft2020_12().with(|all| all.inline_subschemas = true).into_generator();
    let (description, schema) = match Request::describe(name, generator.clone()) {
        Some(query) => query,
        None => (RUN, generator.into_root_schema_for::<RunRequest>()),
    };
    let mut input_schema = undescribed(schema.as_value());
    if let Some(fields) = input_schema["properties"].as_object_mut().filter(|_| !has_repl) {
        fields.shift_remove("repl");
    }
    Definition { name, description, input_schema }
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
