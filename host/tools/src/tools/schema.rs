//! What a model is told of each tool.
//!
//! A tool's schema is that of its request type, cut down to the plain form that every model's API
//! accepts. A client sends the schemas with each request, so every byte counts.

use schemars::generate::SchemaSettings;
use serde_json::{Map, Value, json};
use transom::Request;

use super::Definition;
use crate::run_request::RunRequest;

const RUN: &str = r#"Run a script in a sandbox that can read the workspace and nothing else: no writes, network or subprocesses. Only what it prints, and its last expression, come back, so filter and count there. Python 3.14 with its standard library (sqlite3, csv, zipfile) and yaml but no pandas or openpyxl, or JavaScript or TypeScript. open() and Node's fs work. These need no import, and return every row:
glob(pattern, path=, exclude=, kind=, ignored=) -> [str]
grep(regex, path=, glob=, type=, ignore_case=, literal=, multiline=, context=, ignored=) -> [match with .path .line .text .before .after]
ls(path, depth=) -> [entry with .path .kind .size]
read(path, line=, limit=) -> str, also of a PDF, Office or compressed file (cells parted by tabs)
outline(path, name=, kind=) -> [symbol with .path .name .kind .parent .line .end_line]
A result's .skipped says what was left out. In JavaScript, options go in an object, in camelCase. Example:
from collections import Counter
Counter(m.path for m in grep("TODO", glob="*.py")).most_common(5)"#;

pub(super) fn define(name: &'static str, has_repl: bool, is_strict: bool) -> Definition {
    let generator = SchemaSettings::draft2020_12().with(|all| all.inline_subschemas = true).into_generator();
    let (description, schema) = match Request::describe(name, generator.clone()) {
        Some(query) => query,
        None => (RUN, generator.into_root_schema_for::<RunRequest>()),
    };
    let mut input_schema = undescribed(schema.as_value());
    if let Some(fields) = input_schema["properties"].as_object_mut().filter(|_| !has_repl) {
        fields.shift_remove("repl");
    }
    if is_strict {
        make_strict(&mut input_schema);
    }
    Definition { name, description, input_schema }
}

/// Requires every field of every object, and lets the optional ones be null. Strict mode has no defaults.
fn make_strict(schema: &mut Map<String, Value>) {
    schema.shift_remove("default");
    if let Some(items) = schema.get_mut("items").and_then(Value::as_object_mut) {
        make_strict(items);
    }
    let arms = schema.get_mut("anyOf").and_then(Value::as_array_mut).into_iter().flatten();
    arms.filter_map(Value::as_object_mut).for_each(make_strict);
    let required = schema.get("required").and_then(Value::as_array).cloned().unwrap_or_default();
    let Some(fields) = schema.get_mut("properties").and_then(Value::as_object_mut) else { return };
    for (name, field) in fields.iter_mut() {
        let Some(field) = field.as_object_mut() else { continue };
        make_strict(field);
        if !required.iter().any(|needed| needed == name) {
            allow_null(field);
        }
    }
    let all = fields.keys().cloned().collect();
    schema.extend([("required".into(), all), ("additionalProperties".into(), false.into())]);
}

fn allow_null(schema: &mut Map<String, Value>) {
    for (key, value) in schema {
        match (key.as_str(), value) {
            ("type", name) => *name = json!([name.take(), "null"]),
            ("enum", Value::Array(names)) => names.push(Value::Null),
            ("anyOf", Value::Array(arms)) => arms.push(json!({ "type": "null" })),
            _ => {}
        }
    }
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
