//! The generated part of the host's imports: each request from its WIT record.

use std::collections::BTreeMap;

use crate::Region;
use crate::options::{Kind, Query, QueryOption};

pub(crate) fn region(queries: &[Query]) -> Region {
    let wit = crate::read("wit/fs.wit") + &crate::read("wit/outline.wit");
    Region {
        file: "host/sandbox/src/imports/requests.rs",
        after: vec!["// The rest is generated".into(), "\n".into()],
        before: "// The end",
        text: queries.iter().map(|query| conversion(query, &wit)).collect::<Vec<_>>().join("\n"),
    }
}

/// The type of each field of a record, by the field's name in Rust.
fn record<'a>(wit: &'a str, name: &str) -> BTreeMap<String, &'a str> {
    let (_, body) =
        wit.split_once(&format!("record {name} {{")).unwrap_or_else(|| panic!("the WIT has no {name}"));
    let lines = body.lines().map(str::trim).take_while(|line| *line != "}");
    let fields = lines.filter(|line| !line.starts_with("//")).filter_map(|line| line.split_once(": "));
    fields.map(|(name, kind)| (name.trim_start_matches('%').replace('-', "_"), kind)).collect()
}

fn conversion(query: &Query, wit: &str) -> String {
    let name = &query.type_name;
    let (own, paging) = (record(wit, &format!("{}-request", name.to_lowercase())), record(wit, "paging"));
    let field = |option: &QueryOption| {
        let (ours, theirs) =
            if option.name == "type" { ("types", "type_") } else { (&*option.name, &*option.name) };
        let (value, wit_type) = match (own.get(&option.name), paging.get(&option.name)) {
            (Some(wit_type), _) => (format!("request.{theirs}"), wit_type),
            (None, Some(wit_type)) if own.contains_key("paging") => {
                (format!("request.paging.{theirs}"), wit_type)
            }
            // A released record is frozen, so it lacks any option that was added later.
            _ => return String::new(),
        };
        let value = match (&option.kind, wit_type.starts_with("option<")) {
            (Kind::Choice(_), true) => format!("{value}.map(Into::into)"),
            (Kind::Choice(_), false) => format!("{value}.into()"),
            (Kind::Texts, _) if !wit_type.starts_with("list<string>") => {
                format!("{value}.into_iter().map(Into::into).collect()")
            }
            (_, true) if !option.default.is_null() => format!("{value}.unwrap_or(default.{ours})"),
            _ => value,
        };
        format!("            {ours}: {value},\n")
    };
    let fields: String = query.options.iter().map(field).collect();
    format!(
        "#[allow(clippy::needless_update, reason = \"generated\")]
impl From<wit::{name}Request> for transom_fs::{name} {{
    fn from(request: wit::{name}Request) -> Self {{
        let default = Self::default();
        Self {{
{fields}            ..default
        }}
    }}
}}
"
    )
}
