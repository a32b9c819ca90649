//! Each query's options, read from its request's schema, with the defaults that scripts have.

use schemars::generate::SchemaSettings;
use serde_json::{Value, json};
use transom_fs::Request;

pub(crate) struct Query {
    pub(crate) op: &'static str,
    /// The name of its request's type.
    pub(crate) type_name: String,
    pub(crate) options: Vec<QueryOption>,
}

pub(crate) struct QueryOption {
    pub(crate) name: String,
    pub(crate) kind: Kind,
    /// Null if it is unset by default.
    pub(crate) default: Value,
}

pub(crate) enum Kind {
    Flag,
    Count {
        bits: u32,
    },
    /// A line's number, which counts from the end if it is negative.
    Line,
    Text,
    /// One path, or a list of them.
    Paths,
    Texts,
    /// The default, if there is one, comes first.
    Choice(Vec<String>),
}

impl Query {
    pub(crate) fn all() -> Vec<Self> {
        let settings = SchemaSettings::draft2020_12().with(|all| all.inline_subschemas = true);
        let read = |op| {
            let (_, schema) = Request::describe(op, settings.clone().into_generator()).unwrap();
            let fields = schema.get("properties").unwrap().as_object().unwrap();
            let type_name = schema.get("title").unwrap().as_str().unwrap().into();
            Self {
                op,
                type_name,
                options: fields.iter().map(|(name, field)| QueryOption::new(name, field)).collect(),
            }
        };
        Request::OPS.map(read).into()
    }

    /// The options that a caller gives by name.
    pub(crate) fn named_options(&self) -> impl Iterator<Item = &QueryOption> {
        self.options.iter().filter(|option| !option.is_positional())
    }
}

impl QueryOption {
    fn new(name: &str, schema: &Value) -> Self {
        // A script gets every row, unclipped, where a tool gets what suits a model's context.
        let default = match name {
            "limit" | "max_columns" => json!(0),
            "output_mode" => json!("content"),
            _ => schema["default"].clone(),
        };
        let takes_several = schema["anyOf"][1]["type"] == "array";
        // An `Option` has two types or two arms, and the second is null.
        let schema = schema["anyOf"].get(0).unwrap_or(schema);
        let kind = match schema["type"].get(0).unwrap_or(&schema["type"]).as_str() {
            Some("boolean") => Kind::Flag,
            Some("integer") if schema["format"] == "int64" => Kind::Line,
            Some("string") if takes_several => Kind::Paths,
            Some("integer") => Kind::Count { bits: if schema["format"] == "uint32" { 32 } else { 64 } },
            Some("string") => Kind::Text,
            Some("array") => Kind::Texts,
            _ => {
                let cases =
                    schema["oneOf"].as_array().unwrap_or_else(|| panic!("{name} has a new kind of type"));
                let mut names: Vec<String> =
                    cases.iter().map(|case| case["const"].as_str().unwrap().into()).collect();
                names.sort_by_key(|name| default != *name);
                Kind::Choice(names)
            }
        };
        Self { name: name.into(), kind, default }
    }

    /// Whether it says what to search, which each SDK takes in its own way.
    fn is_positional(&self) -> bool {
        ["pattern", "path", "paths"].contains(&&*self.name)
    }
}

/// The names as string literals, joined by `separator`.
pub(crate) fn quoted(names: &[String], separator: &str) -> String {
    names.iter().map(|name| format!("{name:?}")).collect::<Vec<_>>().join(separator)
}
